"""Edge against origin, with made-up edges. test_real_caches.py has real ones."""

import itertools
import secrets
from datetime import UTC, datetime

import pytest
from support import audit, cli, flags

from audit_spider.core import urls
from audit_spider.core.config import Config
from audit_spider.runs.direct import compare_url
from audit_spider.tools.demo.documents import atom, redirect, robots, tidy_site, urlset

OLD, NEW = robots(rules="Disallow: /"), robots("https://a.example/sitemap.xml")
HIT, MISS = {"CF-Cache-Status": "HIT", "Age": "361"}, {"CF-Cache-Status": "MISS"}
MANAGED = (
    "# As a condition of accessing this website, and so on\n# BEGIN Cloudflare Managed content\n"
    "User-agent: *\nAllow: /\nUser-agent: GPTBot\nDisallow: /\n# END Cloudflare Managed Content\n"
)


def edge(plain, query):
    def reply(request):
        answer = query if "audit_spider" in request.path else plain
        return answer(request) if callable(answer) else answer

    return reply


def in_turn(*answers):
    turns = itertools.cycle(answers)
    return lambda _: next(turns)


def compare(web, path="/robots.txt", **settings):
    config = Config(delay=0, **web.settings, **settings)
    return compare_url(config, urls.split(f"https://a.example{path}"))


CASES = {
    "the model case": (edge((200, HIT, OLD), (200, MISS, NEW)), "stale"),
    "a silent cache": (edge(OLD, NEW), "stale"),
    "a cached 404": (edge((404, HIT, ""), (200, MISS, NEW)), "stale"),
    "a deleted file": (edge((200, HIT, OLD), (404, MISS, "")), "stale"),
    "a fresh hit": (edge((200, HIT, NEW), (200, MISS, NEW)), "in_sync"),
    "our own request filled the cache": (edge((200, MISS, NEW), (200, HIT, NEW)), "in_sync"),
    "only a comment differs": (
        edge((200, HIT, "# 1\n" + NEW), (200, MISS, "# 2\n" + NEW)),
        "in_sync",
    ),
    "refreshed meanwhile": (
        edge(in_turn((200, HIT, OLD), (200, HIT, NEW)), (200, MISS, NEW)),
        "in_sync",
    ),
    "no cache": (NEW, "uncached"),
    "a comment for each request": (lambda _: f"# {secrets.token_hex()}\n{NEW}", "uncached"),
    "a rule for each request": (lambda _: f"{NEW}Disallow: /{secrets.token_hex()}", "varies"),
    "two servers in turn": (in_turn(OLD, NEW), "varies"),
    "two servers, unluckily": (in_turn(OLD, NEW, NEW, OLD, OLD), "varies"),
    "queries are ignored": ((200, HIT, OLD), "inconclusive"),
    "Age goes on": ((200, {"Age": "50"}, OLD), "inconclusive"),
    "a CDN that says nothing": ((200, {"Server": "AkamaiGHost"}, OLD), "inconclusive"),
    "a replayed miss": ((200, {"X-Varnish": "7"}, OLD), "inconclusive"),
    "a redirect drops the query": (edge((200, HIT, OLD), redirect("/robots.txt")), "inconclusive"),
    "queries meet a wall": (
        edge((200, HIT, OLD), (200, {"cf-mitigated": "challenge"}, NEW)),
        "inconclusive",
    ),
    "the origin knows no queries": (edge(NEW, (404, {}, "")), "inconclusive"),
    "the origin is down": (edge((200, HIT, OLD), (502, MISS, "")), "inconclusive"),
    "managed on one copy": (edge((200, HIT, MANAGED + NEW), (200, MISS, NEW)), "edge_rewritten"),
    "managed on both": (
        edge((200, HIT, MANAGED + NEW), (200, MISS, MANAGED + NEW)),
        "edge_rewritten",
    ),
    "managed with no origin file": (edge((200, HIT, MANAGED), (404, MISS, "")), "edge_rewritten"),
    "managed and stale": (edge((200, HIT, MANAGED + OLD), (200, MISS, MANAGED + NEW)), "stale"),
}


@pytest.mark.parametrize("name", CASES)
def test_verdict(serve, name):
    reply, verdict = CASES[name]
    assert compare(serve({"a.example": {"/robots.txt": reply}})).verdict == verdict


