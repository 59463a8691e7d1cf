"""HTTP/2, IPv6, and no listening port."""

import socket
import subprocess
import threading
import time
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import psutil
from support import COMMAND, flags, program, require
from support.crawling import crawl
from support.programs import both_ways

from audit_spider.tools.demo.documents import robots


def test_http2(serve, tmp_path):
    web = serve({"a.example": {}})
    web.authority.issue_cert("a.example").private_key_and_cert_chain_pem.write_to_path("leaf.pem")
    with socket.create_server(("127.0.0.1", 0)) as free:
        web.https_port = free.getsockname()[1]
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    Path("conf").write_text(f"""
        daemon off; master_process off; pid {tmp_path}/pid; events {{}}
        http {{
            access_log off; {" ".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)}
            server {{
                listen 127.0.0.1:{web.https_port} ssl http2;
                ssl_certificate leaf.pem; ssl_certificate_key leaf.pem;
                return 200 "Sitemap: https://a.example/$server_protocol";
            }}
        }}""")
    with subprocess.Popen([program("nginx"), "-e", "stderr", "-c", tmp_path / "conf"]) as server:
        try:
            while not Path("pid").exists() and server.poll() is None:
                time.sleep(0.05)
            results = crawl(web, "a.example")
        finally:
            server.terminate()
    assert results.declarations[0]["url"] == "https://a.example/HTTP/2.0"


@both_ways
def test_a_host_with_only_an_ipv6_address(serve):
    class Server(HTTPServer):
        address_family = socket.AF_INET6

        def server_bind(self):
            self.socket.bind(("::1", 0))

    require(socket.has_ipv6, "IPv6")
    Path("robots.txt").write_text(robots())
    with Server(("::1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        target = f"http://six.example:{server.socket.getsockname()[1]}"
        results = crawl(serve({}, {"six.example": "::1"}), target)
        server.shutdown()
    assert [(row["status"], row["peer"]) for row in results.requests] == [(200, "::1")]


def test_a_crawl_listens_on_no_port(serve):
    seen = []

    def look(_):
        seen.extend(
            connection.status for connection in psutil.Process(process.pid).net_connections()
        )
        return robots()

    web = serve({"a.example": {"/robots.txt": look}})
    process = subprocess.Popen(
        [*COMMAND, "run", "a.example", "--profile=survey", "-q", *flags(web)]
    )
    assert process.wait() == 0
    assert psutil.CONN_ESTABLISHED in seen
    assert psutil.CONN_LISTEN not in seen
