"""Whether a machine can find a host and its sitemap at all."""

from collections.abc import Iterator

from audit_spider.checks import coverage
from audit_spider.checks.registry import INFO, RFC_9309, SITEMAPS_ORG, WARNING, Area, Hit
from audit_spider.core.model import Profile
from audit_spider.site.siblings import Standing
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, SITEMAPS_ORG, coverage.host_sitemap)


@area.check("sitemap.missing", INFO, fix="Publish a sitemap and name it in robots.txt.")
def missing(site: Site) -> Iterator[Hit]:
    """The host has no sitemap.

    None is declared and none is at a usual path, so crawlers find its pages only by links.
    """
    for host in site.hosts:
        if host.sitemap == "absent" and not host.moved_to:
            place = f"{host.front_page}sitemap.xml"
            fix = f"Publish one, and add to robots.txt: Sitemap: {place}"
            message = f"none is declared, and {len(host.guesses)} usual paths have none"
            yield Hit(host.name, message, fix=fix, host=host.name)


@area.check("sitemap.undeclared", INFO, fix="Add a Sitemap line to robots.txt.")
def undeclared(site: Site) -> Iterator[Hit]:
    """A sitemap exists, but robots.txt does not name it.

    Only crawlers that guess the path, or were told through a search console, will find it.
    """
    for host in site.hosts if site.target.owns_root else ():
        if host.sitemap == "undeclared":
            fix = f"Add to {host.base}/robots.txt: Sitemap: {host.roots[0]}"
            yield Hit(host.name, f"{host.roots[0]} was found by guessing", fix=fix, host=host.name)


@area.check(
    "sibling.invisible",
    WARNING,
    fix="Give the host a sitemap, and name it in its own robots.txt and in the main site's.",
    covers=coverage.sibling,
)
def invisible(site: Site) -> Iterator[Hit]:
    """No machine-readable path leads to this host.

    It is a live, public site with no sitemap, and no robots.txt, sitemap, feed or llms.txt of the
    target names it. It is a warning for a host that you listed, and info for one that we found.
    """
    for sibling in site.siblings:
        host, verdict = sibling.host, site.invisible(sibling)
        if not host or sibling.standing is not Standing.LIVE or verdict is False:
            continue
        if verdict:
            lacks = "no sitemap" if host.robots.document else "no robots.txt and no sitemap"
            way = (
                "only an HTML link leads to it"
                if host.name in site.routes
                else "nothing that we read leads to it"
            )
            fix = (
                f"Publish a sitemap, and add to the robots.txt of both {host.name} and "
                f"{site.domain}: Sitemap: {host.base}/sitemap.xml"
            )
            message = f"it has {lacks}, and {site.domain}'s files do not name it; {way}"
            yield Hit(host.name, message, fix=fix, host=host.name)
        elif host.sitemap == "absent":
            message = f"it has no sitemap, but not all of {site.domain}'s files could be read"
            yield Hit(host.name, message, unknown=True, host=host.name)


@area.check(
    "access.walled",
    INFO,
    fix="If crawlers should read these files, exempt them from the bot wall.",
    citation=RFC_9309,
    covers=coverage.home,
)
def walled(site: Site) -> Iterator[Hit]:
    """A bot wall stands before the pages, the indexes or both.

    This is what our client was shown. A verified search crawler may well be let through.
    """
    target = site.target
    indexes = [*target.robots_files, *target.tree.files.values(), *target.guesses, *site.llms]
    pages = [*([target.home] if target.home else []), *site.pages.values()]
    shut_indexes, shut_pages = (
        {f.url: f.wall for f in files if f.wall} for files in (indexes, pages)
    )
    if vendors := set((shut_indexes | shut_pages).values()):
        what = "pages are walled, and the indexes are left open"
        if shut_indexes:
            what = f"{'pages and ' if shut_pages else ''}indexes are walled, such as "
            what += next(iter(shut_indexes))
        yield Hit(site.domain, f"{what} ({', '.join(sorted(vendors))})")


@Area(Profile.SURVEY, "docs/architecture.md", coverage.robots).check(
    "internal.error", INFO, fix="Report it with the run file. After an upgrade, run recheck."
)
def internal_error(site: Site) -> Iterator[Hit]:
    """audit-spider itself failed on this domain.

    The fault is ours, not the site's. The other domains and checks are not affected.
    """
    if site.evidence.error:
        yield Hit(site.domain, site.evidence.error, unknown=True)
