"""Politeness, the address guard and the network flags."""

import itertools
import time

import pytest
from support import audit
from support.crawling import crawl
from support.memory import run_in_memory
from support.programs import both_ways

from audit_spider.core.urls import is_public
from audit_spider.tools.demo.documents import redirect, robots, tidy_site


def gaps(hits):
    return [later.at - earlier.at for earlier, later in itertools.pairwise(hits)]


@both_ways
def test_crawl_delay_is_honoured_within_the_cap(serve):
    site = tidy_site("a.example") | {"/robots.txt": robots(rules="Crawl-delay: 9999")}
    web = serve({"a.example": site})
    audit(web, "a.example", "--profile=discovery", "--max-wait=0.3", "--contact=me@a.example")
    assert min(gaps(web.hits)) >= 0.3
    (agent,) = {hit.headers["User-Agent"] for hit in web.hits}
    assert agent.startswith("audit-spider/")
    assert "me@a.example" in agent


def test_retry_after(serve):
    answers = iter([(429, {"Retry-After": "1"}, ""), robots()])
    web = serve(
        {
            "soon.example": {"/robots.txt": lambda _: next(answers)},
            "late.example": {"*": (503, {"Retry-After": "3600"}, "")},
        }
    )
    hosts = crawl(web, *web.sites).hosts
    assert [host["robots"] for host in hosts] == ["unknown", "present"]
    assert gaps([hit for hit in web.hits if hit.host == "soon.example"])[0] >= 1
    assert len(web.hits) == 3


@pytest.mark.parametrize(
    ("answer", "owner", "fetched"),
    [
        ("User-agent: audit-spider\nDisallow: /\n\nUser-agent: *\nAllow: /", False, False),
        ("User-agent: *\nDisallow: /", True, True),
        ((503, {}, ""), False, False),
        ((429, {}, ""), False, False),
        ((403, {}, ""), False, True),
        ((404, {}, "User-agent: *\nDisallow: /"), False, True),
        (redirect("https://a.example/robots.txt"), False, True),  # a loop counts as no file
    ],
)
def test_robots_txt_is_obeyed(answer, owner, fetched):
    sites = {"a.example": tidy_site("a.example") | {"/robots.txt": answer}}
    asked = run_in_memory(sites, "a.example", owner=owner).asked
    assert any(ask.url.path != "/robots.txt" for ask in asked) == fetched


def test_every_hop_of_a_redirect_obeys_its_own_host():
    site = tidy_site("a.example") | {"/sitemap.xml": redirect("https://b.example/s.xml")}
    sites = {"a.example": site, "b.example": {"/robots.txt": robots(rules="Disallow: /")}}
    results = run_in_memory(sites, "a.example")
    assert results.sitemaps[0]["reason"] == "disallowed"
    assert [ask.url.path for ask in results.asked if ask.url.host == "b.example"] == ["/robots.txt"]


def test_requests_in_flight_to_one_address_are_capped(serve):
    active, peaks = [], []

    def slowly(_):
        active.append(1)
        peaks.append(len(active))
        time.sleep(0.2)
        active.pop()
        return robots()

    web = serve({"*.many.example": {"/robots.txt": slowly}})
    crawl(web, *(f"h{n}.many.example" for n in range(12)), per_address=3)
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
    pins = tuple(f"{name}:443:127.0.0.1:{web.https_port}" for name in web.sites)
    results = crawl(web, *web.sites, profile="discovery", connect_to=pins, allow_private=False)
    assert results.by("hosts", "host")["a.example"]["robots_reason"] == "private_address"
    assert "private_address" in {row["reason"] for row in results.sitemaps}
    assert inside.hits == []


def test_a_typed_address_is_allowed_and_a_name_for_it_is_not(serve):
    web = serve({name: {"/robots.txt": ""} for name in ("127.0.0.1", "localhost", "a.example")})
    typed = [f"http://127.0.0.1:{web.http_port}", f"http://localhost:{web.http_port}"]
    results = crawl(web, *typed, "a.example", allow_private=False)
    assert [host["robots_reason"] for host in results.hosts] == [None, "private_address", None]


def test_a_shared_answer_does_not_pass_the_guard(serve):
    web = serve({"127.0.0.1": {"/robots.txt": ""}})
    typed = f"http://127.0.0.1:{web.http_port}"
    web.sites["a.example"] = {"/robots.txt": redirect(f"{typed}/robots.txt")}
    pins = (f"a.example:443:127.0.0.1:{web.https_port}",)
    results = crawl(web, typed, "a.example", connect_to=pins, allow_private=False, concurrency=1)
    assert [host["robots_reason"] for host in results.hosts] == [None, "private_address"]


def test_a_name_cannot_move_after_it_was_vetted(serve):
    answers = itertools.chain(["127.0.0.1"], itertools.repeat("127.0.0.2"))
    site = {"*": (404, {"Connection": "close"}, "")}
    web = serve({"a.example": site}, {"a.example": lambda: next(answers)})
    results = crawl(web, "a.example", profile="full")
    assert {row["peer"] for row in results.requests} == {"127.0.0.1"}


def test_a_sites_localhost_is_never_ours(serve):
    web = serve({"a.example": {"/robots.txt": robots("http://localhost/s.xml")}, "localhost": {}})
    results = crawl(web, "a.example", profile="full")
    assert results.subjects("robots.private-sitemap") == {"http://localhost/s.xml"}
    assert {hit.host for hit in web.hits} == {"a.example"}


def test_the_address_policy():
    private = """10.0.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 0.0.0.0 224.0.0.1
        192.0.0.8 198.18.0.1 255.255.255.255 ::1 :: fe80::1 fd00::1 fec0::1 ff02::1 ::10.0.0.1
        ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: nonsense"""
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"]))
