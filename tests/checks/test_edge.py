import pytest
from support.caches import HIT, MANAGED, MISS, edge
from support.memory import findings, fired
from support.sites import altered

from audit_spider.tools.demo.documents import robots, urlset

A = "https://a.example"
RULES = robots(f"{A}/sitemap.xml", rules="Disallow: /private")
OLD, NEW = urlset(f"{A}/"), urlset(f"{A}/", f"{A}/post")
DYNAMIC = {"CF-Cache-Status": "DYNAMIC"}
ORIGIN = ("a.example=192.0.2.1",)


def stale_sitemap(plain, query):
    site = altered({"/sitemap.xml": edge((200, plain, OLD), (200, query, NEW))})
    (row,) = findings(site, profile="discovery")
    assert row.check == "edge.stale"
    return row


def test_stale():
    row = stale_sitemap(HIT, MISS)
    assert row.severity == "error"
    assert row.fix.startswith("Check that your server's copy is the right one")
    assert row.fix.endswith(f"Custom Purge and enter {A}/sitemap.xml")


def test_stale_behind_a_cdn_that_passes_the_request_on():
    row = stale_sitemap(DYNAMIC | {"X-Varnish": "5 3"}, DYNAMIC | {"X-Varnish": "7"})
    assert "held by Varnish; Cloudflare only passes it on" in row.message
    assert row.paste == "varnishadm ban req.url == /sitemap.xml"


@pytest.mark.parametrize(
    ("headers", "severity"),
    [
        ({"X-Cache-Status": "HIT", "Cache-Control": "max-age=60"}, "info"),
        ({"Age": "20", "Cache-Control": "max-age=60"}, "info"),
        ({"X-Cache-Status": "HIT", "Cache-Control": "max-age=86400"}, "error"),
        ({"X-Cache-Status": "STALE", "Cache-Control": "max-age=60"}, "error"),
        ({"X-Cache-Status": "HIT", "Age": "900", "Cache-Control": "max-age=60"}, "error"),
        ({"Cache-Control": "max-age=60"}, "error"),
    ],
)
def test_a_list_within_a_short_lifetime_is_only_info(headers, severity):
    assert stale_sitemap(headers, {"X-Cache-Status": "MISS"}).severity == severity


def test_rewritten():
    assert fired(altered({"/robots.txt": MANAGED + RULES})) == {"edge.rewritten"}


def test_overrides_rules():
    owners = RULES + "User-agent: *\nDisallow: /\n"
    assert fired(altered({"/robots.txt": MANAGED + owners}), profile="discovery") == {
        "edge.overrides-rules",
        "edge.rewritten",
    }


@pytest.mark.parametrize("headers", [{}, HIT, MISS, DYNAMIC])
def test_lost_lines(headers):
    managed = 200, headers, MANAGED
    site = altered({"/robots.txt": edge(managed, managed, RULES)})
    rows = {row.check: row for row in findings(site, profile="discovery", origin=ORIGIN)}
    assert set(rows) == {"edge.lost-lines", "edge.rewritten", "sitemap.undeclared"}
    assert "Disallow: /private" in rows["edge.lost-lines"].message
    assert f"Sitemap: {A}/sitemap.xml" in rows["edge.lost-lines"].message


@pytest.mark.parametrize(
    ("served", "at_origin"),
    [(MANAGED + RULES, RULES), (RULES, RULES.replace(A, "https://inner.a.example"))],
    ids=["lines are added", "the origin's name is replaced"],
)
def test_an_edge_may_rewrite_without_losing_a_line(served, at_origin):
    site = altered({"/robots.txt": edge((200, MISS, served), (200, MISS, served), at_origin)})
    assert fired(site, profile="discovery", origin=ORIGIN) == {"edge.rewritten"}
