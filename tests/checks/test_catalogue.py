"""Each check has a bad fixture that fires it. The good fixture, which they all alter, fires none."""

import gzip
import json

import pytest
from support import Results, cli, flags
from support.sites import GOOD, HOME, MANAGED, MAP, POST, feed, post, rules, sitemap

from audit_spider.checks import CHECKS
from audit_spider.tools.demo.documents import (
    NOINDEX,
    atom,
    behind_cloudflare,
    html,
    index,
    redirect,
    robots,
    urlset,
)
from audit_spider.tools.demo.web import NOT_FOUND, Web

PAGE_FAULTS = {
    "disallowed": rules("Disallow: /post"),
    "broken": {"/post": (500, {}, "")},
    "noindex": post(NOINDEX),
    "not-canonical": post('<link rel="canonical" href="/">'),
    "soft-404": dict.fromkeys(("/post", "*"), html("Sorry, there is nothing here")),
}
UNDECLARED = {"/robots.txt": robots()}
BAD = {
    **{f"agreement.{s}-{kind}": f for s in ("sitemap", "feed", "llms") for kind, f in PAGE_FAULTS.items()},
    "agreement.sitemap-redirect": {"/post": redirect("/")},
    "agreement.feed-not-in-sitemap": {"/sitemap.xml": urlset(HOME)},
    "agreement.unlisted-indexable": {"/print": html("Another page")},
    "agreement.noindex-unreachable": {"/private": html("Private", head=NOINDEX)},
    "agreement.hreflang-no-return": post('<link rel="alternate" hreflang="de" href="/">'),
    "agreement.home-noindex": {"/": html("Home", head=NOINDEX), "/sitemap.xml": urlset(POST)},
    "sitemap.private-url": sitemap("", "http://localhost:1313/post"),
    "access.walled": {"/post": (403, {"cf-mitigated": "challenge"}, html("Wait", head=NOINDEX))},
    "robots.missing": {"/robots.txt": NOT_FOUND},
    "robots.unreadable": {"/robots.txt": (403, {}, "")},
    "robots.all-blocked": rules("Disallow: /"),
    "robots.content-type": {"/robots.txt": (200, {"Content-Type": "text/html"}, robots(MAP))},
    "robots.relative-sitemap": {"/robots.txt": robots("/sitemap.xml")},
    "robots.private-sitemap": {"/robots.txt": robots("http://localhost/s.xml")},
    "robots.invalid-sitemap": {"/robots.txt": robots(MAP, "http:///x")},
    "robots.no-https": {},
    "robots.encoding": {"/robots.txt": robots().encode("utf-16")},
    "robots.too-large": rules("#" * 520_000),
    "robots.misspelt-directive": rules("Dissallow: /x"),
    "robots.unknown-directive": rules("Colour: red"),
    "robots.rule-outside-group": {"/robots.txt": "Disallow: /x\n" + robots(MAP)},
    "robots.invalid-path": rules("Disallow: x"),
    "robots.noindex-directive": rules("Noindex: /x"),
    "sibling.invisible": {},
    "sitemap.missing": UNDECLARED | {"/sitemap.xml": NOT_FOUND},
    "sitemap.undeclared": UNDECLARED,
    "sitemap.unreachable": {"/sitemap.xml": NOT_FOUND},
    "sitemap.dangling-domain": {"/robots.txt": robots("https://lapsed.example/s.xml")},
    "sitemap.not-a-sitemap": {"/sitemap.xml": html("Home")},
    "sitemap.disallowed": rules("Disallow: /*.xml$"),
    "sitemap.incomplete": {"/sitemap.xml": urlset(HOME, POST)[:-30]},
    "sitemap.nested-index": {"/sitemap.xml": index("https://@/i"), "/i": index("https://@/s"), "/s": urlset(HOME)},
    "sitemap.no-public-proof": sitemap("", "https://good.example/"),
    "sitemap.www-mismatch": sitemap("", "https://www.@/"),
    "sitemap.out-of-scope": UNDECLARED | sitemap("", "http://@/post"),
    "sitemap.lastmod-regenerated": {"/sitemap.xml": urlset(*(f"{POST}?p={n}" for n in range(10))).replace("</loc>", "</loc><lastmod>2026-03-04</lastmod>", 6)},
    "sitemap.malformed": sitemap("&"),
    "sitemap.compression": {"/sitemap.xml": gzip.compress(urlset().encode())[:-9]},
    "sitemap.encoding": {"/sitemap.xml": urlset().encode("utf-16")},
    "sitemap.empty": {"/sitemap.xml": urlset()},
    "sitemap.too-large": {"/sitemap.xml": gzip.compress(urlset().encode() + b" " * 53_000_000, 1)},
    "sitemap.too-many-entries": {"/sitemap.xml": "".join(f"https://good.example/{n}\n" for n in range(50_001))},
    "sitemap.namespace": {"/sitemap.xml": urlset(HOME).replace("0.9", "0.8")},
    "sitemap.missing-tag": sitemap("</url><url><priority>1</priority>"),
    "sitemap.empty-entry": sitemap("</url><url>"),
    "sitemap.repeated-tag": sitemap("<priority>1</priority>" * 2),
    "sitemap.invalid-tag": sitemap("<colour>red</colour>"),
    "sitemap.invalid-url": sitemap("", "/relative"),
    "sitemap.invalid-date": sitemap("<lastmod>03/04/2026</lastmod>"),
    "sitemap.future-date": sitemap("<lastmod>2999-01-01</lastmod>"),
    "sitemap.invalid-value": sitemap("<priority>2</priority>"),
    "sitemap.duplicate": sitemap("", POST),
    **{f"sitemap.{kind}-fields": sitemap(f"<{kind}:{kind}/>") for kind in ("image", "video", "news")},
    "edge.stale": {"/robots.txt": behind_cloudflare("User-agent: *\nDisallow: /x", robots())},
    "edge.rewritten": {"/robots.txt": MANAGED + robots(MAP)},
    "edge.overrides-rules": {"/robots.txt": MANAGED + robots(MAP, rules="Disallow: /")},
    "feed.unreachable": {"/feed.xml": NOT_FOUND},
    "feed.content-type": {"/feed.xml": (200, {"Content-Type": "text/html"}, atom(POST))},
    "feed.malformed": feed("News", "A & B"),
    "feed.relative-url": {"/feed.xml": atom("/post")},
    "feed.duplicate-id": {"/feed.xml": json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "t", "items": [{"id": "1"}] * 2})},
    "feed.missing-part": feed("<title>News</title>", ""),
    "feed.invalid-date": feed("2026-03-04T09:30:00Z", "yesterday"),
    "feed.future-date": feed("2026", "2999"),
    "feed.stale-updated": feed("09:30:00Z", "17:00:00+09:00"),  # later as text, earlier in time
    "llms.content-type": {"/llms.txt": (200, {"Content-Type": "text/html"}, "# Site")},
    "llms.missing-title": {"/llms.txt": "## Pages"},
    "llms.invalid-url": {"/llms.txt": "# Site\n[x](https:///x)"},
}  # fmt: skip
ALWAYS_UNKNOWN = {"robots.unreadable", "sitemap.incomplete"}
SOFT_404 = {
    "says-so": {"/post": html("Page not found | Site")},
    "gives-home": {"/post": GOOD["/"], "*": GOOD["/"]},
}
NOT_BROKEN = {f"status-{n}": {"/post": (n, {}, "")} for n in (401, 403, 429, 503, 504, 508, 524)}


