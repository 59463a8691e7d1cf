"""Whether robots.txt, sitemaps, feeds, llms.txt and the pages tell one story."""

from collections.abc import Callable, Iterator
from functools import partial

from audit_spider import urls
from audit_spider.checks import coverage
from audit_spider.checks.registry import (
    ERROR,
    GOOGLE_META,
    GOOGLE_SITEMAPS,
    INFO,
    LLMS_TXT,
    RFC_9309,
    WARNING,
    Area,
    Hit,
)
from audit_spider.formats.page import Page
from audit_spider.model import Profile, Reason, Severity
from audit_spider.site.artifacts import Artifact
from audit_spider.site.inventory import Inventory, loosely
from audit_spider.site.view import Site

area = Area(Profile.FULL, GOOGLE_SITEMAPS, coverage.page(None))
_MAX_RULES_TRIED = 100_000_000
Flaw = Callable[[Site, Artifact[Page]], str | None]
"""Says what is wrong with a page that was fetched, if anything."""


def refusal_text(site: Site, refused: dict[str, str]) -> tuple[str, Severity | None]:
    """Keeping out only the agents that the file does not name is an allow-list, so it is info."""
    message = (
        f"robots.txt disallows it for {' and '.join(refused)} ({next(iter(refused.values()))})"
    )
    return message, INFO if list(refused) == ["*"] and len(site.config.agents) > 1 else None


def _disallowed(source: str, site: Site) -> Iterator[Hit]:
    inventory = Inventory.of(site)
    listed, allowance = inventory.listed(source), inventory.rules_tried + _MAX_RULES_TRIED
    for number, (url, document, entry) in enumerate(listed):
        if inventory.rules_tried > allowance:
            message = f"robots.txt has so many wildcards that only {number:,} URLs were checked"
            yield Hit(
                site.domain, f"{message}; {1 + sum(1 for _ in listed):,} were not", unknown=True
            )
        elif refused := inventory.refusals(url):
            message, severity = refusal_text(site, refused)
            yield Hit(
                url, message, None, document, entry.line if entry else None, severity=severity
            )


def _broken(source: str, site: Site) -> Iterator[Hit]:
    for key, listing in Inventory.of(site).sample.items():
        found = site.pages[key]
        not_asked = found.reason in (Reason.DISALLOWED, Reason.BUDGET, Reason.NOT_PREVIEWED)
        if source in listing.documents and not found.document and not not_asked:
            where = f" at {found.url}" if found.fetch.redirected else ""
            document = listing.documents[source]
            yield Hit(listing.url, found.why + where, None, document, unknown=not found.broken)


def _listed_with(flaw: Flaw, source: str, site: Site) -> Iterator[Hit]:
    for key, listing in Inventory.of(site).sample.items():
        if source in listing.documents and (message := flaw(site, site.pages[key])):
            yield Hit(listing.url, message, document=listing.documents[source])


def _moved(found: Artifact[Page]) -> bool:
    return urls.comparable(found.url) != urls.comparable(found.fetch.url)


def _noindex(site: Site, found: Artifact[Page]) -> str | None:
    said = found.document and not _moved(found) and found.document.noindex_for(site.config.agents)
    return f"the page says {said}" if said else None


def _destination_noindex(site: Site, found: Artifact[Page]) -> str | None:
    """A feed may link through a redirect, so it is the page at the end that counts."""
    page = found.document if Inventory.of(site).is_own(found.url) else None
    said = page and page.html and page.noindex_for(site.config.agents)
    return f"the page says {said}" if said else None


def _redirect(site: Site, found: Artifact[Page]) -> str | None:
    if _moved(found) and not found.broken and not (found.reason or "").startswith("wall_"):
        return f"it redirects to {found.url}"
    onward = found.document and found.document.refreshes_to
    moves = onward and urls.comparable(onward) != urls.comparable(found.url)
    return f"it redirects to {onward} with a meta refresh" if moves else None


def _not_canonical(site: Site, found: Artifact[Page]) -> str | None:
    page = found.document
    if not page or not page.canonical or _redirect(site, found):
        return None
    differs = urls.comparable(page.canonical) != urls.comparable(found.url)
    return f"its canonical is {page.canonical}" if differs else None


def _html_not_canonical(site: Site, found: Artifact[Page]) -> str | None:
    """A Markdown twin rightly names its HTML page as canonical."""
    return _not_canonical(site, found) if found.document and found.document.html else None


def _soft_404(site: Site, found: Artifact[Page]) -> str | None:
    same = Inventory.of(site).is_soft_404(found)
    return "it answers 200 with the site's page for a missing URL" if same else None


