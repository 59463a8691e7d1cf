"""A domain's candidate hosts, and the ways between its hosts."""

from collections.abc import Iterator

from audit_spider.core.rows import PathRow, SiblingRow
from audit_spider.site.view import Site


def candidates(site: Site) -> Iterator[SiblingRow]:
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
            reach=site.reach(name),
            via=route.source if route else None,
            invisible=site.invisible(sibling),
        )


def paths(site: Site) -> list[PathRow]:
    return [PathRow(site.domain, p.source, p.host, p.how, p.document) for p in site.pointers]
