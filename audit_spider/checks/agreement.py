"""Whether the pages that a sitemap, a feed or llms.txt lists are fit to be listed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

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
from audit_spider.core import urls
from audit_spider.core.model import Profile, Severity
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.view import Site

area = Area(Profile.FULL, GOOGLE_SITEMAPS, coverage.page(None))
_MAX_RULES_TRIED = 100_000_000


class _Advice(NamedTuple):
    """A flaw that is only info, with a fix of its own."""

    message: str
    fix: str


Flaw = Callable[[Site, Artifact[Page]], str | _Advice | None]
"""Says what is wrong with a page that was fetched, if anything."""


def refusal_text(site: Site, refused: dict[str, str]) -> tuple[str, Severity | None]:
    """Keeping out only the agents that the file does not name is an allow-list, so it is info."""
    message = (
        f"robots.txt disallows it for {' and '.join(refused)} ({next(iter(refused.values()))})"
    )
    return message, INFO if list(refused) == ["*"] and len(site.config.agents) > 1 else None


def _disallowed(source: str, site: Site) -> Iterator[Hit]:
    inventory = site.inventory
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
                url,
                message,
                document=document,
                line=entry.line if entry else None,
                severity=severity,
            )


def _broken(source: str, site: Site) -> Iterator[Hit]:
    for key, listing in site.inventory.sample.items():
        found = site.pages[key]
        skipped = found.not_asked or found.disallowed
        if source in listing.documents and not found.document and not skipped:
            where = f" at {found.url}" if found.fetch.redirected else ""
            document = listing.documents[source]
            yield Hit(listing.url, found.why + where, document=document, unknown=not found.broken)


def _listed_with(flaw: Flaw, source: str, site: Site) -> Iterator[Hit]:
    for key, listing in site.inventory.sample.items():
        if source in listing.documents and (said := flaw(site, site.pages[key])):
            document = listing.documents[source]
            if isinstance(said, _Advice):
                yield Hit(listing.url, said.message, fix=said.fix, document=document, severity=INFO)
            else:
                yield Hit(listing.url, said, document=document)


def _noindex(site: Site, found: Artifact[Page]) -> str | None:
    said = found.document and not found.moved and found.document.noindex_for(site.config.agents)
    return f"the page says {said}" if said else None


def _destination_noindex(site: Site, found: Artifact[Page]) -> str | None:
    """A feed may link through a redirect, so it is the page at the end that counts."""
    page = found.document if site.inventory.is_own(found.url) else None
    said = page and page.html and page.noindex_for(site.config.agents)
    return f"the page says {said}" if said else None


def _redirect(site: Site, found: Artifact[Page]) -> str | _Advice | None:
    if found.moved and not found.broken and not found.wall:
        final = found.fetch.detour.url if found.fetch.detour else found.url
        if urls.comparable(final) != urls.comparable(found.fetch.url):
            return f"it redirects permanently to {final}"
        return _Advice(
            f"it redirected us temporarily to {found.url}",
            "Check that crawlers get the page itself. If it has moved for good, answer 301 and "
            "list the new URL.",
        )
    onward = found.document and found.document.refreshes_to
    moves = onward and urls.comparable(onward) != urls.comparable(found.url)
    return f"it redirects to {onward} with a meta refresh" if moves else None


def _not_canonical(site: Site, found: Artifact[Page]) -> str | _Advice | None:
    page = found.document
    if not page or not page.canonical or _redirect(site, found):
        return None
    canonical, own = urls.comparable(page.canonical), urls.comparable(found.url)
    message = f"its canonical is {page.canonical}"
    if canonical == f"{own}index.html" or own == f"{canonical}index.html":
        return _Advice(message, "Write both with index.html, or both without. It is the same page.")
    return message if canonical != own else None


def _html_not_canonical(site: Site, found: Artifact[Page]) -> str | _Advice | None:
    """A Markdown twin rightly names its HTML page as canonical."""
    return _not_canonical(site, found) if found.document and found.document.html else None


def _soft_404(site: Site, found: Artifact[Page]) -> str | None:
    return site.inventory.soft_404(found)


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
        "that is broken.\nIt is gone, or gave a server error twice. A wall, a 401, 403, 429 or "
        "503, and a time-out, also a gateway's, are unknown.",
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
        "that redirects.\nA sitemap should hold final URLs. A temporary redirect is info: it may "
        "be for our client alone, by its country or its lack of cookies.",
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
