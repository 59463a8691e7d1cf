"""A host that the user listed gets every check that a target gets."""

from pathlib import Path

import pytest
from support.memory import run_in_memory
from support.shops import GONE, WHOLE, A, canonical, product, roots, shop, whole

from audit_spider.core.model import Reason
from audit_spider.tools.demo.documents import NOINDEX, html, moved_to, redirect, robots

DOCS = "docs.a.example"
D = f"https://{DOCS}"


def with_sibling(site, host=DOCS, main=None, **settings):
    Path("hosts.txt").write_text(host)
    main = main or shop(5) | {"/products/0": product(0, f"https://{host}/")}
    return whole(main, {host: site} if site is not None else {}, siblings="hosts.txt", **settings)


def hidden(site):
    pages = {path: reply for path, reply in site.items() if "." not in path}
    return site | {
        path: text.replace("</head>", f"{NOINDEX}</head>") for path, text in pages.items()
    }


FAULTS = {
    "healthy": shop(25, DOCS),
    "closed": shop(25, DOCS) | {"/robots.txt": robots(f"{D}/sitemap.xml", rules="Disallow: /")},
    "noindex": hidden(shop(25, DOCS)),
    "500": {"*": (500, {}, "")},
    "refused": {"*": Reason.REFUSED},
    "no address": None,
    "a broken page": shop(25, DOCS) | {"/products/9": GONE},
    "a bad feed": shop(25, DOCS) | {"/feed.xml": "<rss><channel><title>a & b</title></channel></rss>"},
    "built for staging": shop(25, "staging.a.example") | {"/robots.txt": robots(f"{D}/sitemap.xml")},
}  # fmt: skip


@pytest.mark.parametrize("owner", [True, False])
@pytest.mark.parametrize("fault", FAULTS)
def test_it_has_the_findings_that_it_would_have_as_a_target(fault, owner):
    site = FAULTS[fault]
    results = with_sibling(site, owner=owner)
    web = {DOCS: site} if site else {}
    alone = run_in_memory(web, DOCS, output="alone.sqlite", **WHOLE, owner=owner)

    def loud(rows):
        return {
            (r["check"], r["subject"], r["severity"])
            for r in rows
            if r["severity"] != "info" and not r["cause"] and r["outcome"] == "fail"
        }

    assert loud(results.findings) == loud(alone.findings)
    assert bool(loud(results.findings)) is (fault != "healthy")
    assert {(row["domain"], row["host"]) for row in results.findings} <= {("a.example", DOCS)}


def test_links_between_the_hosts_are_checked():
    main = shop(5) | {"/products/0": product(0, f"{D}/moved", f"{D}/")}
    results = with_sibling(shop(5, DOCS) | {"/products/1": product(1, f"{A}/pricing")}, main=main)
    assert {(r["subject"], r["document"], r["host"]) for r in results.findings} == {
        (f"{D}/moved", f"{A}/products/0", DOCS),
        (f"{A}/pricing", f"{D}/products/1", None),
    }


def test_each_host_has_a_sample_of_its_own():
    results = with_sibling(shop(200, DOCS), main=shop(200), whole=False, max_pages=10)
    assert sorted(row["host"] for row in results.pages) == ["a.example"] * 10 + [DOCS] * 10


def test_a_host_that_was_not_listed_is_not_crawled():
    results = whole(shop(5) | {"/products/0": product(0, f"{D}/aisles/0")}, {DOCS: shop(25, DOCS)})
    assert [row["url"] for row in results.pages if row["host"] == DOCS] == [f"{D}/aisles/0"]


@pytest.mark.parametrize(
    ("site", "unchecked"), [({"*": (403, {}, "")}, "host_unread"), (moved_to("a.example"), None)]
)
def test_a_listed_host_that_refuses_us_leaves_the_site_unchecked(site, unchecked):
    assert with_sibling(site, main=shop(200)).domains[0]["unchecked"] == unchecked


COPY = {"/": html("Home of a.example", "/aisles/0", head=canonical("/"))}


@pytest.mark.parametrize("is_listed", [True, False])
@pytest.mark.parametrize(
    ("host", "site", "is_exposed"),
    [
        ("staging.a.example", COPY, True),
        ("staging.a.example", {"/": html("The new design")}, True),
        ("dev.a.example", COPY, True),
        ("staging.a.example", COPY | {"/robots.txt": robots(rules="Disallow: /")}, False),
        ("staging.a.example", {"/": html("Home", head=NOINDEX)}, False),
        ("staging.a.example", {"/": html("Home", head=canonical(f"{A}/"))}, False),
        ("staging.a.example", {"*": (401, {}, "")}, False),
    ],
)
def test_a_staging_copy_is_to_be_closed_and_never_to_be_linked(host, site, is_exposed, is_listed):
    results = with_sibling(site, host, main=shop(5)) if is_listed else whole(shop(5), {host: site})
    expected = [("sibling.staging-exposed", host, "warning")] * is_exposed
    assert [(r["check"], r["subject"], r["severity"]) for r in results.findings] == expected
    assert results.domains[0]["conclusive"]


@pytest.mark.parametrize(("path", "unchecked"), [("/login", "host_unread"), ("/manual", None)])
def test_a_listed_host_that_sends_us_to_a_login_elsewhere_was_not_read(path, unchecked):
    Path("hosts.txt").write_text(DOCS)
    others = {
        DOCS: {"*": redirect(f"https://partner.example{path}", 302)},
        "partner.example": {path: html("Welcome")},
    }
    assert whole(shop(5), others, siblings="hosts.txt").domains[0]["unchecked"] == unchecked


def test_a_site_for_developers_is_no_staging_copy():
    site = shop(5, "dev.a.example") | {"/": html("Build with our API", "/aisles/0")}
    assert roots(with_sibling(site, "dev.a.example")) == set()
