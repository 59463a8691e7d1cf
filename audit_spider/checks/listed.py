"""The faults that a listed page can have, whether a sitemap, a feed or llms.txt lists it."""

import dataclasses
from collections.abc import Iterable, Iterator

from audit_spider.checks.registry import INFO, Hit
from audit_spider.core import urls
from audit_spider.core.model import Severity
from audit_spider.core.scope import Scope
from audit_spider.formats.page import Page
from audit_spider.formats.rules import MAX_RULES_TRIED
from audit_spider.site.artifacts import Artifact
from audit_spider.site.inventory import Listing
from audit_spider.site.view import Site


def sampled(site: Site, source: str) -> Iterator[tuple[Listing, Artifact[Page]]]:
    """The pages of the sample that one source lists."""
    for key, listing in site.inventory.sample.items():
        if source in listing.documents:
            yield listing, site.pages[key]


def allow_list_severity(scope: Scope, blocked: Iterable[str]) -> Severity | None:
    """Info if only the agents that robots.txt does not name are blocked, as by an allow-list."""
    return INFO if list(blocked) == ["*"] and len(scope.agents) > 1 else None


def refusal_text(site: Site, refused: dict[str, str]) -> tuple[str, Severity | None]:
    """The message and severity for a URL that robots.txt disallows."""
    rule = next(iter(refused.values()))
    message = f"robots.txt disallows it for {' and '.join(refused)} ({rule})"
    return message, allow_list_severity(site.scope, refused)


def disallowed(site: Site, source: str) -> Iterator[Hit]:
    inventory = site.inventory
    listed, allowance = inventory.listed(source), inventory.rules_tried + MAX_RULES_TRIED
    for checked, (url, document, entry) in enumerate(listed):
        if inventory.rules_tried > allowance:
            unchecked = 1 + sum(1 for _ in listed)
            message = f"robots.txt has so many wildcards that only {checked:,} URLs were checked"
            yield Hit(site.domain, f"{message}; {unchecked:,} were not", unknown=True)
        elif (refused := inventory.refusals(url)) and not _is_for_others(source, url, refused):
            message, severity = refusal_text(site, refused)
            line = entry.line if entry else None
            yield Hit(url, message, document=document, line=line, severity=severity)


def is_text_copy(url: str) -> bool:
    """Whether it is a Markdown or text copy of a page. Those are often closed as duplicates."""
    return urls.split(url).path.endswith((".md", ".mdx", ".txt"))


def _is_for_others(source: str, url: str, refused: dict[str, str]) -> bool:
    """Whether it is a text copy in llms.txt that is closed to search engines only."""
    only_search = set(map(str.lower, refused)) <= {"googlebot", "bingbot"}
    return source == "llms" and only_search and is_text_copy(url)


def broken(site: Site, source: str) -> Iterator[Hit]:
    for listing, found in sampled(site, source):
        if not (found.document or found.not_asked or found.disallowed):
            where = f" at {found.url}" if found.fetch.redirected else ""
            if "#" in listing.url and found.status == 404:
                where += "; if the # is part of the page's name, write it as %23"
            document = listing.documents[source]
            yield Hit(listing.url, found.why + where, document=document, unknown=not found.broken)


def other_canonical(
    site: Site, listing: Listing, source: str, found: Artifact[Page]
) -> Iterator[Hit]:
    page = found.document
    if not page or not page.canonical or found.moved or page.refreshes_to:
        return
    canonical, own = urls.comparable(page.canonical), urls.comparable(found.url)
    message, document = f"its canonical is {page.canonical}", listing.documents[source]
    hit = Hit(listing.url, message, document=document, mentions=urls.hosts_of(page.canonical))
    if canonical == f"{own}index.html" or own == f"{canonical}index.html":
        fix = "Write both with index.html, or both without. It is the same page."
        yield dataclasses.replace(hit, fix=fix, severity=INFO)
    elif canonical != own and not site.inventory.soft_404(found):
        yield hit


def soft_404s(site: Site, source: str) -> Iterator[Hit]:
    for listing, found in sampled(site, source):
        if why := site.inventory.soft_404(found):
            yield Hit(listing.url, why, document=listing.documents[source])
