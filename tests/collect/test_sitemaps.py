"""Sitemap walks, proof and sibling hosts."""

from collections import Counter

import pytest
from support import audit

from audit_spider.tools.demo.documents import (
    index,
    redirect,
    robots,
    tidy_site,
    urlset,
)

A = "https://a.example"


def discover(web, *words):
    return audit(web, "a.example", "--profile=discovery", *words)


def plain_requests(web):
    return Counter(hit.target for hit in web.hits if "audit_spider" not in hit.target)


def test_cycles_and_a_missing_child(serve):
    site = {
        "/robots.txt": robots(f"{A}/index.xml", f"{A}/robots.txt"),
        "/index.xml": index(*(f"{A}/{p}" for p in ("index.xml", "again", "gone", "s?from=1&to=9"))),
        "/again": redirect("/index.xml"),
        "/s": lambda request: urlset(f"{A}/") if "?from=1&to=9" in request.path else "",
    }
    web = serve({"a.example": site})
    results = discover(web)
    assert set(plain_requests(web).values()) == {1}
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


def test_1300_declarations_are_counted_and_fetching_stays_in_budget(serve):
    declared = [f"{A}/s{n}.xml" for n in range(1300)]
    web = serve({"a.example": {"/robots.txt": robots(*declared), "*": urlset(f"{A}/")}})
    results = discover(web, "--max-sitemaps=7")
    assert len(results.declarations) == 1300
    assert Counter(row["reason"] for row in results.sitemaps) == {None: 7, "budget": 1293}
    assert "1,293 sitemaps over --max-sitemaps" in results.done.stdout
    assert results.domains[0]["inventory_complete"] is False
    assert results.subjects("sitemap.incomplete", "unknown") == {"a.example"}


@pytest.mark.parametrize("budget", ["--max-depth=1", "--max-urls=1", "--max-megabytes=1"])
def test_each_budget_counts_what_it_cuts(serve, budget):
    site = {
        "/robots.txt": robots(f"{A}/index.xml"),
        "/index.xml": index(f"{A}/one.xml", f"{A}/two.xml") + " " * (1 << 20),
    }
    results = discover(serve({"a.example": site}), budget)
    assert results.by("cuts", "what")[f"sitemaps over {budget.partition('=')[0]}"]["count"] == 2
    assert results.by("sitemaps", "url")[f"{A}/index.xml"]["complete"] is False


def test_ten_thousand_bad_urls_are_one_entry_in_the_summary(serve):
    site = tidy_site("a.example") | {"/sitemap.xml": urlset(*(f"/p{n}" for n in range(10_000)))}
    results = discover(serve({"a.example": site}))
    assert len(results.subjects("sitemap.invalid-url")) == len(results.urls) == 10_000
    assert results.done.stdout.count("sitemap.invalid-url") == 1
    assert "and 9,997 more" in results.done.stdout


def test_proof_sits_with_the_host_whose_urls_are_listed(serve):
    cdn = "https://cdn.example"
    hosts = "a", "cdn", "vouches", "via-index", "silent", "none", "down"
    web = serve(
        {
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
    )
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


def test_only_a_domain_that_is_wholly_gone_is_dangling(serve):
    declared = (
        "https://maps.lapsed.example/s",
        "https://old.alive.example/s",
        "https://x.a.example/s",
    )
    results = discover(
        serve({"a.example": {"/robots.txt": robots(*declared)}, "alive.example": {}})
    )
    assert results.subjects("sitemap.dangling-domain") == {declared[0]}
    assert results.subjects("sitemap.unreachable") == set(declared[1:])
