"""Which sitemaps are read, within which budgets, and on whose word."""

from collections import Counter

import pytest
from support.memory import run_in_memory

from audit_spider.tools.demo.documents import (
    index,
    redirect,
    robots,
    tidy_site,
    urlset,
)

A = "https://a.example"


def discover(sites, **settings):
    return run_in_memory(sites, "a.example", profile="discovery", **settings)


def plain_requests(results):
    return Counter(str(ask.url) for ask in results.asked if "audit_spider" not in ask.url.target)


def read(results):
    return {row["url"]: row["found_by"] for row in results.sitemaps if row["state"] == "present"}


def test_cycles_and_a_missing_child():
    site = {
        "/robots.txt": robots(f"{A}/index.xml", f"{A}/robots.txt"),
        "/index.xml": index(*(f"{A}/{p}" for p in ("index.xml", "again", "gone", "s?from=1&to=9"))),
        "/again": redirect("/index.xml"),
        "/s": lambda request: urlset(f"{A}/") if "?from=1&to=9" in request.path else "",
    }
    web = {"a.example": site}
    results = discover(web)
    assert set(plain_requests(results).values()) == {1}
    rows = results.by("sitemaps", "url")
    assert {url[len(A) :]: row["state"] for url, row in rows.items()} == {
        "/index.xml": "present",
        "/again": "present",
        "/gone": "absent",
        "/s?from=1&to=9": "present",
        "/robots.txt": "not_sitemap",
    }
    assert rows[f"{A}/gone"]["parent"] == f"{A}/index.xml"
    assert [row["url"] for row in results.urls] == [f"{A}/"]


def test_1300_declarations_are_counted_and_fetching_stays_in_budget():
    declared = [f"{A}/s{n}.xml" for n in range(1300)]
    web = {"a.example": {"/robots.txt": robots(*declared), "*": urlset(f"{A}/")}}
    results = discover(web, max_sitemaps=7)
    assert len(results.declarations) == 1300
    assert Counter(row["reason"] for row in results.sitemaps) == {None: 7, "budget": 1293}
    assert results.by("cuts", "what")["sitemaps over --max-sitemaps"]["count"] == 1293
    assert results.domains[0]["inventory_complete"] is False
    assert results.subjects("sitemap.incomplete", "unknown") == {"a.example"}


@pytest.mark.parametrize("budget", ["depth", "urls", "megabytes"])
def test_each_budget_counts_what_it_cuts(budget):
    site = {
        "/robots.txt": robots(f"{A}/index.xml"),
        "/index.xml": index(f"{A}/one.xml", f"{A}/two.xml") + " " * (1 << 20),
    }
    results = discover(({"a.example": site}), **{f"max_{budget}": 1})
    assert results.by("cuts", "what")[f"sitemaps over --max-{budget}"]["count"] == 2
    assert results.by("sitemaps", "url")[f"{A}/index.xml"]["complete"] is False


def test_every_bad_url_is_kept_and_reported():
    site = tidy_site("a.example") | {"/sitemap.xml": urlset(*(f"/p{n}" for n in range(3000)))}
    results = discover({"a.example": site})
    assert len(results.urls) == 3000
    assert results.subjects("sitemap.invalid-url") == {f"{A}/sitemap.xml"}


