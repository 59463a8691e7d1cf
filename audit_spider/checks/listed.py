"""The faults that a listed page can have, whether a sitemap, a feed or llms.txt lists it."""

import dataclasses
import re
from collections.abc import Iterable, Iterator

from audit_spider.checks.causes import Template
from audit_spider.checks.registry import INFO, Hit
from audit_spider.core import urls
from audit_spider.core.hosting import RULE_HEADER
from audit_spider.core.model import Response, Severity
from audit_spider.core.scope import Scope
from audit_spider.formats.page import Page
from audit_spider.formats.rules import MAX_RULES_TRIED
from audit_spider.site import canonicals
from audit_spider.site.artifacts import Artifact
from audit_spider.site.inventory import Listing
from audit_spider.site.view import Site

LOOK_FIRST = "We got no clear answer, so all may be well. Open it before you change anything."

NEARLY_ALL = 0.9  # of a site's pages
_DRAFT_FOLDER = re.compile(
    r"/(?:_?drafts?|wip|unpublished|entw(?:urf|uerfe)|brouillons?)(?:[/.]|$)"
)
_DRAFT_TITLE = re.compile(r"[\[(](?:draft|wip)[\])]|^(?:draft|wip) ?[:|–—]")


def looks_like_a_draft(found: Artifact[Page]) -> bool:
    title = found.document.title if found.document else ""
    return bool(
        _DRAFT_FOLDER.search(urls.split(found.url).path.lower()) or _DRAFT_TITLE.search(title)
    )


def is_indexable(site: Site, found: Artifact[Page]) -> bool:
    page, inventory = found.document, site.inventory
    if not page or not page.html or not page.complete or not inventory.is_inside(found.url):
        return False
    if page.noindex_for(site.scope.agents) or page.refreshes_to or inventory.soft_404(found):
        return False
    own = all(urls.comparable(url) == urls.comparable(found.url) for url in page.canonicals)
    return own and inventory.refusals(found.url) == {}


def allow_list_severity(scope: Scope, blocked: Iterable[str]) -> Severity | None:
    """Info if only the agents that robots.txt does not name are blocked, as by an allow-list."""
    return INFO if list(blocked) == ["*"] and len(scope.agents) > 1 else None


def refusal_text(site: Site, refused: dict[str, str]) -> tuple[str, Severity | None]:
    """The message and severity for a URL that robots.txt disallows."""
    rule = next(iter(refused.values()))
    message = f"robots.txt disallows it for {' and '.join(refused)} ({rule})"
    return message, allow_list_severity(site.scope, refused)


def by_rule(site: Site, found: Artifact[Page], noindex: str = "") -> str:
    """The end of a message that names the static host's rules behind a status, or a `noindex`."""
    if not site.scope.site_dir or (noindex and not noindex.startswith("X-Robots-Tag")):
        return ""
    answers = (one.outcome for one in found.fetch.exchanges if isinstance(one.outcome, Response))
    rules = (one.header(RULE_HEADER) for one in answers if (one.status == 200) == bool(noindex))
    named = " and ".join(dict.fromkeys(filter(None, rules)))
    return f" (by {named})" if named else ""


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


def broken(site: Site, listing: Listing, source: str, found: Artifact[Page]) -> Iterator[Hit]:
    if not (found.document or found.not_asked or found.disallowed):
        where = f" at {found.url}" if found.fetch.redirected else ""
        where += by_rule(site, found)
        if "#" in listing.url and found.status == 404:
            where += "; if the # is part of the page's name, write it as %23"
        document, is_clear = listing.documents[source], found.broken or found.loops
        fix = None if is_clear else LOOK_FIRST
        yield Hit(listing.url, found.why + where, fix=fix, document=document, unknown=not is_clear)


def other_canonical(
    site: Site, listing: Listing, source: str, found: Artifact[Page]
) -> Iterator[Hit]:
    page = found.document
    canonical = page.canonical if page and not page.refreshes_to else None
    if not canonical or (key := urls.comparable(canonical)) == listing.key or found.moved:
        return
    hit = Hit(
        listing.url,
        f"its canonical is {canonical}",
        document=listing.documents[source],
        mentions=urls.hosts_of(canonical),
        template=Template(urls.split(canonical).origin, found.url),
    )
    if key == f"{listing.key}index.html" or listing.key == f"{key}index.html":
        fix = "It is the same page. In both places, write an address that does not redirect."
        yield dataclasses.replace(hit, fix=fix, severity=INFO)
    elif not site.inventory.soft_404(found) and not canonicals.fault_of(site, found):
        yield hit  # nobody must be told to list a canonical that is itself at fault


def soft_404(site: Site, listing: Listing, source: str, found: Artifact[Page]) -> Iterator[Hit]:
    if why := site.inventory.soft_404(found):
        yield Hit(listing.url, why, document=listing.documents[source])


def noindex(site: Site, listing: Listing, source: str, found: Artifact[Page]) -> Iterator[Hit]:
    if found.document and (said := found.document.noindex_for(site.scope.agents)):
        document, template = listing.documents[source], Template(said, found.url)
        message = f"the page says {said}{by_rule(site, found, said)}"
        yield Hit(listing.url, message, document=document, template=template)
