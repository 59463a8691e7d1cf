"""Politeness, the address guard and the network flags."""

import itertools
import os
import socket
import socketserver
import threading
import time
from pathlib import Path

import pytest
from support import Results, audit, cli, flags

from audit_spider.core.addresses import is_public
from audit_spider.tools.demo.documents import redirect, robots, tidy_site


def gaps(hits):
    return [later.at - earlier.at for earlier, later in itertools.pairwise(hits)]


def test_crawl_delay_is_honoured_within_the_cap(serve):
    site = tidy_site("a.example") | {"/robots.txt": robots(rules="Crawl-delay: 9999")}
    web = serve({"a.example": site})
    audit(web, "a.example", "--profile=discovery", "--max-wait=0.3", "--contact=me@a.example")
    assert min(gaps(web.hits)) >= 0.3
    (agent,) = {hit.headers["User-Agent"] for hit in web.hits}
    assert agent.startswith("audit-spider/")
    assert "me@a.example" in agent


def test_domains_that_redirect_to_one_host_share_its_delay(serve):
    sites = {f"d{n}.example": {"*": redirect(f"https://one.example/{n}")} for n in range(4)}
    web = serve(sites | {"one.example": tidy_site("one.example")})
    audit(web, *sites, "--profile=survey", "--delay=0.2")
    assert min(gaps([hit for hit in web.hits if hit.host == "one.example"])) >= 0.2


def test_retry_after(serve):
    answers = iter([(429, {"Retry-After": "1"}, ""), robots()])
    web = serve(
        {
            "soon.example": {"/robots.txt": lambda _: next(answers)},
            "late.example": {"*": (503, {"Retry-After": "3600"}, "")},
        }
    )
    hosts = audit(web, *web.sites, "--profile=survey").hosts
    assert [host["robots"] for host in hosts] == ["unknown", "present"]
    assert gaps([hit for hit in web.hits if hit.host == "soon.example"])[0] >= 1
    assert len(web.hits) == 3


@pytest.mark.parametrize(
    ("answer", "words", "fetched"),
    [
        ("User-agent: audit-spider\nDisallow: /\n\nUser-agent: *\nAllow: /", [], False),
        ("User-agent: *\nDisallow: /", ["--owner"], True),
        ((503, {}, ""), [], False),
        ((429, {}, ""), [], False),
        ((403, {}, ""), [], True),
        ((404, {}, "User-agent: *\nDisallow: /"), [], True),
    ],
)
def test_robots_txt_is_obeyed(serve, answer, words, fetched):
    web = serve({"a.example": tidy_site("a.example") | {"/robots.txt": answer}})
    audit(web, "a.example", *words)
    assert any(not hit.target.startswith("/robots.txt") for hit in web.hits) == fetched


def test_every_hop_of_a_redirect_obeys_its_own_host(serve):
    site = tidy_site("a.example") | {"/sitemap.xml": redirect("https://b.example/s.xml")}
    web = serve({"a.example": site, "b.example": {"/robots.txt": robots(rules="Disallow: /")}})
    assert audit(web, "a.example").sitemaps[0]["reason"] == "disallowed"
    assert [hit.target for hit in web.hits if hit.host == "b.example"] == ["/robots.txt"]


def test_requests_in_flight_to_one_address_are_capped(serve):
    active, peaks = [], []

    def slowly(_):
        active.append(1)
        peaks.append(len(active))
        time.sleep(0.2)
        active.pop()
        return robots()

    web = serve({"*.many.example": {"/robots.txt": slowly}})
    audit(web, *(f"h{n}.many.example" for n in range(12)), "--profile=survey", "--per-address=3")
    assert (len(peaks), max(peaks)) == (12, 3)


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1",
        "2130706433",
        "0x7f.1",
        "0177.0.0.1",
        "[::ffff:127.0.0.1]",
        "localhost",
        "in.example",
    ],
)
def test_the_guard_holds_for_redirects_and_declarations(serve, host):
    inside = serve({})
    place = f"http://{host}:{inside.http_port}"
    web = serve(
        {
            "a.example": {"/robots.txt": redirect(f"{place}/robots.txt")},
            "b.example": {"/robots.txt": robots(f"{place}/s.xml")},
        },
        {"in.example": "127.0.0.1"},
    )
    pins = [f"--connect-to={name}:443:127.0.0.1:{web.https_port}" for name in web.sites]
    cli("run", *web.sites, *pins, *flags(web, allow_private=False), "-o", "run.sqlite")
    results = Results("run.sqlite")
    assert results.by("hosts", "host")["a.example"]["robots_reason"] == "private_address"
    assert results.sitemaps[-1]["reason"] == "private_address"
    assert inside.hits == []


def test_a_typed_address_is_allowed_and_a_name_for_it_is_not(serve):
    web = serve({name: {"/robots.txt": ""} for name in ("127.0.0.1", "localhost", "a.example")})
    typed = [f"http://127.0.0.1:{web.http_port}", f"http://localhost:{web.http_port}"]
    cli("run", *typed, "a.example", *flags(web, allow_private=False), "--profile=survey", "-o", "r")
    assert [host["robots_reason"] for host in Results("r").hosts] == [None, "private_address", None]


def test_a_name_cannot_move_after_it_was_vetted(serve):
    answers = itertools.chain(["127.0.0.1"], itertools.repeat("127.0.0.2"))
    site = {"*": (404, {"Connection": "close"}, "")}
    results = audit(serve({"a.example": site}, {"a.example": lambda: next(answers)}), "a.example")
    assert {row["peer"] for row in results.requests} == {"127.0.0.1"}


def test_a_sites_localhost_is_never_ours(serve):
    web = serve({"a.example": {"/robots.txt": robots("http://localhost/s.xml")}, "localhost": {}})
    assert audit(web, "a.example").subjects("robots.private-sitemap") == {"http://localhost/s.xml"}
    assert {hit.host for hit in web.hits} == {"a.example"}


def test_the_address_policy():
    private = """10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1
        192.0.0.8 198.18.0.1 255.255.255.255 ::1 :: fe80::1 fd00::1 fec0::1 ff02::1 ::10.0.0.1
        ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: nonsense"""
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"]))


def test_a_proxy_is_used_when_named_and_never_from_the_environment(serve):
    web, tunnels = serve({"a.example": tidy_site("a.example")}), []

    def pump(source, sink):
        while data := source.recv(65536):
            sink.sendall(data)

    class Proxy(socketserver.BaseRequestHandler):
        def handle(self):
            tunnels.append(self.request.recv(4096).split()[1])
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(("127.0.0.1", web.https_port)) as server:
                threading.Thread(target=pump, args=(server, self.request), daemon=True).start()
                pump(self.request, server)

    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        url = f"http://me:s3cret@127.0.0.1:{proxy.server_address[1]}"
        common = "run", "a.example", "--profile=survey", *flags(web)
        cli(*common, "-o", "direct", env=os.environ | {"https_proxy": url, "ALL_PROXY": url})
        assert tunnels == []
        cli(*common, "-o", "proxied", f"--proxy={url}")
        proxy.shutdown()
    assert tunnels == [f"a.example:{web.https_port}".encode()]
    assert Results("proxied").hosts[0]["robots"] == "present"
    assert b"s3cret" not in Path("proxied").read_bytes()
