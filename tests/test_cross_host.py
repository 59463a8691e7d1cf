"""Sitemap walks, proof and sibling hosts."""

import json
import time
from collections import Counter
from pathlib import Path

import pytest
from support import audit

from audit_spider.tools.demo.documents import (
    NOINDEX,
    atom,
    html,
    index,
    moved_to,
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


def test_which_siblings_are_invisible(serve):
    page = {"/": html("A site")}
    others = {
        "listed": (page, "live", True),
        "docs": (page, "live", True),
        "linked": (page, "live", True),
        "certified": (page, "live", True),
        "spa": ({"*": html("App")}, "live", True),
        "mapped": (page, "live", False),
        "de": (page, "live", False),
        "fed": (page, "live", False),
        "llm": (page, "live", False),
        "own-map": (
            page | {"/wp-sitemap.xml": urlset("https://own-map.a.example/")},
            "live",
            False,
        ),
        "half-shut": (page | {"/sitemap.xml": (403, {}, "")}, "live", None),
        "api": ({"/": (200, {"Content-Type": "application/json"}, "{}")}, "not_public", False),
        "intranet": ({"/": html("Staff") + "<input type=password>"}, "not_public", False),
        "beta": ({"/": html("Beta", head=NOINDEX)}, "not_public", False),
        "staging": (page | {"/robots.txt": robots(rules="Disallow: /")}, "not_public", False),
        "walled": ({"*": (403, {}, "")}, "blocked", None),
        "down": ({"*": (500, {}, "")}, "unknown", None),
        "blog": (moved_to("a.example"), "redirects", False),
        "help": ({}, "no_site", False),
    }
    found_by_us = {"docs", "linked", "certified", "mapped", "de", "fed", "llm", "blog", "help"}
    alternate = '<x:link xmlns:x="http://www.w3.org/1999/xhtml" hreflang="de" href="https://de.a.example/"/>'
    target = tidy_site("a.example") | {
        "/": html("Home", "https://linked.a.example/", "https://stranger.example/"),
        "/sitemap.xml": urlset(f"{A}/", "https://mapped.a.example/").replace(
            "</loc>", f"</loc>{alternate}", 1
        ),
        "/feed.xml": atom("https://fed.a.example/"),
        "/llms.txt": "# A\n## Docs\n- [x](https://llm.a.example/)",
    }
    sites = {f"{name}.a.example": case[0] for name, case in others.items()}
    web = serve(sites | {"a.example": target, "stranger.example": page, "brand.example": page})
    web.certificates["a.example"] = web.authority.issue_cert(
        "a.example", "certified.a.example", "stranger.example"
    )
    listed = "".join(f"{name}.a.example\n" for name in others if name not in found_by_us)
    Path("siblings.txt").write_text(f"{listed}a.example,brand.example\n")
    results = audit(web, "a.example", "--siblings=siblings.txt")
    rows = {host.partition(".")[0]: row for host, row in results.by("siblings", "host").items()}
    assert {n: (rows[n]["standing"], rows[n]["invisible"]) for n in others} == {
        n: c[1:] for n, c in others.items()
    }
    assert [(rows[n]["source"], rows[n]["reach"]) for n in ("docs", "linked", "certified", "de", "llm")] == [
        ("label", "none"), ("link", "link"), ("certificate", "none"), ("hreflang", "hreflang"), ("llms", "llms"),
    ]  # fmt: skip
    invisible = [row for row in results.findings if row["check"] == "sibling.invisible"]
    assert {row["subject"].partition(".")[0]: row["severity"] for row in invisible} == {
        **dict.fromkeys(("listed", "spa", "brand"), "warning"),
        **dict.fromkeys(("docs", "linked", "certified"), "info"),
    }
    assert not {"blog.a.example", "help.a.example"} & set(results.by("hosts", "host"))
    assert "stranger.example" not in {hit.host for hit in web.hits}


def test_nothing_is_invisible_while_the_targets_sitemap_is_unread(serve):
    target = tidy_site("a.example") | {"/sitemap.xml": (503, {}, "")}
    results = discover(serve({"a.example": target, "docs.a.example": {"/": html("Docs")}}))
    assert results.subjects("sibling.invisible") == set()
    assert results.subjects("sibling.invisible", "unknown") == {"docs.a.example"}


def test_wildcard_dns_invents_no_hosts_and_hides_none(serve):
    parked = {"/": lambda request: html(f"Welcome to {request.headers['Host']} at {time.time()}")}
    sites = {
        "a.example": tidy_site("a.example"),
        "*.a.example": parked,
        "docs.a.example": {"/": html("Manual")},
    }
    assert set(discover(serve(sites)).by("hosts", "host")) == {"a.example", "docs.a.example"}


def test_other_tenants_are_not_siblings(serve):
    site = tidy_site("me.github.io") | {"/": html("Me", "https://you.github.io/")}
    web = serve({"me.github.io": site, "*.github.io": {"/": html("Tenant")}})
    assert [row["host"] for row in audit(web, "me.github.io").hosts] == ["me.github.io"]
    assert {hit.host for hit in web.hits} == {"me.github.io"}


@pytest.mark.parametrize(
    ("answer", "found", "failed"),
    [
        (json.dumps([{"name_value": "*.hidden.a.example\nother.example"}]), True, False),
        ("[]", False, False),
        ((502, {}, ""), False, True),
        ("<html>busy</html>", False, True),
        (lambda _: time.sleep(10), False, True),
    ],
)
def test_certificate_search(serve, answer, found, failed):
    sites = {"a.example": tidy_site("a.example"), "hidden.a.example": {"/": html("Hidden")}}
    web = serve(sites | {"ct.example": {"/": answer}})
    results = discover(web, "--ct-url=https://ct.example/", "--timeout=2")
    assert results.subjects("sibling.invisible") == ({"hidden.a.example"} if found else set())
    assert ("certificate searches that failed" in results.done.stdout) == failed
    assert "/?q=%25.a.example&output=json" in plain_requests(web)
