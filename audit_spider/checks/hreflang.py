"""The links between the language versions of a page, in its HTML, its headers or the sitemap."""

from collections.abc import Iterator

from audit_spider.checks import causes, examined
from audit_spider.checks.registry import WARNING, Area, Hit
from audit_spider.core import urls
from audit_spider.core.scope import Profile
from audit_spider.formats.languages import hreflang_fault
from audit_spider.formats.page import Alternate
from audit_spider.site.view import Site

_LOCALISED = "https://developers.google.com/search/docs/specialty/international/localized-versions"
area = Area(Profile.FULL, f"{_LOCALISED}#all-method-guidelines", examined.page(None))


@area.check(
    "agreement.hreflang-no-return",
    WARNING,
    title="A page's other language version does not link back",
    why="hreflang links tell search engines which page to show in which language. They ignore a "
    "pair unless both pages name each other, so visitors may get the wrong language.",
    fix="List every language version on each of them.",
    covers=examined.hreflang,
)
def hreflang_no_return(site: Site) -> Iterator[Hit]:
    """Both pages must be in the sample. A page whose canonical is elsewhere is not judged."""
    inventory = site.inventory
    for key in site.pages if site.target.sitemaps_settled else ():
        others = (other for other in inventory.binding_alternates(key) or () if other != key)
        silent = []
        for other in others:
            back = inventory.binding_alternates(other)
            if back is not None and urls.page_key(key) not in map(urls.page_key, back):
                silent.append(other)
        if silent:
            yield Hit(inventory.sample[key].url, f"no link back from {', '.join(silent[:5])}")


@area.check(
    "agreement.hreflang-broken",
    WARNING,
    title="A page names a language version that is broken",
    why="Search engines are told to show this address to readers of another language, but there is "
    "no page there.",
    fix="Restore that version, or remove the hreflang link to it.",
    caused_by=causes.OUT_OF_REACH,
)
def hreflang_broken(site: Site) -> Iterator[Hit]:
    """An alternate of a sampled page is gone, is a soft 404, or gave a server error twice. One that
    the sitemap lists as a page too is reported by the checks of the sitemap."""
    inventory = site.inventory
    for key in filter(inventory.is_own, site.pages):
        for other in inventory.alternates(key):
            found = site.pages.get(other)
            if not found or inventory.sitemap_lists(other):
                continue
            if why := found.why if found.broken else inventory.soft_404(found):
                page = inventory.sample[key].url
                yield Hit(found.fetch.url, f"{why}; it is an alternate of {page}")


@area.check(
    "agreement.hreflang-invalid",
    WARNING,
    title="A page has an hreflang link that search engines cannot use",
    why="They ignore a language or region code that they do not know, and a code that is given to "
    "two different pages. Visitors may then get the wrong language.",
    fix="Give each version one code: a language (ISO 639-1), and perhaps a region (ISO 3166-1), "
    "as in en-GB.",
    citation=f"{_LOCALISED}#language-codes",
)
def hreflang_invalid(site: Site) -> Iterator[Hit]:
    """This is for the page's head and Link header. A sitemap's are in sitemap.invalid-value."""
    for found in site.pages.values():
        if found.document and site.inventory.is_inside(found.url):
            faults = dict.fromkeys(_faults(found.document.alternates))
            if faults:
                yield Hit(found.url, "; ".join(list(faults)[:3]))


def _faults(alternates: list[Alternate]) -> Iterator[str]:
    pages: dict[str, str] = {}
    for language, url in alternates:
        if fault := hreflang_fault(language):
            yield fault
        elif pages.setdefault(language.lower(), urls.page_key(url)) != urls.page_key(url):
            yield f'hreflang "{language}" is given to two different pages'