def host_of(name):
    return f"{name.replace('.', '-')}.example"


def site(name, changes):
    def filled(reply):
        if isinstance(reply, tuple):
            return *reply[:2], filled(reply[2])
        return reply.replace("@", host_of(name)) if isinstance(reply, str) else reply

    return {host_of(name): {path: filled(reply) for path, reply in (GOOD | changes).items()}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    blips = iter([(500, {}, "")])
    shell = dict.fromkeys(("/", "/post", "*"), html("App", head='<script src="/a.js"></script>'))
    shell["/llms.txt"] = "404 page not found"
    fine = {"good": {}, "blip": {"/post": lambda _: next(blips, html("Back"))}, "shell": shell}
    sites = {}
    for name, changes in (BAD | NOT_BROKEN | SOFT_404 | fine).items():
        sites |= site(name, changes)
    targets, run = list(sites), tmp_path_factory.mktemp("checks") / "run.sqlite"
    sites[f"docs.{host_of('sibling.invisible')}"] = {"/": html("Docs")}
    sites[f"www.{host_of('sitemap.www-mismatch')}"] = {"/": html("Other")}
    with Web(sites) as web:
        web.certificates[host_of("robots.no-https")] = web.authority.issue_cert("other.example")
        cli("run", *targets, *flags(web), "--owner", "--timeout=60", "-o", run)
    return Results(run).findings, Results(run).by("policy", "host")


def fired(results, name, outcome="fail"):
    return {
        r["check"] for r in results[0] if (r["domain"], r["outcome"]) == (host_of(name), outcome)
    }


def test_every_check_has_a_fixture():
    tested_elsewhere = {"internal.error"} | {
        name for name in CHECKS if name.startswith("contract.")
    }
    assert set(BAD) == set(CHECKS) - tested_elsewhere
    assert all(c.title and c.explanation and c.fix and c.citation for c in CHECKS.values())


def test_each_bad_fixture_fires_its_check(results):
    outcomes = dict.fromkeys(BAD, "fail") | dict.fromkeys(ALWAYS_UNKNOWN, "unknown")
    assert [name for name in BAD if name not in fired(results, name, outcomes[name])] == []
    assert [row for row in results[0] if row["check"] == "internal.error"] == []


def test_other_kinds_of_soft_404(results):
    assert all("agreement.sitemap-soft-404" in fired(results, name) for name in SOFT_404)


def test_no_false_alarms(results):
    assert fired(results, "good") == fired(results, "good", "unknown") == set()
    assert fired(results, "blip") == fired(results, "shell") == set()
    assert fired(results, "access.walled") == {"access.walled"}
    assert fired(results, "sitemap.incomplete") == {"sitemap.malformed"}  # and nothing "missing"
    for name in NOT_BROKEN:
        assert fired(results, name) == set()
        assert "agreement.sitemap-broken" in fired(results, name, "unknown")


def test_crawler_policy(results):
    good, shut = results[1]["good.example"], results[1][host_of("robots.all-blocked")]
    assert (good["default_access"], good["ai_training_blocked"]) == ("part", None)
    assert good["content_signal"] == "search=yes"
    assert "GPTBot" in shut["ai_training_blocked"]


def test_explain():
    assert CHECKS["edge.stale"].fix in cli("explain", "edge.stale").stdout
    assert all(name in cli("explain").stdout for name in ("edge.stale", "robots.missing"))
    assert "edge.stale" in cli("explain", "edge.stail", status=2).stderr
