"""`run --contract`: the live site against what the registry intends."""

import json
from pathlib import Path

import pytest
from support import Results, audit, cli, flags, requested
from support.memory import findings, run_in_memory
from support.registries import ADMISSION, FEED, HOST, ORIGIN, build, page, registry

from audit_spider.site import intent
from audit_spider.tools.contract import recording
from audit_spider.tools.demo.documents import NOINDEX, html, redirect, robots, tidy_site, urlset

REGISTRY = registry(
    page("/"),
    page("/open", feed="/feed.xml", markdown="/open.md"),
    page("/held", lifecycle="quarantined"),
    page("/old", admission=ADMISSION),
    page("/draft", lifecycle="draft"),
    feeds=[FEED],
)
AS_OF = "2025-01-01"
SCRIPT = '<script src="/app.js"></script>'
OPEN_ROBOTS = {"/robots.txt": robots(f"{ORIGIN}/sitemap.xml")}
GONE = (404, {}, "")


def deployed(data=REGISTRY):
    Path("site.json").write_text(json.dumps(data))
    files = {f"/{name}": text for name, text in build(data, as_of=AS_OF).items()}
    hidden = {path: html(path[1:], head=NOINDEX) for path in ("/held", "/old", "/draft")}
    return files | hidden | {"/": html("Home"), "/open": html("Open"), "/open.md": "# Open"}


def found(files, area="contract.", contract=True, **options):
    record = recording.record("site.json", AS_OF) if contract else None
    return {
        (row.check, row.subject.removeprefix(ORIGIN), row.outcome)
        for row in findings({HOST: files}, contract=record, **options)
        if row.check.startswith(area)
    }


@pytest.mark.parametrize("owner", [False, True])
def test_a_site_as_intended_has_no_finding_at_all(owner):
    assert found(deployed(), area="", owner=owner) == set()


@pytest.mark.parametrize("owner", [False, True])
def test_a_private_site_has_no_finding_at_all(owner):
    files = deployed(REGISTRY | {"site": REGISTRY["site"] | {"private": True}})
    files["/"] = html("Home", head=NOINDEX)
    assert found(files, area="", owner=owner) == set()
    assert ("robots.all-blocked", "/robots.txt", "fail") in found(files, "robots.", contract=False)
    assert found(files | {"/robots.txt": GONE}) == {("contract.private-exposed", HOST, "fail")}


def test_true_dates_that_share_a_day_are_intended():
    files = deployed(registry(*(page(f"/{number}") for number in range(10))))
    assert found(files, "sitemap.", max_pages=0) == set()
    files["/sitemap.xml"] = files["/sitemap.xml"].replace("2024-01-02", "2024-05-05")
    assert found(files, "sitemap.", max_pages=0) == {
        ("sitemap.lastmod-regenerated", "/sitemap.xml", "fail")
    }


def listing(*paths):
    return {"/sitemap.xml": urlset(*(ORIGIN + path for path in paths))}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (listing("/"), [("contract.admitted-missing", "/open", "fail")]),
        ({"/open": GONE}, [("contract.admitted-missing", "/open", "fail")]),
        ({"/llms.txt": "# Notes\n\n- [Home](/)"}, [("contract.admitted-missing", "/open", "fail")]),
        ({"/open": (429, {}, "")}, []),
        ({"/sitemap.xml": (403, {}, "")}, [("contract.admitted-missing", HOST, "unknown")]),
        (
            listing("/", "/open", "/held", "/old", "/stray"),
            [
                ("contract.listed-not-admitted", path, "fail")
                for path in ("/held", "/old", "/stray")
            ],
        ),
        ({"/held": html("Held")}, [("contract.quarantined-indexable", "/held", "fail")]),
        ({"/old": html("Old")}, [("contract.quarantined-indexable", "/old", "fail")]),
        ({"/held": (200, {"X-Robots-Tag": "noindex"}, html("Held")), "/old": GONE}, []),
        ({"/held": (403, {}, "")}, [("contract.quarantined-indexable", "/held", "unknown")]),
        (OPEN_ROBOTS, [("contract.draft-exposed", "/draft", "fail")]),
        (OPEN_ROBOTS | {"/draft": GONE}, []),
        (OPEN_ROBOTS | {"/draft": redirect("/"), "/held": redirect("/open")}, []),
        (
            OPEN_ROBOTS | dict.fromkeys(("*", "/", "/draft"), html("App", head=SCRIPT)),
            [("contract.draft-exposed", "/draft", "unknown")],
        ),
        # With no script to fill it, the home page at every missing path is a soft 404.
        (OPEN_ROBOTS | dict.fromkeys(("*", "/", "/draft"), html("Home")), []),
        (
            {"/feed.xml": GONE, "/llms.txt": GONE},
            [
                ("contract.file-missing", "/feed.xml", "fail"),
                ("contract.file-missing", "/llms.txt", "fail"),
            ],
        ),
    ],
)
def test_drift(change, expected):
    assert found(deployed() | change) == set(expected)


