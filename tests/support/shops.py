"""Made-up sites of any size, for audits of whole sites."""

from support.memory import run_in_memory
from support.sites import causes

from audit_spider.core.rows import FindingRow
from audit_spider.core.scope import NO_TIME_LIMIT
from audit_spider.tools.demo.documents import html, robots, urlset

A = "https://a.example"
WHOLE = {"whole": True, "max_pages": 100_000, "max_sitemaps": 50_000, "max_seconds": NO_TIME_LIMIT}
"""The settings that a gate gets by default."""

GONE = (404, {}, "<title>Not found</title>")


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def alternate(language, url):
    return f'<link rel="alternate" hreflang="{language}" href="{url}">'


def product(n, *links, head=""):
    return html(f"Product {n}", "/", *links, head=head)


def shop(size, host="a.example", listed=True):
    """A healthy site: a home page, its aisles, and twenty products in each."""
    products = [f"/products/{n}" for n in range(size)]
    aisles = {f"/aisles/{n // 20}": products[n : n + 20] for n in range(0, size, 20)}
    site = {path: product(n) for n, path in enumerate(products)}
    site |= {path: html(f"Aisle {path}", "/", *inside) for path, inside in aisles.items()}
    site["/"] = html(f"Home of {host}", *aisles)
    if listed:
        site["/sitemap.xml"] = urlset(*(f"https://{host}{path}" for path in site))
        site["/robots.txt"] = robots(f"https://{host}/sitemap.xml")
    return site


def whole(site, others=None, **settings):
    """The Results of a whole audit of a.example, in memory."""
    return run_in_memory({"a.example": site} | (others or {}), "a.example", **WHOLE | settings)


def roots(results, severity="warning"):
    """The check and subject of each failing finding that no other explains."""
    rows = [FindingRow(**row) for row in results.findings]
    return {(row.check, row.subject) for row in rows if causes([row], severity)}
