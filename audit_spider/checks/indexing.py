"""What the pages themselves say about being indexed, against what the site's files say."""

import re
from collections.abc import Iterator

from audit_spider.checks import coverage
from audit_spider.checks.agreement import refusal_text
from audit_spider.checks.registry import (
    ERROR,
    GOOGLE_META,
    GOOGLE_SITEMAPS,
    INFO,
    WARNING,
    Area,
    Hit,
)
from audit_spider.core import urls
from audit_spider.core.model import Profile
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.view import Site

area = Area(Profile.FULL, GOOGLE_SITEMAPS, coverage.page(None))
_UTILITY = re.compile(r"/(?:search|log-?in|sign-?in|register|account|user|cart|checkout|admin)\b")


def _indexable(site: Site, found: Artifact[Page]) -> bool:
    page, inventory = found.document, site.inventory
    if not page or not page.html or not page.complete or not inventory.is_own(found.url):
        return False
    if page.noindex_for(site.config.agents) or page.refreshes_to or inventory.soft_404(found):
        return False
    own = all(urls.comparable(url) == urls.comparable(found.url) for url in page.canonicals)
    return own and inventory.refusals(found.url) == {}


@area.check(
    "agreement.feed-not-in-sitemap",
    WARNING,
    fix="Build the feed and the sitemap from the same list of pages.",
    covers=coverage.feed_and_sitemap,
)
def feed_not_in_sitemap(site: Site) -> Iterator[Hit]:
    """A feed lists a page that the sitemap lacks.

    The sitemap may be built less often than the feed. It is said only when every sitemap was read
    whole, and not of a page that turned out to be broken, moved or not meant for the index.
    """
    inventory = site.inventory
    feeds = {url: feed for url, feed, _ in inventory.listed("feed")}
    for url in inventory.not_in_sitemap(list(feeds)) if site.target.tree.whole else ():
        found = site.pages.get(urls.comparable(url))
        explained = found and (
            found.broken or (found.document and (found.moved or not _indexable(site, found)))
        )
        if not explained and not inventory.refusals(url):
            yield Hit(url, f"it is in {feeds[url]}, but in no sitemap", document=feeds[url])


@area.check(
    "agreement.unlisted-indexable",
    INFO,
    fix="Add the page to the sitemap, or mark it noindex.",
    covers=coverage.unlisted_page,
)
def unlisted_indexable(site: Site) -> Iterator[Hit]:
    """An indexable page is not in the sitemap.

    It is reachable, allowed, and has no canonical pointing elsewhere. It is said only when every
    sitemap was read whole.
    """
    inventory = site.inventory
    if site.target.tree.whole:
        listed = {k for k, listing in inventory.sample.items() if "sitemap" in listing.documents}
        reached = {urls.page_key(site.pages[key].url) for key in listed}
        pages = (found for found in site.pages.values() if urls.page_key(found.url) not in reached)
        for url in inventory.not_in_sitemap([f.url for f in pages if _indexable(site, f)]):
            yield Hit(url, "it answers 200 and may be indexed, but no sitemap lists it")


@area.check(
    "agreement.noindex-unreachable",
    WARNING,
    fix="Allow the page in robots.txt, so that crawlers can see its noindex.",
    citation=GOOGLE_META,
)
def noindex_unreachable(site: Site) -> Iterator[Hit]:
    """A noindex that crawlers never see.

    robots.txt forbids the page, so its bare URL can still be listed in results. We see such a page
    only with --owner. It is info for search, login and cart pages, which are best left uncrawled.
    """
    for found in site.pages.values():
        refused = site.inventory.refusals(found.url) if found.document else None
        if found.document and refused and (said := found.document.noindex_for(tuple(refused))):
            message, severity = refusal_text(site, refused)
            message = f"the page says {said}, but {message}"
            if found.document.asks_password or _UTILITY.search(urls.split(found.url).path):
                yield Hit(
                    found.url, message, fix="None, unless it shows in results.", severity=INFO
                )
            else:
                yield Hit(found.url, message, severity=severity)


@area.check(
    "agreement.hreflang-no-return",
    WARNING,
    fix="List every language version, on each of them.",
    citation="https://developers.google.com/search/docs/specialty/international/localized-versions",
    covers=coverage.hreflang,
)
def hreflang_no_return(site: Site) -> Iterator[Hit]:
    """An hreflang alternate does not link back.

    Search engines ignore a pair unless both pages name each other. Both must be in the sample.
    """
    inventory = site.inventory
    for key in site.pages if site.target.sitemaps_settled else ():
        theirs = {
            other: inventory.binding_alternates(other)
            for other in inventory.binding_alternates(key) or ()
        }
        silent = [
            other
            for other, back in theirs.items()
            if back is not None
            and other != key
            and urls.page_key(key) not in map(urls.page_key, back)
        ]
        if silent:
            yield Hit(inventory.sample[key].url, f"no link back from {', '.join(silent[:5])}")


def _unread(found: Artifact[Page]) -> bool:
    if found.document:
        return not found.document.complete
    return not (found.broken or found.disallowed or found.out_of_scope)


@area.check(
    "agreement.home-noindex",
    WARNING,
    fix="If the site is meant to be found, remove the noindex. In WordPress it is under "
    "Settings > Reading.",
    citation=GOOGLE_META,
    covers=coverage.home,
)
def home_noindex(site: Site) -> Iterator[Hit]:
    """The home page says noindex.

    This is often a staging setting that went live, on every page. With --owner it is an error, and
    when some other page may be indexed, or could not be read, it is only info. A home page that
    the sitemap lists is reported as agreement.sitemap-noindex instead.
    """
    home = site.target.home
    page = home.document if home and not site.target.moved_to else None
    if not home or not page or page.asks_password or page.refreshes_to or home.fetch.detour:
        return
    said = page.noindex_for(site.config.agents)
    listing = site.inventory.sample.get(urls.comparable(home.url))
    if said and not (listing and "sitemap" in listing.documents):
        if any(_indexable(site, found) for found in site.pages.values()):
            yield Hit(home.url, f"it says {said}; other pages do not", severity=INFO)
        elif not site.target.sitemaps_settled or any(map(_unread, site.pages.values())):
            yield Hit(home.url, f"it says {said}; not all else could be read", severity=INFO)
        else:
            yield Hit(home.url, f"it says {said}", severity=ERROR if site.config.owner else None)
