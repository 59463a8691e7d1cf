"""Finding the other hosts of an organisation."""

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
    moved_to,
    robots,
    tidy_site,
    urlset,
)

A = "https://a.example"


def discover(web, *words):
    return audit(web, "a.example", "--profile=discovery", *words)


def plain_requests(web):
    return Counter(hit.target for hit in web.hits if "audit_spider" not in hit.target)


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