_NAMES = {"sitemap": "The sitemap", "feed": "A feed", "llms": "llms.txt"}
_Kind = tuple[Callable[[str, Site], Iterator[Hit]], str, str, str]
_KINDS: dict[str, _Kind] = {
    "disallowed": (
        _disallowed,
        "that robots.txt disallows.\nEvery listed URL is checked, not only the sample.",
        "Allow the URL in robots.txt, or stop listing it.",
        RFC_9309,
    ),
    "broken": (
        _broken,
        "that is broken.\nIt is gone, or gave a server error twice. A time-out, a wall, or a "
        "401, 403, 429 or 503 is unknown.",
        "Restore the page, or stop listing it.",
        GOOGLE_SITEMAPS,
    ),
    "noindex": (
        partial(_listed_with, _noindex),
        "that says noindex.\nThe list invites crawlers to a page that turns them away.",
        "Remove the noindex, or stop listing the page.",
        GOOGLE_META,
    ),
    "redirect": (
        partial(_listed_with, _redirect),
        "that redirects.\nA sitemap should hold final URLs.",
        "List the URL that it redirects to.",
        GOOGLE_SITEMAPS,
    ),
    "not-canonical": (
        partial(_listed_with, _not_canonical),
        "whose canonical points elsewhere.\nThe two disagree on which URL stands for the page.",
        "List the canonical URL, or correct the canonical.",
        GOOGLE_SITEMAPS,
    ),
    "soft-404": (
        partial(_listed_with, _soft_404),
        "that is a soft 404.\nIt answers 200, but with the site's page for a missing URL.",
        "Restore the page, or answer 404 and stop listing it.",
        GOOGLE_SITEMAPS,
    ),
}
_OUTSIDE_SITEMAPS = {"noindex": _destination_noindex, "not-canonical": _html_not_canonical}
_SEVERITIES = {
    "sitemap": dict.fromkeys(("disallowed", "broken", "noindex"), ERROR)
    | dict.fromkeys(("redirect", "not-canonical", "soft-404"), WARNING),
    "feed": dict.fromkeys(("disallowed", "broken", "noindex", "soft-404"), WARNING)
    | {"not-canonical": INFO},
    "llms": dict.fromkeys(("disallowed", "broken", "noindex", "soft-404"), WARNING)
    | {"not-canonical": INFO},
}
for _source, _severities in _SEVERITIES.items():
    for _kind, _severity in _severities.items():
        _find, _doc, _fix, _citation = _KINDS[_kind]
        if _kind in _OUTSIDE_SITEMAPS and _source != "sitemap":
            _find = partial(_listed_with, _OUTSIDE_SITEMAPS[_kind])
        area.check(
            f"agreement.{_source}-{_kind}",
            _severity,
            fix=_fix,
            doc=f"{_NAMES[_source]} lists a page {_doc}",
            citation=LLMS_TXT if _source == "llms" else _citation,
            covers=(coverage.listed_url if _kind == "disallowed" else coverage.page)(_source),
        )(partial(_find, _source))


def _indexable(site: Site, found: Artifact[Page]) -> bool:
    page, inventory = found.document, Inventory.of(site)
    if not page or not page.html or not page.complete or not inventory.is_own(found.url):
        return False
    if page.noindex_for(site.config.agents) or page.refreshes_to or inventory.is_soft_404(found):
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
    inventory = Inventory.of(site)
    feeds = {url: feed for url, feed, _ in inventory.listed("feed")}
    for url in inventory.not_in_sitemap(list(feeds)) if site.target.tree.whole else ():
        found = site.pages.get(urls.comparable(url))
        explained = found and (
            found.broken or (found.document and (_moved(found) or not _indexable(site, found)))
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
    inventory = Inventory.of(site)
    if site.target.tree.whole:
        listed = {k for k, listing in inventory.sample.items() if "sitemap" in listing.documents}
        reached = {loosely(site.pages[key].url) for key in listed}
        pages = (found for found in site.pages.values() if loosely(found.url) not in reached)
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
    only with --owner.
    """
    for found in site.pages.values():
        refused = Inventory.of(site).refusals(found.url) if found.document else None
        if found.document and refused and (said := found.document.noindex_for(tuple(refused))):
            message, severity = refusal_text(site, refused)
            yield Hit(found.url, f"the page says {said}, but {message}", severity=severity)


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
    inventory = Inventory.of(site)
    for key in site.pages if site.target.sitemaps_settled else ():
        theirs = {other: inventory.alternates(other) for other in inventory.alternates(key) or ()}
        silent = [
            other
            for other, back in theirs.items()
            if back is not None and other != key and loosely(key) not in map(loosely, back)
        ]
        if silent:
            yield Hit(inventory.sample[key].url, f"no link back from {', '.join(silent[:5])}")
