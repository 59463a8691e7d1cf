"""How a site's sitemap indexes lead to its other sitemaps."""

from collections.abc import Iterator
from dataclasses import replace

from audit_spider.checks import examined
from audit_spider.checks.registry import ERROR, GOOGLE, WARNING, Area, Hit
from audit_spider.core.scope import Profile
from audit_spider.site.tree import children
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, f"{GOOGLE}/sitemaps/large-sitemaps", examined.sitemap_content)


@area.check(
    "sitemap.nested-index",
    WARNING,
    title="A sitemap index lists another index",
    why="An index (a list of sitemaps) may list only ordinary sitemaps. Google reports an index "
    "inside an index as an error, and may not read the sitemaps below it.",
    fix="List the inner index's sitemaps in the outer one, or name the inner one in robots.txt.",
)
def nested_index(site: Site) -> Iterator[Hit]:
    """An entry of an index leads to another index. One that leads back up is a loop instead."""
    files = site.tree.files
    indexes = {url for url in files if (inner := files[url].document) and inner.kind == "index"}
    indexes -= {loop.url for host in site.hosts for loop in host.tree.loops}
    for host, found, _ in site.sitemap_documents:
        for url in children(found):
            if url in indexes:
                message = f"this index is listed in the index {found.url}"
                yield Hit(url, message, document=found.url, host=host)


@area.check(
    "sitemap.index-loop",
    ERROR,
    title="A sitemap index leads back to itself",
    why="An entry of the index (the list of your sitemaps) brings crawlers back to that index. The "
    "sitemap that should be there is never served, so its pages are not announced.",
    fix="Remove the redirect or rewrite rule that catches this address, or take the entry out.",
)
def index_loop(site: Site) -> Iterator[Hit]:
    """An entry redirects to an index above it, or serves the same bytes. The inventory then counts
    as incomplete. It is a warning when the index simply lists its own URL, since nothing is lost.
    """
    for host in site.hosts:
        for loop in host.tree.loops:
            message = f"a loop: {loop.listed_in} lists it, and it leads back to {loop.leads_to}"
            hit = Hit(loop.url, message, document=loop.listed_in, host=host.name)
            if not loop.hides_a_file:
                hit = replace(hit, severity=WARNING, fix="Take this entry out of the index.")
            yield hit