def test_proof_sits_with_the_host_whose_urls_are_listed():
    cdn = "https://cdn.example"
    hosts = "a", "cdn", "vouches", "via-index", "silent", "none", "down"
    web = {
        "a.example": {"/robots.txt": robots(f"{cdn}/index.xml")},
        "cdn.example": {
            "/index.xml": index(f"{cdn}/s.xml"),
            "/s.xml": urlset(*(f"https://{name}.example/" for name in hosts)),
        },
        "vouches.example": {"/robots.txt": robots(f"{cdn}/s.xml")},
        "via-index.example": {"/robots.txt": robots("/i.xml"), "/i.xml": index(f"{cdn}/s.xml")},
        "silent.example": {"/robots.txt": robots()},
        "none.example": {},
        "down.example": {"*": (503, {}, "")},
    }
    results = discover(web)
    assert {row["host"].partition(".")[0]: row["proof"] for row in results.claims} == {
        "a": "cross_submitted",
        "cdn": "own_host",
        "vouches": "cross_submitted",
        "via-index": "cross_submitted",
        "silent": "no_public_proof",
        "none": "no_public_proof",
        "down": "unknown",
    }
    assert results.subjects("sitemap.no-public-proof") == {f"{cdn}/s.xml"}
    assert results.by("hosts", "host")["cdn.example"]["role"] == "referenced"


def test_only_a_domain_that_is_wholly_gone_is_dangling():
    declared = (
        "https://maps.lapsed.example/s",
        "https://old.alive.example/s",
        "https://x.a.example/s",
    )
    results = discover({"a.example": {"/robots.txt": robots(*declared)}, "alive.example": {}})
    assert results.subjects("sitemap.dangling-domain") == {declared[0]}
    assert results.subjects("sitemap.unreachable") == set(declared[1:])


@pytest.mark.parametrize(
    ("declared", "rows"),
    [("https://www.example.com/s.xml", []), ("http://10.0.0.5/s.xml", ["private_address"])],
)
def test_a_placeholder_or_private_sitemap_is_not_fetched_and_the_usual_paths_are(declared, rows):
    results = discover({"a.example": tidy_site("a.example") | {"/robots.txt": robots(declared)}})
    assert {ask.url.host for ask in results.asked} == {"a.example"}
    assert read(results) == {f"{A}/sitemap.xml": "usual_path"}
    assert [row["reason"] for row in results.sitemaps if row["url"] == declared] == rows


def test_a_submitted_sitemap_is_a_root_that_no_budget_cuts():
    site = tidy_site("a.example") | {"/i.xml": index(f"{A}/s.xml"), "/s.xml": urlset(f"{A}/x")}
    given = ("/i.xml", f"{A}/sitemap.xml")
    assert read(discover({"a.example": site}, sitemaps=given)) == {
        f"{A}/sitemap.xml": "declaration",
        f"{A}/i.xml": "user",
        f"{A}/s.xml": "index",
    }
    tight = discover({"a.example": site}, sitemaps=given, max_sitemaps=1, output="tight.sqlite")
    assert read(tight) == {f"{A}/i.xml": "user"}


def test_a_submitted_path_is_not_asked_of_a_sibling():
    sites = {name: tidy_site(name) for name in ("a.example", "docs.a.example")}
    results = discover(sites, sitemaps=("/extra.xml",))
    assert [ask.url.host for ask in results.asked if ask.url.target == "/extra.xml"] == [
        "a.example"
    ]


@pytest.mark.parametrize(
    ("declared", "files", "expected"),
    [
        ([], ["/docs/sitemap.xml", "/sitemap.xml"], "/docs/sitemap.xml"),
        (["/sitemap.xml"], ["/docs/sitemap.xml", "/sitemap.xml"], "/docs/sitemap.xml"),
        (["/sitemap.xml", "/docs/map.xml"], ["/docs/map.xml", "/sitemap.xml"], "/docs/map.xml"),
        (["/sitemap.xml"], ["/sitemap.xml"], "/sitemap.xml"),
    ],
    ids=["guessed", "guessed beside the host's", "declared", "only the host's"],
)
def test_a_site_below_the_root_is_read_from_its_own_sitemap(declared, files, expected):
    site = dict.fromkeys(files, urlset(f"{A}/docs/"))
    site["/robots.txt"] = robots(*(A + path for path in declared))
    results = discover({"a.example": site}, base_path="/docs/")
    assert list(read(results)) == [A + expected]
    assert results.domains[0]["sitemap_urls"] == 1