def test_pages_outside_the_sample_are_counted():
    assert found(deployed(), max_pages=0) == {("contract.quarantined-indexable", HOST, "unknown")}
    rows = findings({HOST: deployed()}, contract=recording.record("site.json", AS_OF), max_pages=0)
    [fix] = [row.fix for row in rows if row.check == "contract.quarantined-indexable"]
    assert "noindex" not in fix  # its subject is the whole site


def test_a_cross_host_sitemap_line_must_be_there():
    other = "https://docs.notes.example/sitemap.xml"
    files = deployed(REGISTRY | {"site": REGISTRY["site"] | {"sitemaps": [other]}})
    assert found(files) == set()
    assert ("contract.file-missing", other, "fail") in found(files | OPEN_ROBOTS)


def test_the_origin_is_the_target_and_recheck_needs_no_file(serve):
    web = serve({HOST: deployed() | {"/held": html("Held")}})
    run = audit(web, "--contract", "site.json", "--as-of", AS_OF, "--fail-on=error", status=1)
    assert run.failed() == {"contract.quarantined-indexable"}
    Path("site.json").unlink()
    cli("recheck", "run.sqlite", status=None)
    assert Results("run.sqlite").failed() == {"contract.quarantined-indexable"}


def test_the_registry_applies_only_to_its_own_site(serve):
    web = serve({HOST: deployed(), "other.example": tidy_site("other.example", "/held")})
    config = requested(contract=recording.record("site.json", AS_OF)).scope
    assert findings(web.sites, "other.example", contract=config.contract) == []
    assert intent.pages(config, "other.example") == intent.feeds(config, "other.example") == []
    refused = cli("run", "other.example", "--contract", "site.json", *flags(web), status=2)
    assert "not among the targets" in refused.stderr


@pytest.mark.parametrize(
    ("later", "with_registry", "change"),
    [
        ({}, True, "fixed"),
        ({"/held": (503, {}, "")}, True, "became_unknown"),
        ({}, False, "not_comparable"),
    ],
)
def test_only_a_page_seen_mended_is_fixed(later, with_registry, change):
    files, record = deployed(), recording.record("site.json", AS_OF)
    run_in_memory(
        {HOST: files | {"/held": html("Held")}}, HOST, output="old.sqlite", contract=record
    )
    run_in_memory({HOST: files | later}, HOST, contract=record if with_registry else None)
    rows = map(json.loads, cli("diff", "old.sqlite", "run.sqlite", "--json").stdout.splitlines())
    assert [r["change"] for r in rows if r["check"] == "contract.quarantined-indexable"] == [change]


def test_the_registrys_rules_for_crawlers_and_its_intent():
    data = REGISTRY | {"crawlers": [{"agents": ["CCBot"], "disallow": ["/open.md"]}]}
    files = deployed(data | {"site": data["site"] | {"ai": "no-training"}})
    assert found(files, area="") == set()
    overwritten = files | {"/robots.txt": robots(f"{ORIGIN}/sitemap.xml", rules="Disallow: /draft")}
    assert {check for check, _, _ in found(overwritten, area="")} == {
        "contract.crawler-rule-missing",
        "ai.policy-differs",
    }
