"""--fail-on, baselines, the settings file, CI formats, and audits before a deploy."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from lxml import etree
from support import Results, audit, cli, flags

from audit_spider.tools.demo.documents import NOINDEX, html, robots, tidy_site, urlset

A = "https://a.example"


@pytest.fixture
def web(serve):
    return serve(
        {"a.example": tidy_site("a.example", "/x", "/y") | {"/x": html("X", head=NOINDEX)}}
    )


def test_only_new_findings_fail_against_a_baseline(web):
    audit(web, "a.example", output="base")
    audit(web, "a.example", "--fail-on=error", output="1", status=1)
    audit(web, "a.example", "--baseline=base", output="2")
    del web.sites["a.example"]["/y"]
    formats = "--sarif=o.sarif", "--junit=o.xml"
    shown = audit(web, "a.example", "--baseline=base", *formats, output="3", status=1).done.stdout
    assert "sitemap-broken" in shown
    assert "sitemap-noindex" not in shown
    log = json.loads(Path("o.sarif").read_text())
    assert log["version"] == "2.1.0"
    assert {r["ruleId"]: (r["level"], r["baselineState"]) for r in log["runs"][0]["results"]} == {
        "agreement.sitemap-broken": ("error", "new"),
        "agreement.sitemap-noindex": ("error", "unchanged"),
    }
    suite = etree.parse("o.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["3", "1", "1"]


def test_settings_and_ignores_are_applied_and_counted(web):
    Path("audit-spider.toml").write_text(
        'targets = ["a.example"]\nfail_on = "warning"\n'
        '[[ignore]]\ncheck = "agreement.*"\nurl = "/x*"\nreason = "Planned"\n'
    )
    results = audit(web)
    assert [row["ignored"] for row in results.findings] == ["Planned"]
    assert "1 ignored" in results.done.stdout
    del web.sites["a.example"]["/y"]
    audit(web, output="2", status=1)
    audit(web, "--fail-on=never", output="3")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("max-page = 3", "did you mean 'max-pages'"),
        ('timeout = "soon"', "timeout"),
        ("max-pages = 1.5", "max-pages"),
        ("profile = ", "not valid TOML"),
        ('[[ignore]]\ncheck = "edge.stale"', "needs a reason"),
        ('[[ignore]]\ncheck = "edge.stail"\nreason = "x"', "did you mean 'edge.stale'"),
    ],
)
def test_bad_settings(web, text, said):
    Path("audit-spider.toml").write_text(text)
    assert said in cli("run", "a.example", *flags(web), status=2).stderr


@pytest.mark.parametrize(
    "site",
    [
        {"*": (403, {}, "")},
        {"*": (503, {}, ""), "/robots.txt": robots(f"{A}/sitemap.xml")},
        {"/robots.txt": robots(rules="Disallow: /")},
        {},
    ],
)
def test_a_gate_that_checked_nothing_exits_3(serve, site):
    results = audit(serve({"a.example": site}), "a.example", "--fail-on=error", status=3)
    assert "Gate undecided" in results.done.stdout


def test_other_agents_can_be_judged_afterwards(web):
    web.sites["a.example"]["/robots.txt"] += "User-agent: GPTBot\nDisallow: /y\n"
    results = audit(web, "a.example")
    assert results.subjects("agreement.sitemap-disallowed") == set()
    cli("recheck", "run.sqlite", "--agent=GPTBot")
    assert results.subjects("agreement.sitemap-disallowed") == {f"{A}/y"}


def test_the_sample_is_stable_and_says_its_size(serve):
    paths = [f"/p{n}" for n in range(200)]
    web = serve({"a.example": tidy_site("a.example", *paths)})
    first = audit(web, "a.example", "--max-pages=10")
    web.sites["a.example"] = tidy_site("a.example", *paths[::-1])
    assert audit(web, "a.example", "--max-pages=10", output="2").pages == first.pages
    assert "examined 10 of 201" in first.done.stdout


def test_a_preview_server_stands_in_for_production(serve):
    web = serve({})
    local = f"http://127.0.0.1:{web.http_port}"
    web.sites["127.0.0.1"] = {
        "/robots.txt": robots(f"{A}/sitemap.xml", "https://cdn.example/s.xml"),
        "/sitemap.xml": urlset(f"{local}/", f"{A}/gone"),
        "/": html("Home"),
    }
    results = audit(web, "a.example", f"--preview={local}", "--fail-on=error", status=1)
    assert results.failed() == {"agreement.sitemap-broken"}
    assert {hit.host for hit in web.hits} == {"127.0.0.1"}


def build(*words):
    subprocess.run([sys.executable, "-m", *words], check=True, capture_output=True)


def gate_folder(folder):
    cli("run", "a.example", f"--site-dir={folder}", "--fail-on=warning", "-o", "run.sqlite")
    return Results("run.sqlite")


def test_a_fresh_mkdocs_site_passes():
    Path("docs/guide").mkdir(parents=True)
    Path("docs/index.md").write_text("# Home\n[Start](guide/café%20notes.md)")
    Path("docs/guide/café notes.md").write_text("# Start")
    Path("mkdocs.yml").write_text(f"site_name: Manual\nsite_url: {A}/\n")
    build("mkdocs", "build")
    results = gate_folder("site")
    assert results.failed() == {"robots.missing", "sitemap.undeclared"}
    assert [row["liveness"] for row in results.pages] == ["live", "live"]


def test_a_fresh_pelican_site_passes():
    Path("content").mkdir()
    for n in (1, 2):
        Path(f"content/{n}.md").write_text(
            f"Title: Post {n}\nDate: 2026-03-0{n}\nTags: a\n\nText & more."
        )
    Path("pelicanconf.py").write_text(
        f"AUTHOR = 'Staff'\nSITENAME = 'Blog'\nSITEURL = FEED_DOMAIN = '{A}'\nTIMEZONE = 'Asia/Tokyo'\n"
        "FEED_ALL_RSS = 'feeds/all.rss.xml'\n"
    )
    build("pelican", "content")
    results = gate_folder("output")
    assert results.failed() == {"robots.missing", "sitemap.missing"}
    assert {row["url"] for row in results.urls} == {f"{A}/post-1.html", f"{A}/post-2.html"}


def folder(base, *listed, files=("index.html", "x.html")):
    Path("site").mkdir()
    Path("site/sitemap.xml").write_text(urlset(*(base + path for path in listed)))
    for name in files:
        Path("site", name).write_text(html(name, "x.html", "/elsewhere"))
    return "--site-dir=site", "--fail-on=warning", "-o", "run.sqlite"


def test_a_folder_below_the_root_of_its_host():
    options = folder(f"{A}/project/", "", "x.html", "gone.html")
    cli("run", f"{A}/project", *options, status=1)
    assert [row["subject"] for row in Results("run.sqlite").findings] == [f"{A}/project/gone.html"]
    assert "give a new file" in cli("run", f"{A}/project", *options, status=2).stderr


@pytest.mark.parametrize(("target", "path"), [("a.example", "/p/"), (f"{A}/p/", "/")])
def test_a_preview_below_the_root_of_its_host(serve, target, path):
    web = serve({})
    local = f"http://127.0.0.1:{web.http_port}{path}"
    web.sites["127.0.0.1"] = {f"{path}sitemap.xml": urlset(local, f"{local}gone"), path: html("P")}
    results = audit(web, target, f"--preview={local}", "--fail-on=error", status=1)
    assert [row["subject"] for row in results.findings] == [f"{A}/p/gone"]


@pytest.mark.parametrize(
    ("base", "status", "said"),
    [
        ("http://localhost:1313/", 1, "sitemap.private-url"),
        ("https://www.a.example/", 3, "The site names https://www.a.example/"),
        ("https://staging.a.example/", 3, "The site names https://staging.a.example/"),
    ],
)
def test_a_build_for_another_address_does_not_pass(base, status, said):
    assert said in cli("run", "a.example", *folder(base, "", "x.html"), status=status).stdout


@pytest.mark.parametrize(
    ("site", "check"),
    [
        ({"/": html("Home", head=NOINDEX)}, "agreement.home-noindex"),
        ({"/": html("Home"), "/robots.txt": robots(rules="Disallow: /")}, "robots.all-blocked"),
    ],
)
def test_an_owner_is_told_of_a_hidden_site_that_has_no_sitemap(serve, site, check):
    web = serve({"a.example": site})
    assert audit(web, "a.example").failed(severities=["warning"]) == {check}
    owned = audit(web, "a.example", "--owner", "--fail-on=error", output="2", status=1)
    assert owned.failed(severities=["error"]) == {check}


def test_an_old_fault_that_enters_the_sample_is_not_new(serve):
    def site(*paths):
        return tidy_site("a.example") | {"/sitemap.xml": urlset(*(A + path for path in paths))}

    paths = [f"/dead{n}" for n in range(6)]
    web = serve({"a.example": site(*paths)})
    audit(web, "a.example", "--max-pages=3", output="base")
    assert "outside its sample" in audit(web, "a.example", "--baseline=base").done.stdout
    web.sites["a.example"] = site(*paths, "/added")
    shown = audit(web, "a.example", "--baseline=base", output="2", status=1).done.stdout
    assert "Gate failed: 1 new finding " in shown


def test_a_quiet_gate_says_that_its_run_is_an_old_one(web):
    audit(web, "a.example")
    assert (
        "nothing is fetched"
        in audit(web, "a.example", "-q", "--fail-on=error", status=1).done.stderr
    )


def test_what_had_no_effect_is_named(web):
    Path("audit-spider.toml").write_text('[[ignore]]\ncheck = "edge.stale"\nreason = "Old"')
    Path("hosts").write_text("dcos.a.example")
    shown = audit(web, f"{A}/blog", "gone.example", "--siblings=hosts").done.stdout
    for text in (
        "edge.stale at * matched nothing",
        "no site: dcos.a.example",
        "1 paths of",
        "1  gone.example",
    ):
        assert text in shown
