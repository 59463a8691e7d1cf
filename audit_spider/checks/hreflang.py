"""The links between the language versions of a page, in its HTML, its headers or the sitemap."""

from collections.abc import Iterator

from audit_spider.checks import causes, examined
from audit_spider.checks.causes import Template
from audit_spider.checks.listed import is_indexable
from audit_spider.checks.registry import ANY_PAGE, WARNING, Area, Hit
from audit_spider.core import urls
from audit_spider.core.scope import Profile
from audit_spider.formats.languages import hreflang_fault
from audit_spider.formats.page import Alternate, Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.inventory import Listing
from audit_spider.site.unlisted import PAGE_NUMBER, spellings
from audit_spider.site.view import Site

_LOCALISED = "https://developers.google.com/search/docs/specialty/international/localized-versions"
area = Area(Profile.FULL, f"{_LOCALISED}#all-method-guidelines", examined.page(None))


@area.check(
    "agreement.hreflang-no-return",
    WARNING,
    title="A page's other language version does not link back",
    why="hreflang links tell search engines which page to show in which language. They ignore a "
    "pair unless both pages name each other, so visitors may get the wrong language.",
    fix="If the pages are public versions of each other, make each name the other. If not, remove "
    "the hreflang link.",
    covers=examined.hreflang,
    pages=ANY_PAGE,
)
def hreflang_no_return(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """Both pages must have been read. A page whose canonical is elsewhere is not judged."""
    inventory, key = site.inventory, listing.key
    if not _has_alternates(listing, found) or not site.target.sitemaps_settled:
        return
    silent = []
    for other in inventory.binding_alternates(key) or ():
        back = site.site_of(urls.host_of(other)).inventory.binding_alternates(other)
        if (
            back is not None
            and key not in back
            and urls.page_key(key) not in map(urls.page_key, back)
        ):
            silent += [other] if other != key else []
    if silent:
        message = f"no link back from {', '.join(silent[:5])}"
        yield Hit(listing.url, message, template=Template("", listing.url))


@area.check(
    "agreement.hreflang-broken",
    WARNING,
    title="A page names a language version that is broken",
    why="Search engines are told to show this address to readers of another language, but there is "
    "no page there.",
    fix="Restore that version, or remove the hreflang link to it.",
    caused_by=causes.OUT_OF_REACH,
    pages=ANY_PAGE,
)
def hreflang_broken(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """An alternate is gone, is a soft 404, or gave a server error twice. One that the sitemap lists
    as a page too is reported by the checks of the sitemap."""
    inventory = site.inventory
    if not _has_alternates(listing, found) or not inventory.is_own(listing.key):
        return
    for other in inventory.alternates(listing.key, found.document):
        there = site.pages.get(other)
        if not there or site.site_of(there.host).inventory.sitemap_lists(other):
            continue
        if why := there.why if there.broken else inventory.soft_404(there):
            message = f"{why}; it is an alternate of {listing.url}"
            yield Hit(there.fetch.url, message, template=Template(why, listing.url))


@area.check(
    "agreement.hreflang-invalid",
    WARNING,
    title="A page has an hreflang link that search engines cannot use",
    why="They ignore a language or region code that they do not know, and a code that is given to "
    "two different pages. Visitors may then get the wrong language.",
    fix="Give each version one code: a language (ISO 639-1), and perhaps a region (ISO 3166-1), "
    "as in en-GB.",
    citation=f"{_LOCALISED}#language-codes",
    pages=ANY_PAGE,
)
def hreflang_invalid(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """This is for the page's head and Link header. A sitemap's are in sitemap.invalid-value."""
    faults = dict.fromkeys(_faults(found.document.alternates if found.document else []))
    if faults and site.inventory.is_inside(found.url):
        message = "; ".join(list(faults)[:3])
        yield Hit(found.url, message, template=Template(message, found.url))


def _faults(alternates: list[Alternate]) -> Iterator[str]:
    pages: dict[str, str] = {}
    for language, url in alternates:
        if fault := hreflang_fault(language):
            yield fault
        elif pages.setdefault(language.lower(), urls.page_key(url)) != urls.page_key(url):
            yield f'hreflang "{language}" is given to two different pages'


@area.check(
    "agreement.hreflang-unfit",
    WARNING,
    title="A page's set of language versions is one that search engines may ignore",
    why="Each version must be named by the address at which it can be indexed, and each page must "
    "be among its own versions. Otherwise visitors may get the wrong language.",
    fix="Name every version by its final, canonical address, and the page itself among them. "
    "Leave out a version that is not meant to be indexed.",
    covers=examined.hreflang,
    pages=ANY_PAGE,
)
def hreflang_unfit(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """An alternate redirects, says noindex or has another canonical, or the page does not name
    itself. An x-default may redirect, to send each visitor on to their language. A page that says
    noindex, has another canonical or is a later page of an archive is not judged."""
    page, inventory = found.document, site.inventory
    if not page or not _has_alternates(listing, found) or not inventory.is_inside(found.url):
        return
    is_variant = PAGE_NUMBER.search(found.url) or ("?" in found.url and not page.canonicals)
    others = inventory.binding_alternates(listing.key)
    if not others or is_variant or not is_indexable(site, found):
        return
    faults = dict(_unfit(site, page, others))
    if not faults and site.target.sitemaps_settled and not _names_itself(listing.key, others):
        faults["itself"] = "it is not among its own language versions"
    if faults:
        template, hosts = Template(min(faults), found.url), urls.hosts_of(*others)
        yield Hit(listing.url, "; ".join(faults.values()), template=template, mentions=hosts)


def _has_alternates(listing: Listing, found: Artifact[Page]) -> bool:
    return bool(listing.alternates or (found.document and found.document.alternates))


def _names_itself(key: str, others: list[str]) -> bool:
    """Whether a page is among its alternates. A wrong scheme or `www.` is for other checks."""
    host, paths = urls.split(key).host, {urls.split(url).target for url in spellings(key)}
    parsed = filter(None, map(urls.parse, others))
    return any(urls.same_site(url.host, host) and url.target in paths for url in parsed)


def _unfit(site: Site, page: Page, others: list[str]) -> Iterator[tuple[str, str]]:
    """The kind and the words of each fault of an alternate."""
    languages = {
        urls.comparable(url) for code, url in page.alternates if code.lower() != "x-default"
    }
    for other in others:
        there = site.pages.get(other)
        if not there or not (version := there.document) or version.asks_password:
            continue
        is_default = other not in languages and (page.alternates or urls.split(other).target == "/")
        if is_default or site.inventory.soft_404(there):
            continue
        if onward := there.url if there.moved else version.refreshes_to:
            yield "redirect", f"its alternate {other} redirects to {onward}"
        elif site.site_of(there.host).inventory.sitemap_lists(other):
            continue  # the checks of the sitemap report the rest
        elif said := version.noindex_for(site.scope.agents):
            yield "noindex", f"its alternate {other} says {said}"
        elif version.canonical and urls.comparable(version.canonical) not in spellings(other):
            yield "canonical", f"its alternate {other} has the canonical {version.canonical}"
