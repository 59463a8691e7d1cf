"""One record says how much of a site an audit read."""

from pathlib import Path

import pytest
from support import cli
from support.memory import run_in_memory
from support.weeks import BAD_GATEWAY, WALL, numbered, site

from audit_spider.core.rows import PARTS

PAGES = numbered("p", 9)


def coverage(pages, **settings):
    (row,) = run_in_memory({"a.example": pages}, "a.example", **settings).domains
    return row


def test_pages_that_were_refused_or_never_asked_for_are_not_examined():
    pages = site(*PAGES, rules=f"Disallow: {PAGES[0]}")
    pages |= {PAGES[1]: WALL, PAGES[2]: (429, {}, ""), PAGES[3]: (404, {}, "")}
    row = coverage(pages)
    counts = [row[f"pages_{name}"] for name in ("known", "examined", "unread", "left_out")]
    assert counts == [10, 7, 2, 1]
    shown = " ".join(cli("recheck", "run.sqlite").stdout.split())
    assert "7 of 10 known pages; 2 gave no clear answer" in shown
    cli("report", "run.sqlite", "-o", "report.md")
    assert "7 of 10 known pages; 2 gave no clear answer" in Path("report.md").read_text()


@pytest.mark.parametrize(
    ("pages", "lacking", "retryable"),
    [
        (site(*PAGES), set(), False),
        (site(*PAGES) | {"/sitemap.xml": (503, {}, "")}, {"sitemaps_read"}, True),
        ({"*": BAD_GATEWAY}, {"conclusive", "answers", "robots_read", "sitemaps_read"}, True),
    ],
)
def test_the_parts_that_were_read(pages, lacking, retryable):
    row = coverage(pages)
    assert {part for part in PARTS if not row[part]} == lacking
    assert (row["reached"], row["retryable"]) == (True, retryable)
