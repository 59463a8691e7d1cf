import json
import sqlite3
import time

import pytest
from support import audit, cli

from audit_spider.tools.demo.documents import (
    NOINDEX,
    behind_cloudflare,
    html,
    index,
    robots,
    tidy_site,
    urlset,
)
from audit_spider.tools.demo.web import NOT_FOUND, Web

BUSY = (503, {}, "busy")
WALL = (403, {"cf-mitigated": "challenge"}, html("Just a moment..."))
NOT_INDEXED = html("A", head=NOINDEX)
RELATIVE = robots("/sitemap.xml")


def changes(old, new):
    return [json.loads(line) for line in cli("diff", old, new, "--json").stdout.splitlines()]


def nested(host):
    return {
        "/sitemap.xml": index(f"https://{host}/inner.xml"),
        "/inner.xml": index(f"https://{host}/pages.xml"),
        "/pages.xml": urlset(f"https://{host}/", f"https://{host}/a"),
    }


MANY = [f"/p{n}" for n in range(300)]
# Name: the check, what is wrong at first, what is served later, and what that must be called.
CASES = {
    "mended": ("agreement.sitemap-noindex", {"/a": NOT_INDEXED}, {}, "fixed"),
    "spoilt": ("agreement.sitemap-noindex", {}, {"/a": NOT_INDEXED}, "new"),
    "same": ("agreement.sitemap-noindex", {"/a": NOT_INDEXED}, {"/a": NOT_INDEXED}, None),
    "unlisted": (
        "agreement.sitemap-broken",
        {"/a": NOT_FOUND},
        {"/a": NOT_FOUND, "/sitemap.xml": urlset("https://unlisted.example/")},
        "fixed",
    ),
    "busy-page": ("agreement.sitemap-broken", {"/a": NOT_FOUND}, {"/a": BUSY}, "became_unknown"),
    "was-busy": ("agreement.sitemap-broken", {"/a": BUSY}, {"/a": NOT_FOUND}, "became_known"),
    "hidden": ("agreement.sitemap-noindex", {"/a": BUSY}, {"/a": NOT_INDEXED}, "became_known"),
    "crashes": (
        "agreement.sitemap-noindex",
        {"/a": NOT_INDEXED},
        {"/a": (500, {}, "oops")},
        "became_unknown",
    ),
    "busy-map": (
        "agreement.sitemap-disallowed",
        {"/robots.txt": robots("https://busy-map.example/sitemap.xml", rules="Disallow: /a")},
        {"/sitemap.xml": BUSY},
        "became_unknown",
    ),
    "allowed": (
        "agreement.sitemap-disallowed",
        {"/robots.txt": robots("https://allowed.example/sitemap.xml", rules="Disallow: /a")},
        {},
        "fixed",
    ),
    "resampled": (
        "agreement.sitemap-noindex",
        {"/a": NOT_INDEXED},
        tidy_site("resampled.example", *MANY, "/a") | {"/a": NOT_INDEXED},
        "not_comparable",
    ),
    "walled": (
        "robots.relative-sitemap",
        {"/robots.txt": RELATIVE},
        {"/robots.txt": WALL},
        "became_unknown",
    ),
    "hangs": (
        "robots.relative-sitemap",
        {"/robots.txt": RELATIVE},
        {"/robots.txt": lambda request: time.sleep(3)},
        "became_unknown",
    ),
    "inner-busy": (
        "sitemap.nested-index",
        nested("inner-busy.example"),
        nested("inner-busy.example") | {"/inner.xml": BUSY},
        "became_unknown",
    ),
    "purged": (
        "edge.stale",
        {"/robots.txt": behind_cloudflare(robots(rules="Disallow: /old"), robots())},
        {"/robots.txt": behind_cloudflare(robots(), robots())},
        "fixed",
    ),
    "undeclares": ("sitemap.undeclared", {}, {"/robots.txt": robots()}, "new"),
    "lapses": ("robots.relative-sitemap", {"/robots.txt": RELATIVE}, None, "became_unknown"),
    "dropped": ("robots.relative-sitemap", {"/robots.txt": RELATIVE}, {}, "not_comparable"),
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("diff")
    for name, stage in (("old", 1), ("new", 2)):
        sites = {
            f"{case}.example": tidy_site(f"{case}.example", "/a") | parts[stage]
            for case, parts in CASES.items()
            if parts[stage] is not None
        }
        names = [f"{case}.example" for case in CASES if (name, case) != ("new", "dropped")]
        with Web(sites) as web:
            limits = ("--timeout", "2", "--max-pages", "4", "--max-siblings", "0")
            audit(web, *names, *limits, output=folder / f"{name}.sqlite")
    return folder / "old.sqlite", folder / "new.sqlite"


@pytest.fixture(scope="module")
def found(runs):
    return changes(*runs)


@pytest.mark.parametrize("case", CASES)
def test_each_change_gets_its_name(found, case):
    check, _, _, expected = CASES[case]
    rows = [row for row in found if row["domain"] == f"{case}.example"]
    assert [row["change"] for row in rows if row["check"] == check] == [expected] * bool(expected)
    if expected != "fixed":
        assert "fixed" not in {row["change"] for row in rows}


def test_facts_have_no_check_and_are_never_fixed(found):
    facts = {(row["domain"], row["fact"]): row for row in found if row["check"] is None}
    removed = facts["undeclares.example", "declaration"]
    assert (removed["before"], removed["after"]) == ("https://undeclares.example/sitemap.xml", None)
    blocked = facts["walled.example", "robots"]
    assert (blocked["change"], blocked["after"]) == ("became_unknown", "blocked")
    assert ("walled.example", "declaration") not in facts
    assert facts["dropped.example", "audited"]["change"] == "not_comparable"
    assert "fixed" not in {row["change"] for row in facts.values()}


def test_the_terminal_groups_changes_and_notes_a_swap(runs):
    shown = cli("diff", *runs).stdout
    assert "Fixed (" in shown and "declaration removed" in shown
    silent, rest = shown.split("New findings (")
    assert "Stopped answering (3)" in silent and "lapses.example" in silent
    assert "Fix: Remove the noindex" in rest.partition("Fixed (")[0]
    assert "  error  " not in rest.partition("Became unknown (")[2].partition("Became known (")[0]
    assert "is the later run" in cli("diff", *reversed(runs)).stderr
    assert "Nothing changed" in cli("diff", runs[0], runs[0]).stdout


def test_other_settings_and_ignores_fix_nothing(serve, tmp_path):
    web = serve({"a.example": tidy_site("a.example") | {"/robots.txt": RELATIVE}})
    survey = ("a.example", "--profile", "survey")
    audit(web, *survey, output="old.sqlite")
    (tmp_path / "ignore.toml").write_text('[[ignore]]\ncheck = "robots.*"\nreason = "known"\n')
    audit(web, *survey, "--config", "ignore.toml", output="ignored.sqlite")
    assert changes("old.sqlite", "ignored.sqlite") == []

    web.sites["a.example"] = tidy_site("a.example")
    audit(web, *survey, output="same.sqlite")
    audit(web, "a.example", "--profile", "discovery", output="profile.sqlite")
    audit(web, *survey, "--owner", output="owner.sqlite")
    for old, new, expected in (
        ("old", "same", "fixed"),
        ("old", "profile", "not_comparable"),
        ("old", "owner", "not_comparable"),
        ("ignored", "same", "not_comparable"),
    ):
        assert [row["change"] for row in changes(f"{old}.sqlite", f"{new}.sqlite")] == [expected]


def test_an_older_run_is_judged_again_and_left_untouched(runs, tmp_path):
    older = tmp_path / "older.sqlite"
    older.write_bytes(runs[0].read_bytes())
    db = sqlite3.connect(older)
    db.executescript("DELETE FROM findings_rows; UPDATE meta SET value = '{}' WHERE key = 'judge'")
    db.close()
    before = older.read_bytes()
    assert changes(older, runs[0]) == []
    assert older.read_bytes() == before


def test_a_missing_run_is_bad_input(runs):
    assert "cannot open" in cli("diff", runs[0], "none.sqlite", status=2).stderr
