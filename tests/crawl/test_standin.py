"""Folders and previews that stand in for a site."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import Results, audit, cli

from audit_spider.tools.demo.documents import NOINDEX, html, robots, tidy_site, urlset

A = "https://a.example"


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
