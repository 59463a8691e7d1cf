"""--fail-on, baselines, the settings file, CI formats, and audits before a deploy."""

import json
from pathlib import Path

import pytest
from lxml import etree
from support import audit, cli, flags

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
