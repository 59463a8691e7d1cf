"""The rows of the fact tables, in the column order of `tables.py` and without the domain."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from audit_spider.core import urls
from audit_spider.core.model import (
    ANSWERED,
    Evidence,
    Failure,
    Profile,
    Purpose,
    Reason,
    State,
    Step,
)
from audit_spider.core.tables import Row
from audit_spider.core.urls import Relation
from audit_spider.formats import agents
from audit_spider.formats.robots import Robots
from audit_spider.site.artifacts import Artifact
from audit_spider.site.hosts import Host, Tree
from audit_spider.site.inventory import Inventory
from audit_spider.site.siblings import Sibling, Standing
from audit_spider.site.view import Site

_CROSS_HOST = (Relation.SIBLING, Relation.THIRD_PARTY)


def of(site: Site) -> dict[str, Iterable[Row]]:
    hosts = list(_listed_hosts(site))
    rows: dict[str, Iterable[Row]] = {
        "domains": [_domain(site)],
        "hosts": [_host(host, role, source) for host, role, source in hosts],
        "declarations": [row for host, _, _ in hosts for row in _declarations(host)],
        "policy": [_policy(host) for host, _, _ in hosts if host.robots.state in ANSWERED],
        "cuts": _cuts(site),
    }
    if site.config.profile is not Profile.SURVEY:
        rows |= {
            "sitemaps": list(_sitemaps(site)),
            "urls": _urls(site),  # up to a million, so streamed into the commit
            "claims": [(c.sitemap.url, c.host, c.entries, c.proof) for c in site.claims],
            "siblings": list(_siblings(site)),
            "paths": site.pointers,
            "edge": list(_edge(site)),
            "pages": list(_pages(site)),
        }
    return rows


def _cuts(site: Site) -> list[Row]:
    cuts = site.evidence.cuts.copy()
    if (robots := site.target.robots.document) and not robots.complete:
        cuts["robots.txt files read only in part"] += 1
    if site.config.profile is not Profile.FULL:
        return sorted(cuts.items())
    for source, _, document in site.link_lists():
        what = "feeds" if source == "feed" else "llms.txt files"
        cuts[f"{what} read only in part"] += not document.complete
    for page in site.pages.values():
        cuts["pages read only in part"] += bool(page.document and not page.document.complete)
    return sorted((+cuts).items())


def of_failure(evidence: Evidence) -> dict[str, Iterable[Row]]:
    """When we could not judge at all, the domain still counts: as unknown."""
    state = State.UNKNOWN, "internal_error"
    return {
        "domains": [(_started(evidence), *state, *[None] * 4, "unknown", *[None] * 4, False, None)],
        "hosts": [
            (evidence.target.domain, "target", "input", *state, None, None, "unknown", *[None] * 3)
        ],
    }


def _started(evidence: Evidence) -> str:
    return datetime.fromtimestamp(evidence.started, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _listed_hosts(site: Site) -> Iterator[tuple[Host, str, str]]:
    yield site.target, "target", "input"
    if site.config.profile is Profile.SURVEY:
        return
    for sibling in site.siblings:
        if sibling.shown and sibling.host:
            yield sibling.host, "sibling", sibling.candidate.source
    # The target under another name is not a host of its own, unless its file is another one.
    candidates = {s.candidate.host for s in site.siblings if not _only_holds_files(s)}
    candidates.add(site.domain)
    sources = {pointer.host: pointer.how for pointer in reversed(site.pointers)}
    sources |= dict.fromkeys(site.target.names, "redirect")
    for name, files in sorted(site.robots_by_host.items()):
        same_file = files[0].url == site.target.robots.url and name in site.target.names
        if name in sources and name not in candidates and not same_file:
            yield Host(site.artifacts, files[0]), "referenced", sources[name]


def _only_holds_files(sibling: Sibling) -> bool:
    """No site, but a sitemap lives there or lists its URLs."""
    named = sibling.candidate.source in ("declaration", "sitemap")
    return named and sibling.standing is Standing.NO_SITE


def _relations(found: Artifact[Robots], asked: str) -> Iterator[tuple[Relation, Relation]]:
    for line in found.document.declarations if found.document else ():
        host = urls.host_of(line.url or "")
        yield urls.relation(host, found.host), urls.relation(host, asked)


def _domain(site: Site) -> Row:
    target, robots = site.target, site.target.robots
    declared: Row = (None,) * 4
    if robots.state in ANSWERED:
        pairs = [p for p in _relations(robots, target.name) if p[0] is not Relation.INVALID]
        away = [served for served, asked in pairs if asked is not Relation.SAME_HOST]
        strict = any(served in _CROSS_HOST for served, _ in pairs)
        gap = bool(away) and not strict and all(one is Relation.SAME_HOST for one in away)
        declared = (
            len(robots.document.declarations) if robots.document else 0,
            strict,
            bool(away),
            gap,
        )
    inventory: Row = None, None
    conclusive = robots.state in ANSWERED
    if site.config.profile is not Profile.SURVEY:
        inventory = sum(len(d.entries) for _, d in target.tree.lists()), target.tree.whole
        read = [target.home, *target.tree.files.values(), *site.pages.values()]
        conclusive = any(found and found.document for found in read)
    pages: Row = None, None
    if site.config.profile is Profile.FULL:
        pages = len(site.pages), len(site.pages) + site.evidence.cuts[Inventory.UNSAMPLED]
        answers = [found for found in site.pages.values() if found.document or found.broken]
        conclusive = conclusive and (bool(answers) or not site.pages)
        conclusive = conclusive and not (site.config.stands_in and _built_for_elsewhere(site))
    sent = sum(e.sent for fetch in site.evidence.fetches.values() for e in fetch.exchanges)
    start = _started(site.evidence), robots.state, robots.reason
    return *start, *declared, target.sitemap, *inventory, *pages, conclusive, sent


def _built_for_elsewhere(site: Site) -> bool:
    """The sitemaps lead only to pages that a stand-in does not answer for: a wrong base URL."""
    tree = site.target.tree
    unread = (found for found in tree.files.values() if found.reason == Reason.NOT_PREVIEWED)
    lists_pages = any(len(document.entries) for _, document in tree.lists())
    if not site.pages or not (lists_pages or any(site.is_family(found.host) for found in unread)):
        return False
    listed = (key for key, one in Inventory.of(site).sample.items() if "sitemap" in one.documents)
    return all(site.pages[key].reason == Reason.NOT_PREVIEWED for key in listed)


def _host(host: Host, role: str, source: str) -> Row:
    found, exchanges = host.robots, host.robots.fetch.exchanges
    fallbacks = [n for n, e in enumerate(exchanges) if e.step in (Step.WWW, Step.HTTP)]
    if found.state is State.NO_SITE:
        fallbacks = []
    cause = exchanges[fallbacks[0] - 1].outcome if fallbacks else None
    return (
        *(host.name, role, source, found.state, found.reason, found.status),
        *(found.host if found.fetch.response else None, host.sitemap, found.detail or None),
        "+".join(exchanges[n].step for n in fallbacks) or None,
        cause.reason if isinstance(cause, Failure) else None,
    )


def _declarations(host: Host) -> Iterator[Row]:
    found = host.robots
    lines = found.document.declarations if found.document else []
    for line, relations in zip(lines, _relations(found, host.name), strict=True):
        url = urls.parse(line.url or "")
        same_origin = url and url.origin == urls.split(found.url).origin
        yield host.name, line.line, line.raw, line.url, *relations, same_origin, url and url.host


def _policy(host: Host) -> Row:
    robots = host.robots.document or Robots()
    default = robots.rules_for("*").access
    blocked: list[str | None] = [None] * len(agents.AGENTS)
    if default == "none" or robots.names_any:
        shut = (
            [a for a in group if robots.rules_for(*agents.tokens(a)).access == "none"]
            for group in agents.AGENTS.values()
        )
        blocked = [", ".join(group) or None for group in shut]
    return host.name, default, *blocked, "; ".join(dict.fromkeys(robots.signals))[:500] or None


def _sitemaps(site: Site) -> Iterator[Row]:
    for fetch in sorted(site.evidence.of(Purpose.SITEMAP), key=lambda fetch: fetch.url):
        found = site.artifacts.as_sitemap(fetch)
        document, parent = found.document, fetch.parent
        in_index = parent in site.index_urls
        found_by = "index" if in_index else "declaration" if parent else "usual_path"
        content: Row = None, None, False
        if document:
            below = document.kind != "index" or Tree.grow(site.artifacts, [fetch.url]).settled
            content = document.kind, len(document.entries), document.complete and below
        row = fetch.url, parent if in_index else None, found.state, *content, found.reason
        yield *row, found_by, found.url, document and document.size


def _urls(site: Site) -> Iterator[Row]:
    for found, document in site.tree.lists():
        served = found.url
        yield from ((entry.url, "sitemap", served, entry.lastmod) for entry in document.entries)
    for source, url, listing in site.link_lists():
        yield from ((link, source, url, when) for link, when in listing.links.items())


def _siblings(site: Site) -> Iterator[Row]:
    for sibling in site.siblings:
        name, route = sibling.candidate.host, site.routes.get(sibling.candidate.host)
        yield (
            *(name, sibling.candidate.source, sibling.standing, sibling.detail),
            sibling.host.sitemap if sibling.host else "unknown",
            *(site.reach(name), route and route.source, site.invisible(sibling)),
        )


def _edge(site: Site) -> Iterator[Row]:
    for c in site.comparisons:
        cache = c.plain.cache
        yield (
            *(c.url, c.verdict, cache.name, cache.age, cache.seconds_left, c.reason),
            *("; ".join(c.changes) or None, cache.headers or None),
        )


def _pages(site: Site) -> Iterator[Row]:
    inventory = Inventory.of(site)
    for key, found in sorted(site.pages.items()):
        page = found.document
        yield (
            *(found.fetch.url, ", ".join(inventory.sample[key].documents) or None),
            *("live" if page else "broken" if found.broken else "unknown", found.status),
            *(found.reason, found.url, page and bool(page.noindex_for(site.config.agents))),
            *(
                page and page.canonical,
                ", ".join(inventory.refusals(found.fetch.url) or ()) or None,
            ),
        )
