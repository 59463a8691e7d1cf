"""Faults that are a warning on one page, and a disaster on nearly all."""

from collections import Counter
from collections.abc import Iterator

from audit_spider.checks import causes, examined
from audit_spider.checks.listed import NEARLY_ALL
from audit_spider.checks.registry import ERROR, GOOGLE, Area, Hit
from audit_spider.core import urls
from audit_spider.core.scope import Profile
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.view import Site

area = Area(Profile.FULL, f"{GOOGLE}/canonicalization-troubleshooting", examined.home)

_ENOUGH_PAGES = 5


@area.check(
    "site.pages-lost",
    ERROR,
    title="Nearly all of the site's pages are lost to search engines",
    why="The pages are broken, or do not answer as themselves: they lead to one other page, name "
    "it as their own address, or are error pages. Search engines drop them as if they were gone.",
    fix="Look for one change that reaches every page, such as a redirect rule, the canonical link "
    "in a shared template, or code that an intruder added.",
    caused_by=[causes.SITE_DOWN],
)
def pages_lost(site: Site) -> Iterator[Hit]:
    """Of five or more pages of the sitemap, nine in ten are lost in the same way. Or of five or
    more that the site links to, nine in ten are broken. A temporary redirect to a login or a
    consent page does not count."""
    yield from _lost_alike(site)
    yield from _dead_links(site)


def _lost_alike(site: Site) -> Iterator[Hit]:
    listed = site.inventory.numbers_in("sitemap")
    pages = [number for number in site.pages.numbers if number in listed]
    ways: Counter[str | None] = Counter()
    for _, found in _inner(site, pages):
        ways[_how_lost(site, found)] += 1
        if _are_too_many(ways[None], pages):
            return
    if ways.total() >= _ENOUGH_PAGES:
        [(how, count)] = ways.most_common(1)
        if how and count >= NEARLY_ALL * ways.total():
            share = f"{count:,} of the {ways.total():,} listed inner pages that were examined"
            yield Hit(site.domain, f"{share} {how}")


def _dead_links(site: Site) -> Iterator[Hit]:
    """Find a site whose links lead nowhere, unless the checks of its sitemap say so already."""
    listed = site.inventory.numbers_in("sitemap")
    pages = [number for number in site.pages.numbers if site.graph.inlinks[number]]
    sound, dead, is_told = 0, 0, True
    for number, found in _inner(site, pages):
        if not (found.broken or site.inventory.soft_404(found)):
            sound += 1
            if _are_too_many(sound, pages):
                return
        elif site.is_linked_by_a_real_page(number):
            dead += 1
            is_told = is_told and number in listed
    linked = sound + dead
    if dead >= max(_ENOUGH_PAGES, NEARLY_ALL * linked) and not is_told:
        message = f"{dead:,} of the {linked:,} inner pages that its links lead to are broken"
        fix = "Look for one change that reaches every link, such as a base path or a rewrite rule."
        yield Hit(site.domain, message, fix=fix)


def _inner(site: Site, numbers: list[int]) -> Iterator[tuple[int, Artifact[Page]]]:
    home = urls.page_key(site.target.front_page)
    for number in numbers:
        if urls.page_key((found := site.all_pages.at(number)).fetch.url) != home:
            yield number, found


def _are_too_many(sound: int, pages: list[int]) -> bool:
    """Whether so many sound pages rule the loss out, so that the rest need not be loaded."""
    return len(pages) - sound < NEARLY_ALL * len(pages)


def _how_lost(site: Site, found: Artifact[Page]) -> str | None:
    page = found.document
    if not page:
        return None
    if found.moved:
        may_be_a_gate = found.fetch.detour and (page.asks_password or site.is_family(found.host))
        return None if may_be_a_gate else f"redirect to {found.url}"
    if site.inventory.soft_404(found):
        shown = "an empty page" if page.is_blank else "a page that stands for a missing one"
        return f"answer 200 with {shown}"
    if not page.canonical:
        return None
    if urls.page_key(page.canonical) == urls.page_key(site.target.front_page):
        return "name the home page as their canonical address"
    if "/undefined/" in page.canonical and "/undefined/" not in found.url:
        return 'have "undefined" in their canonical address, where the base URL should be'
    return None
