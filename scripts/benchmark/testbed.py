"""Real nginx and dnsmasq in a network namespace that has nothing but loopback."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import certifi
import trustme

from audit_spider.tools.demo import documents

# A public suffix, so that one wildcard certificate covers thousands of registrable domains.
SUFFIX = "pages.dev"
PAGES = [f"/page-{n}" for n in range(30)]
_INSIDE = "AUDIT_SPIDER_TESTBED"


def enter() -> None:
    if _INSIDE not in os.environ:
        os.environ[_INSIDE] = "1"
        os.execvp("unshare", ["unshare", "--net", "--mount", *sys.orig_argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def name(kind: str, number: int) -> str:
    """The kind decides how the host behaves: quick, slow, moved, hanging, dead or site."""
    return f"{kind}-{number}.{SUFFIX}"


def _nginx_configuration(folder: Path) -> str:
    rules = "".join(f"Disallow: /section-{n}/\\n" for n in range(30))
    robots = f"User-agent: *\\n{rules}Sitemap: https://$host/sitemap.xml\\n"
    sitemap = documents.urlset(*(f"https://$host{path}" for path in ("/", *PAGES)))
    page = documents.html("Page $uri", *PAGES[:20])
    return f"""
    load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
    daemon off; worker_processes 1; worker_rlimit_nofile 16000; pid {folder}/pid;
    events {{ worker_connections 8000; }}
    http {{
        log_format hosts $host; access_log {folder}/access.log hosts buffer=16k flush=100ms;
        ssl_certificate {folder}/leaf.pem; ssl_certificate_key {folder}/leaf.pem;
        ssl_protocols TLSv1.3; default_type text/plain;
        server {{
            listen 443 ssl backlog=4096 default_server;
            location = /robots.txt {{ return 200 '{robots}'; }}
            location = /sitemap.xml {{ return 200 '{sitemap}'; }}
            location ~ ^/(page-.*)?$ {{ default_type text/html; return 200 '{page}'; }}
            location / {{ return 404; }}
        }}
        server {{
            listen 443; server_name ~^(slow|to)-;
            location / {{ echo_sleep 0.1; echo '{robots}'; }}
        }}
        server {{ listen 443; server_name ~^hanging-; location / {{ echo_sleep 600; }} }}
        server {{
            listen 443; server_name ~^moved-(?<rest>.*);
            location / {{ echo_sleep 0.1; echo_exec @on; }}
            location @on {{ return 301 https://to-$rest$uri; }}
        }}
    }}"""


@contextlib.contextmanager
def serving(hosts: list[str]) -> Iterator[Path]:
    """Yields the scratch folder. Each live host has a loopback address of its own."""
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        authority = trustme.CA()
        authority.issue_cert(f"*.{SUFFIX}").private_key_and_cert_chain_pem.write_to_path(
            folder / "leaf.pem"
        )
        # The usual roots too: loading them is part of what a real client pays.
        roots = b"" if os.environ.get("ONE_ROOT") else Path(certifi.where()).read_bytes()
        (folder / "ca.pem").write_bytes(roots + authority.cert_pem.bytes())
        os.environ |= dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), str(folder / "ca.pem"))
        live = [host for host in hosts if not host.startswith("dead-")]
        live += [host.replace("moved-", "to-") for host in hosts if host.startswith("moved-")]
        lines = (
            f"127.{1 + n // 62500}.{n // 250 % 250}.{1 + n % 250} {host}\n"
            for n, host in enumerate(live)
        )
        (folder / "hosts").write_text("".join(lines))
        (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        (folder / "nginx.conf").write_text(_nginx_configuration(folder))
        subprocess.run(["mount", "--bind", folder / "resolv.conf", "/etc/resolv.conf"], check=True)
        stack.callback(subprocess.run, ["umount", "/etc/resolv.conf"])
        for command in (
            f"nginx -e {folder}/error.log -c {folder}/nginx.conf",
            f"dnsmasq -k -u root -C /dev/null -R -h -x {folder}/dns --local=/#/ -H {folder}/hosts",
        ):
            server = stack.enter_context(subprocess.Popen(command.split()))
            stack.callback(server.terminate)
        time.sleep(2)
        yield folder