def test_dates_stamped_on_each_request_are_not_staleness(serve):
    def dated(when):
        return urlset("https://a.example/").replace("</loc>", f"</loc><lastmod>{when}</lastmod>")

    def now(_):
        return 200, MISS, dated(datetime.now(UTC).isoformat(timespec="seconds"))

    cached = 200, HIT, dated("2026-01-01")
    site = {"/a.xml": edge(cached, now), "/b.xml": edge(cached, (200, MISS, dated("2026-02-02")))}
    web = serve({"a.example": site})
    assert [compare(web, path).verdict for path in site] == ["varies", "stale"]


def test_a_forbidden_probe_is_inconclusive_unless_the_site_is_ours(serve):
    stale = edge(
        (200, HIT, urlset("https://a.example/1")), (200, MISS, urlset("https://a.example/2"))
    )
    web = serve({"a.example": {"/robots.txt": robots(rules="Disallow: /*?"), "/s.xml": stale}})
    assert compare(web, "/s.xml").verdict == "inconclusive"
    assert not any("?" in hit.target for hit in web.hits)
    assert compare(web).verdict == "uncached"
    assert compare(web, "/s.xml", owner=True).changes == [
        'missing at the edge: "https://a.example/2"',
        'still at the edge: "https://a.example/1"',
    ]


def test_a_big_file_from_upstream_is_fetched_once(serve):
    big = urlset(*(f"https://a.example/{n}" for n in range(10_000)))
    web = serve({"a.example": {"/s.xml": (200, MISS, big)}})
    assert compare(web, "/s.xml").verdict == "in_sync"
    assert [hit.target for hit in web.hits] == ["/robots.txt", "/s.xml"]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_origin_shows_up_a_silent_cache_that_ignores_queries(serve, scheme):
    web, origin = (serve({"a.example": {"/robots.txt": body}}) for body in (OLD, NEW))
    origin.certificates["a.example"] = web.authority.issue_cert("a.example")
    assert compare(web).verdict == "uncached"
    pin = f"a.example=127.0.0.1:{getattr(origin, f'{scheme}_port')}"
    assert compare(web, origin=(pin,)).verdict == "stale"
    assert {(hit.scheme, hit.headers["Host"]) for hit in origin.hits} == {(scheme, "a.example")}


def test_an_origin_that_cannot_be_asked_settles_nothing(serve):
    web, origin = (
        serve({"a.example": {"/robots.txt": OLD}}),
        serve({"a.example": {"*": (403, {}, "")}}),
    )
    assert (
        compare(web, origin=(f"a.example=127.0.0.1:{origin.http_port}",)).verdict == "inconclusive"
    )


def test_the_command_shows_the_copies_and_waits(serve):
    web = serve({"a.example": {"/robots.txt": CASES["the model case"][0], "/x": (200, HIT, "x")}})
    shown = cli("edge", "a.example", *flags(web), status=1).stdout
    for text in ("* Disallow: /", "age: 361", "still blocks the whole site", "Custom Purge"):
        assert text in shown
    cli("edge", "https://a.example/x", "--owner", *flags(web), status=3)
    cli("edge", "https://nx.example/x", *flags(web), status=3)
    cli("edge", "ftp://a.example/x", *flags(web), status=2)
    cli("edge", "a.example", "--origin=b.example=127.0.0.1", *flags(web), status=2)
    purged_soon = in_turn((200, HIT, OLD), (200, HIT, OLD), (200, MISS, NEW))
    web.sites["a.example"]["/robots.txt"] = edge(purged_soon, (200, MISS, NEW))
    assert "asking again" in cli("edge", "a.example", "--wait=60", *flags(web)).stderr


def test_a_run_compares_every_kind_of_file(serve):
    one, two = "https://a.example/", "https://a.example/2"
    files = {
        "/sitemap.xml": (urlset(one), urlset(one, two)),
        "/feed.xml": (atom(one), atom(one, two)),
        "/llms.txt": ("# A", "# B"),
    }
    site = {path: edge((200, HIT, old), (200, MISS, new)) for path, (old, new) in files.items()}
    results = audit(serve({"a.example": tidy_site("a.example") | site}), "a.example")
    assert results.subjects("edge.stale") == {f"https://a.example{path}" for path in files}
    row = results.by("edge", "url")["https://a.example/feed.xml"]
    assert (row["verdict"], row["cdn"], row["age"]) == ("stale", "Cloudflare", 361)


def test_an_origin_for_no_target_is_counted(serve):
    web = serve({"a.example": {"/robots.txt": NEW}})
    pins = [f"--origin={host}=127.0.0.1:{web.http_port}" for host in ("www.a.example", "b.example")]
    shown = cli("run", "a.example", "--profile=survey", *pins, *flags(web)).stdout
    assert "1 hosts in --origin that belong to no target" in " ".join(shown.split())
