"""What all outputs share: the worst first, consequences folded, shared hosts counted once."""

import re
from pathlib import Path

import pytest
from support.memory import run_in_memory
from support.reports import (
    one_built_for_staging,
    parsed,
    survey_of,
    terminal,
    text,
    written,
)
from support.shops import shop, whole

from audit_spider.analysis.hostgraph import HostNode
from audit_spider.site.routes import WAYS
from audit_spider.tools.demo.documents import html, tidy_site


@pytest.fixture
def staged():
    sites = one_built_for_staging()
    results = run_in_memory(sites, "a.example", "z.example")
    consequences = {row["check"] for row in results.findings if row["cause"]}
    assert consequences
    return consequences


def test_the_worst_finding_is_printed_first_with_its_consequences_under_it(staged):
    shown = terminal("run.sqlite")
    assert shown.split()[:3] == ["z.example", "error", "site.wrong-base-url:"]
    own_lines = set(re.findall(r"^  (?:error|warning|info|unknown) +(\S+):", shown, re.MULTILINE))
    folded = shown.partition("This also explains:")[2]
    assert not staged & own_lines and all(check in folded for check in staged)


def test_the_reports_fold_them_too(staged):
    page = parsed(["run.sqlite"])
    first, *others = page.find_class("finding")
    assert first.get("data-check") == "site.wrong-base-url"
    assert not staged & {one.get("data-check") for one in others}
    assert all(check in first.find_class("folded")[0].text_content() for check in staged)
    report = written(["run.sqlite"], "report.md").read_text()
    assert all(f"  - `{check}`" in report.partition("This also explains:")[2] for check in staged)


def test_a_sibling_that_targets_share_counts_once():
    targets = [f"t{n}.org.example" for n in range(4)]
    sites = {host: tidy_site(host) for host in targets} | {"lost.org.example": {"/": html("Lost")}}
    Path("siblings.txt").write_text("lost.org.example\n")
    results = run_in_memory(sites, *targets, siblings="siblings.txt")
    assert [row["check"] for row in results.findings].count("sibling.invisible") == 4

    shown = terminal("run.sqlite")
    assert re.search(r"Live sibling hosts +\d  1 invisible", shown)
    assert shown.count("sibling.invisible") == shown.count("INVISIBLE") == 1
    page = parsed(["run.sqlite"])
    assert len(page.xpath("//*[@data-check='sibling.invisible']")) == 1
    assert "invisible1" in text(page, "chart-siblings").replace(" ", "")
    assert text(page, "sites").count("that it shares with t0.org.example") == 3
    alone = parsed(["run.sqlite"], domains=["t3.org.example"])
    assert len(alone.xpath("//*[@data-check='sibling.invisible']")) == 1


def test_sites_that_could_not_be_checked_are_named_with_the_way_to_retry():
    sites = {"a.example": tidy_site("a.example"), "b.example": {"*": (503, {}, "")}}
    run_in_memory(sites, *sites)
    shown = terminal("run.sqlite")
    assert "Could not be checked\n  b.example: no page or sitemap could be read (HTTP 503)" in shown
    assert "--retry-unknown -o run.sqlite" in shown


def test_a_site_of_which_some_pages_were_read_is_not_called_unchecked():
    walled = {f"/products/{n}": (403, {}, "") for n in range(10)}
    shown = terminal(whole(shop(20) | walled).path)
    assert "Checked only in part\n  a.example: too many of its pages" in shown
    assert "Could not be checked" not in shown


def test_a_healthy_run_is_told_nothing_of_that():
    run_in_memory({"a.example": tidy_site("a.example")}, "a.example")
    shown = terminal("run.sqlite")
    assert "Could not be checked" not in shown and "--retry-unknown" not in shown


def test_every_way_between_hosts_has_its_words():
    assert all(HostNode("a.example", "sibling", "", how).way for how in WAYS)


def test_many_sites_are_summed_up_by_check():
    shown = terminal(survey_of(60, "run"))
    assert re.search(r"robots.relative-sitemap: .* \(15 sites\)", shown) and "and 14 more" in shown
    assert "\n               Sitemap: https://s000.example/sitemap.xml\n" in shown
