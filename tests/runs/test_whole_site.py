"""Whole sites through the real command, over real sockets and from folders."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from support import Results, audit, cli, flags, require
from support.programs import SCRAPY, both_ways, command_line
from support.shops import GONE, A, canonical, product, roots, shop

from audit_spider.core.scope import NO_TIME_LIMIT
from audit_spider.tools.demo.documents import NOINDEX, html, index, robots, urlset
from audit_spider.tools.requests import run_request


@pytest.mark.parametrize(
    ("given", "whole", "pages", "has_time_limit"),
    [
        ({}, False, 100, True),
        ({"fail_on": "never"}, False, 100, True),
        ({"owner": True}, True, 100_000, False),
        ({"preview": "http://localhost:1"}, True, 100_000, False),
        ({"site_dir": "."}, True, 100_000, False),
        ({"fail_on": "error"}, True, 100_000, False),
        ({"baseline": "old.sqlite"}, True, 100_000, False),
        ({"require_all": True}, True, 100_000, False),
        ({"max_pages": 10**9}, True, 10**9, False),
        ({"owner": True, "max_pages": 20}, False, 20, True),
        ({"owner": True, "max_pages": 10_000}, False, 10_000, False),
        ({"owner": True, "max_seconds": 60}, True, 100_000, True),
    ],
)
def test_who_gets_the_whole_site(given, whole, pages, has_time_limit):
    scope = run_request({"targets": ("a.example",)} | given).scope
    assert (scope.whole, scope.max_pages) == (whole, pages)
    assert (scope.max_seconds < NO_TIME_LIMIT) is has_time_limit


@pytest.mark.slow
def test_a_plain_look_samples_and_periodic_does_not(serve):
    web = serve({"a.example": shop(120)})
    assert audit(web, "a.example").domains[0]["pages_examined"] == 100
    done = cli("run", "a.example", *flags(web), "--fail-on=error", "-o", "run.sqlite", status=3)
    assert "holds only a sample" in done.stdout
    cli("periodic", "runs", "a.example", *flags(web), "-q")
    assert Results(next(Path("runs").glob("*.sqlite"))).domains[0]["pages_examined"] == 127


@pytest.mark.parametrize(("refused", "status"), [(0, 0), (8, 3)])
@pytest.mark.slow
def test_one_site_read_in_part_leaves_a_gate_on_several_undecided(serve, refused, status):
    closed = {f"/products/{n}": (401, {}, "") for n in range(refused)}
    web = serve({"a.example": shop(20) | closed, "b.example": {"/": html("Home")}})
    words = "a.example", "b.example", *flags(web), "--fail-on=error", "-o", "run.sqlite"
    ran = cli("run", *words, status=status)
    compared = cli("diff", "run.sqlite", "run.sqlite", "--fail-on=error", status=status)
    for done in ran, compared:
        assert ("more than 2% of the known pages" in done.stdout) is bool(refused)


def faulty_shop():
    faults = [
        ("agreement.sitemap-broken", lambda n: GONE),
        ("agreement.sitemap-noindex", lambda n: product(n, head=NOINDEX)),
        ("agreement.canonical-broken", lambda n: product(n, head=canonical(f"/{n}"))),
    ]
    planted = {n: faults[n % 3] for n in range(17, 4000, 133)}
    site = shop(4000) | {f"/products/{n}": reply(n) for n, (_, reply) in planted.items()}
    return site, {(check, f"{A}/products/{n}") for n, (check, _) in planted.items()}


@pytest.mark.slow
@pytest.mark.parametrize("words", [(), ("--owner", "--max-pages=10000")])
def test_thirty_scattered_faults_in_a_shop_of_4000_pages(serve, words):
    site, planted = faulty_shop()
    results = audit(serve({"a.example": site}), "a.example", "--fail-on=error", *words, status=1)
    assert (len(planted), roots(results)) == (30, planted)
    assert "It rests on 4,211 of 4,211 known pages." in results.done.stdout
    assert results.done.stderr.rstrip().endswith("4,211 pages")


@pytest.mark.slow
def test_progress_shows_the_pages_their_rate_and_the_time_left(serve):
    words = "run", "a.example", *flags(serve({"a.example": shop(200)})), "--fail-on=error"
    said = cli(*words, "--delay=0.06").stderr
    assert re.search(r"0/1 domains, \d+/211 pages, [\d.]+/s, 0:00:\d\d left", said)


def test_time_that_runs_out_is_named_as_the_cause(serve):
    web = serve({"a.example": shop(200)})
    words = "--fail-on=error", "--max-seconds=1", "--delay=0.05"
    results = Results(
        "run.sqlite", cli("run", "a.example", *flags(web), *words, "-o", "run.sqlite", status=3)
    )
    assert {row["kind"] for row in results.cuts} <= {"pages_over_time", "requests_over_time"}
    assert results.domains[0]["pages_known"] == 211


@pytest.mark.parametrize("status", [429, 403])
@pytest.mark.slow
def test_a_gate_that_a_rate_limit_stops_is_undecided(serve, status):
    site, inner = shop(100), set()

    def limited(request):
        inner.add(request.path)
        return site[request.path] if len(inner) < 2 else (status, {}, "")

    web = serve({"a.example": site | {path: limited for path in site if path.count("/") == 2}})
    results = audit(web, "a.example", "--require-all", "-q", "--max-wait=0.01", status=3)
    assert "It rests on 2 of 106 known pages." in results.done.stderr


@pytest.mark.parametrize(("lost", "status"), [(0, 0), (300, 3)])
def test_a_sitemap_that_breaks_off_leaves_the_gate_undecided(serve, lost, status):
    site = shop(25)
    listed = site["/sitemap.xml"].encode()

    def sitemap(request):
        request.send_response(200)
        request.send_header("Content-Length", str(len(listed)))
        request.end_headers()
        request.wfile.write(listed[: len(listed) - lost])
        request.close_connection = True

    web = serve({"a.example": site | {"/sitemap.xml": sitemap}})
    [row] = audit(web, "a.example", "--fail-on=warning", status=status).domains
    assert row["unchecked"] == ("sitemaps_unread" if lost else None)


@pytest.mark.slow
def test_four_missing_files_among_30000_listed_pages():
    Path("site").mkdir()
    for n in set(range(30_000)) - {5, 7777, 20_000, 29_999}:
        Path(f"site/{n}.html").write_text(html(f"Page {n}", f"{n // 2}.html"))
    for part in range(3):
        listed = (f"{A}/{n}.html" for n in range(part, 30_000, 3))
        Path(f"site/{part}.xml").write_text(urlset(*listed))
    Path("site/sitemap.xml").write_text(index(*(f"{A}/{part}.xml" for part in range(3))))
    Path("site/robots.txt").write_text(robots(f"{A}/sitemap.xml"))
    Path("site/index.html").write_text(html("Home", "0.html"))
    cli("run", "a.example", "--site-dir=site", "--fail-on=error", "-o", "run.sqlite", status=1)
    missing = {("agreement.sitemap-broken", f"{A}/{n}.html") for n in (5, 7777, 20_000, 29_999)}
    assert roots(Results("run.sqlite")) == missing


@pytest.mark.slow
def test_the_missing_changelog_of_debians_python_manual_is_one_finding():
    folder = Path("/usr/share/doc/python3.11/html")
    require(folder.exists(), "Debian's python3.11-doc package")
    cli("run", "manual.example", f"--site-dir={folder}", "-o", "run.sqlite")
    results, changelog = Results("run.sqlite"), "https://manual.example/whatsnew/changelog.html"
    [row] = [row for row in results.findings if row["subject"] == changelog]
    sources = {link["source"] for link in results.links if link["target"] == changelog}
    with_link = (
        p
        for p in folder.rglob("*.html")
        if re.search(r'<a [^>]*href="(?:[./]*whatsnew/)?changelog\.html', p.read_text())
    )
    assert sources == {f"https://manual.example/{path.relative_to(folder)}" for path in with_link}
    assert (row["check"], f"{len(sources)} pages" in row["message"]) == ("link.broken", True)


@both_ways
def test_a_large_file_is_not_downloaded(serve):
    sent = []

    def film(request):
        request.send_response(200)
        request.send_header("Content-Type", "video/mp4")
        request.send_header("Content-Length", str(1 << 30))
        request.end_headers()
        while True:
            sent.append(request.wfile.write(bytes(1 << 16)))

    web = serve({"a.example": shop(1) | {"/products/0": product(0, "/film"), "/film": film}})
    results = audit(web, "a.example", "--fail-on=warning")
    assert [row["size"] for row in results.requests if row["url"] == f"{A}/film"] == [1 << 16]
    assert results.cuts == []


def test_a_login_is_not_ended_by_following_its_link(serve):
    web = serve({"a.example": shop(1) | {"/products/0": product(0, "/account/logout")}})
    audit(web, "a.example", "--fail-on=warning", "--auth=ann:open sesame")
    assert "/account/logout" not in {hit.target for hit in web.hits}


def test_a_pipeline_can_get_each_page(serve, monkeypatch):
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "audit_spider.spiders.settings")
    words = command_line("run", "a.example", *flags(serve({"a.example": shop(25)})), "--owner")
    assert words[: len(SCRAPY)] == SCRAPY
    subprocess.run([*words, "-aitems=pages", "-O", "pages.jsonl"], check=True, capture_output=True)
    items = map(json.loads, Path("pages.jsonl").read_text().splitlines())
    assert Counter(item["depth"] for item in items) == {0: 1, 1: 2, 2: 25}
