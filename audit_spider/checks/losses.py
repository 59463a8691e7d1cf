"""Faults that are a warning on one page, and a disaster on nearly all."""

from collections import Counter
from collections.abc import Iterator

from audit_spider.checks import examined
from audit_spider.checks.registry import ERROR, GOOGLE, Area, Hit
from audit_spider.core import urls
from audit_spider.core.scope import Profile
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.placements import listed_pages
from audit_spider.site.view import Site

area = Area(Profile.FULL, f"{GOOGLE}/canonicalization-troubleshooting", examined.home)

_ENOUGH_PAGES = 5
_NEARLY_ALL = 0.9


@area.check(
    "site.pages-lost",
    ERROR,
    title="Nearly all of the site's pages are lost to search engines",
    why="The pages are broken, or do not answer as themselves: they lead to one other page, name "
    "it as their own address, or are error pages. Search engines drop them as if they were gone.",
    fix="Look for one change that reaches every page, such as a redirect rule, the canonical link "
    "in a shared template, or code that an intruder added.",
)
def pages_lost(site: Site) -> Iterator[Hit]:
    """Of five or more pages of the sitemap, nine in ten are lost in the same way. Or of five or
    more that the site links to, nine in ten are broken. A temporary redirect to a login or a
    consent page does not count. Of a large site, the first thousand pages decide."""
    home = urls.page_key(site.target.front_page)
    inner = [found for found in listed_pages(site) if urls.page_key(found.fetch.url) != home]
    if len(inner) >= _ENOUGH_PAGES:
        [(how, count)] = Counter(_how_lost(site, found) for found in inner).most_common(1)
        if how and count >= _NEARLY_ALL * len(inner):
            share = f"{count:,} of the {len(inner):,} listed inner pages that were examined"
            yield Hit(site.domain, f"{share} {how}")
    yield from _dead_links(site, home)


def _dead_links(site: Site, home: str) -> Iterator[Hit]:
    """Find a site whose links lead nowhere, unless the checks of its sitemap say so already."""
    log, listed = site.all_pages.log, site.inventory.numbers_in("sitemap")
    linked, dead, is_told = 0, 0, True
    for found in site.pages.first:
        number = log.numbers[urls.comparable(found.fetch.url)]
        if site.graph.inlinks[number] and urls.page_key(found.fetch.url) != home:
            linked += 1
            if found.broken or site.inventory.soft_404(found):
                dead += 1
                is_told = is_told and number in listed
    if dead >= max(_ENOUGH_PAGES, _NEARLY_ALL * linked) and not is_told:
        message = f"{dead:,} of the {linked:,} inner pages that its links lead to are broken"
        fix = "Look for one change that reaches every link, such as a base path or a rewrite rule."
        yield Hit(site.domain, message, fix=fix)


def _how_lost(site: Site, found: Artifact[Page]) -> str | None:
    page = found.document
    if not page:
        return None
    if found.moved:
        may_be_a_gate = found.fetch.detour and (page.asks_password or site.is_family(found.host))
        return None if may_be_a_gate else f"redirect to {found.url}"
    if site.inventory.soft_404(found):
        return "answer 200 with a page that stands for a missing one"
    if not page.canonical:
        return None
    if urls.page_key(page.canonical) == urls.page_key(site.target.front_page):
        return "name the home page as their canonical address"
    if "/undefined/" in page.canonical and "/undefined/" not in found.url:
        return 'have "undefined" in their canonical address, where the base URL should be'
    return None
