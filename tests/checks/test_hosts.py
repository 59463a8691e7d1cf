"""Each check on finding a host and its sitemap, with no other finding beside it."""

import pytest
from support import requested
from support.memory import MemorySource, findings, fired, visited
from support.sites import FEED_LINK, altered

from audit_spider.checks.judge import judge
from audit_spider.core.model import Candidate
from audit_spider.core.rows import FindingRow
from audit_spider.targets import parse_target
from audit_spider.tools.demo.documents import atom, html, robots, tidy_site
from audit_spider.tools.demo.web import NOT_FOUND

DOCS = "https://docs.a.example"
BARE = {"docs.a.example": {"/": html("Manual"), "/robots.txt": robots()}}
MAPPED = {"docs.a.example": tidy_site("docs.a.example")}
UNDECLARED = {"/robots.txt": robots(rules="Disallow: /private")}
WALL = (403, {"cf-mitigated": "challenge"}, html("Wait"))


def test_sitemap_missing():
    (row,) = findings(altered(UNDECLARED | {"/sitemap.xml": NOT_FOUND}))
    assert (row.check, row.paste) == ("sitemap.missing", "Sitemap: https://a.example/sitemap.xml")


def test_sitemap_undeclared():
    (row,) = findings(altered(UNDECLARED))
    assert (row.check, "guessing" in row.message) == ("sitemap.undeclared", True)


def test_sibling_invisible():
    assert fired(altered({}) | BARE) == {"sibling.invisible", "sitemap.missing"}


def test_sibling_unlinked():
    (row,) = findings(altered({}) | MAPPED)
    assert (row.check, row.severity) == ("sibling.unlinked", "info")
    assert row.paste == f"Sitemap: {DOCS}/sitemap.xml"
    (row,) = findings(altered({}) | MAPPED, siblings=[Candidate("docs.a.example", DOCS, "user")])
    assert (row.check, row.severity) == ("sibling.unlinked", "warning")


@pytest.mark.parametrize(
    "way",
    [
        {"/robots.txt": robots("https://@/sitemap.xml", f"{DOCS}/sitemap.xml")},
        {"/": html("Home", f"{DOCS}/", head=FEED_LINK)},
        {"/post": html("A post", f"{DOCS}/")},
        {"/llms.txt": f"# Site\n\n## Pages\n\n- [Manual]({DOCS}/)\n"},
        {"/sitemap.xml": (503, {}, "")},
    ],
)
def test_a_sibling_that_is_named_or_may_be_is_not_unlinked(way):
    assert "sibling.unlinked" not in fired(altered(way) | MAPPED)


@pytest.mark.parametrize(
    "way",
    [
        {"/feed.xml": atom(f"{DOCS}/")},
        {"/llms.txt": f"# Blog\n\n## Pages\n\n- [Manual]({DOCS}/)\n"},
        {"/": (200, {"Link": f'<{DOCS}/>; rel="service-doc"'}, html("Blog"))},
    ],
)
def test_a_path_may_lead_through_a_sibling(way):
    main = altered({"/llms.txt": "# Site\n\n## Pages\n\n- [Blog](https://blog.a.example/)\n"})
    blog = {"blog.a.example": tidy_site("blog.a.example") | way}
    assert fired(main | blog | BARE) == {"sitemap.missing"}


def test_a_hint_to_connect_early_is_no_path():
    home = (200, {"Link": f"<{DOCS}>; rel=preconnect"}, html("Home", head=FEED_LINK))
    assert "sibling.invisible" in fired(altered({"/": home}) | BARE)


def test_access_walled():
    assert fired(altered({"/print": WALL})) == {"access.walled"}


def test_internal_error():
    visit = visited(MemorySource(altered({})), parse_target("a.example"), requested())
    visit.evidence.error = "KeyError('x')"
    (row,) = judge(visit.artifacts).rows[FindingRow]
    assert (row.check, row.outcome, row.message) == ("internal.error", "unknown", "KeyError('x')")
