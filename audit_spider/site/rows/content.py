"""The rows beyond robots.txt: sitemaps and their URLs, sibling hosts, caches and pages."""

from collections.abc import Iterator

from audit_spider.core import urls
from audit_spider.core.model import Purpose
from audit_spider.core.rows import (
    ClaimRow,
    EdgeRow,
    PageRow,
    PathRow,
    SiblingRow,
    SitemapRow,
    UrlRow,
)
from audit_spider.formats.page import Page
from audit_spider.site import visibility
from audit_spider.site.hosts import SUBMITTED
from audit_spider.site.inventory import SOURCES
from audit_spider.site.siblings import found_by
from audit_spider.site.standing import standing
from audit_spider.site.tree import Tree
from audit_spider.site.view import Site

_FOUND_BY = {None: "usual_path", SUBMITTED: "user"}


def sitemaps(site: Site) -> Iterator[SitemapRow]:
    for fetch in sorted(site.evidence.of(Purpose.SITEMAP), key=lambda fetch: fetch.url):
        found = site.artifacts.as_sitemap(fetch)
        document = found.document
        in_index = fetch.parent in site.index_urls
        complete = bool(document and document.complete)
        if document and document.kind == "index":
            below = Tree.from_roots(site.artifacts, [fetch.url])
            complete = below.settled and not below.hides_a_file
        yield SitemapRow(
            domain=site.domain,
            url=fetch.url,
            parent=fetch.parent if in_index else None,
            state=found.state,
            kind=document.kind if document else None,
            entries=len(document.entries) if document else None,
            complete=complete,
            reason=found.reason,
            found_by="index" if in_index else _FOUND_BY.get(fetch.parent, "declaration"),
            served=found.url,
            size=document.size if document else None,
            own=found.url in site.target.tree.served,
        )


def listed_urls(site: Site) -> Iterator[UrlRow]:
    files = {url: found for one in site.with_listed for url, found in one.tree.files.items()}
    for found, document in Tree(files).lists():
        served = found.url
        for entry in document.entries:
            yield UrlRow(site.domain, entry.url, "sitemap", served, entry.lastmod)
    for one in site.with_listed:
        for source, url, listing in one.link_lists():
            for link, date in listing.links.items():
                yield UrlRow(site.domain, link, source, url, date)


def claims(site: Site) -> list[ClaimRow]:
    found: dict[tuple[str, str], ClaimRow] = {}
    for c in (claim for one in site.with_listed for claim in one.claims):
        row = ClaimRow(site.domain, c.sitemap.url, c.host, c.entries, c.proof)
        found.setdefault((row.sitemap, row.host), row)
    return list(found.values())


def edge(site: Site) -> Iterator[EdgeRow]:
    for comparison in (found for one in site.with_listed for found in one.comparisons):
        cache = comparison.plain.cache
        yield EdgeRow(
            domain=site.domain,
            url=comparison.url,
            verdict=comparison.verdict,
            cdn=cache.name,
            age=cache.age,
            seconds_left=cache.seconds_left,
            reason=comparison.reason,
            changes="; ".join(comparison.changes) or None,
            headers=cache.headers or None,
        )


def pages(site: Site) -> Iterator[PageRow]:
    every = site.all_pages
    for number in every.numbers:
        found = every.at(number)
        page, host = found.document, urls.split(found.fetch.url).host
        inventories = site.inventory, site.site_of(host).inventory
        refused = site.inventory.refusals(found.fetch.url) or {}
        sources = (s for s in SOURCES if any(number in one.numbers_in(s) for one in inventories))
        yield PageRow(
            domain=site.domain,
            url=found.fetch.url,
            listed_in=", ".join(sources) or None,
            liveness="live" if page else "broken" if found.broken or found.loops else "unknown",
            status=found.status,
            reason=found.reason,
            served=found.url,
            noindex=_unless_unknown(page, page.noindex_for(site.scope.agents)) if page else None,
            canonical=page.canonical if page else None,
            disallowed=", ".join(refused) or None,
            host=host,
            title=(page.written_title or None) if page else None,
            depth=site.graph.depth(number),
            inlinks=site.graph.inlinks[number],
            traffic=every.log.traffic.get(number),
            needs_script=page.as_served.needs_script if page else None,
            rendered=page.raw is not None if page else None,
            nosnippet=_unless_unknown(page, page.nosnippet) if page else None,
            standing=standing(site.site_of(host), found, site.scope.agents[0] in refused),
        )


def _unless_unknown(page: Page, says_so: object) -> bool | None:
    return None if page.is_unknown and not says_so else bool(says_so)


def siblings(site: Site) -> Iterator[SiblingRow]:
    for sibling in site.siblings:
        name = sibling.candidate.host
        route = site.routes.get(name)
        yield SiblingRow(
            domain=site.domain,
            host=name,
            source=sibling.candidate.source,
            standing=sibling.standing,
            detail=sibling.detail,
            sitemap=sibling.host.sitemap if sibling.host else "unknown",
            reach=visibility.reach(site, name),
            via=route.source if route else None,
            invisible=visibility.is_invisible(site, sibling),
            found_by=", ".join(found_by(site.evidence, sibling.candidate)),
        )


def paths(site: Site) -> list[PathRow]:
    return [PathRow(site.domain, p.source, p.host, p.how, p.document) for p in site.pointers]
