"""Whether a machine can find a host and its sitemap at all."""

import itertools
from collections.abc import Iterator

from audit_spider.checks import causes, edits, examined
from audit_spider.checks.examined import Examined
from audit_spider.checks.registry import GOOGLE, INFO, RFC_9309, SITEMAPS_ORG, WARNING, Area, Hit
from audit_spider.core import urls
from audit_spider.core.scope import Profile
from audit_spider.core.words import counted
from audit_spider.formats.answers import LOGIN
from audit_spider.site import editing, unlisted, visibility
from audit_spider.site.hosts import Host
from audit_spider.site.siblings import Standing
from audit_spider.site.symptoms import Symptom
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, f"{SITEMAPS_ORG}#submit_robots", examined.host_sitemap)
own_faults = Area(Profile.SURVEY, "docs/architecture.md", examined.robots)
_CROSS_SUBMISSION = f"{SITEMAPS_ORG}#sitemaps_cross_submits"
_NOT_CHECKED = "The audit did not check the pages of that sitemap."


@area.check(
    "sitemap.missing",
    INFO,
    title="The site has no sitemap",
    why="A sitemap is a file that lists a site's pages. Without one, search engines find pages "
    "only by following links, so they may be slow to find new pages, and miss those that nothing "
    "links to.",
    fix="Publish a sitemap, and name it in robots.txt.",
    caused_by=[causes.SITE_DOWN],
)
def missing(site: Site) -> Iterator[Hit]:
    """The host's robots.txt names no sitemap, each of the usual paths clearly has none, and no
    sitemap on another host lists its pages."""
    for host in site.hosts:
        if host.sitemap != "absent" or host.moved_to or host.has_robots_behind_a_login:
            continue
        if site.sitemaps_listing(host):  # then sitemap.no-public-proof has the line to add
            continue
        file, sitemap = edits.file_of(host), f"{host.front_page}sitemap.xml"
        paths, fix = f"{len(host.guesses)} usual paths have none", "Publish one"
        if any(found.reason == LOGIN for found in host.guesses):
            paths, fix = "the usual paths lead to a login", "Let it past the login, or publish one"
        yield Hit(
            host.name,
            f"none is declared, and {paths}",
            fix=f"{fix}, and add to {file}:",
            paste=f"Sitemap: {sitemap}",
            host=host.name,
            edits=(edits.declaring(site, file, sitemap),),
        )


@area.check(
    "sitemap.undeclared",
    INFO,
    title="The site has a sitemap, but robots.txt does not name it",
    why="Crawlers look in robots.txt to learn where the sitemap is. This one is found only by "
    "those that guess its address, or that were told of it in a search console.",
    fix="Add a Sitemap line to robots.txt.",
)
def undeclared(site: Site) -> Iterator[Hit]:
    """robots.txt has no Sitemap line, and a sitemap is at a usual path or was given by --sitemap.

    A site below its host's root is passed over, since that robots.txt is someone else's. It is
    also said of a sitemap in a folder, such as /de/sitemap.xml, whose pages no other lists.
    """
    for found, document in unlisted.undeclared_sitemaps(site):
        file = edits.file_of(site.target)
        yield Hit(
            found.url,
            f"it lists {counted(len(document.entries), 'URL')}, but no file names it",
            fix=f"Add to {file}:",
            paste=f"Sitemap: {found.url}",
            edits=(edits.declaring(site, file, found.url, _NOT_CHECKED),),
        )
    for host in site.hosts:
        if host.owns_root and host.sitemap == "undeclared":
            file, sitemap = edits.file_of(host), host.roots[0]
            how = "given to the audit" if sitemap in host.submitted else "found by guessing"
            yield Hit(
                host.name,
                f"{sitemap} was {how}",
                fix=f"Add to {file}:",
                paste="\n".join(f"Sitemap: {root}" for root in host.roots),
                host=host.name,
                edits=tuple(edits.declaring(site, file, root) for root in host.roots),
            )


@area.check(
    "sibling.invisible",
    WARNING,
    title="Another host of yours has no sitemap, and no file of the main site names it",
    why="A program that reads the main site's robots.txt, sitemaps, feeds and llms.txt never "
    "learns of this host. One that does reach it gets no list of its pages. What you publish there "
    "is easily missed.",
    fix="Give the host a sitemap, and name it in its own robots.txt and in the main site's.",
    citation=_CROSS_SUBMISSION,
    covers=examined.sibling,
)
def invisible(site: Site) -> Iterator[Hit]:
    """The host is a live, public site with no sitemap, and no chain of redirects, robots.txt
    files, sitemaps, feeds, llms.txt files or Link headers leads to it from the target.

    It is a warning for a host that you listed, and info for one that we found.
    """
    for sibling in site.siblings:
        host, is_invisible = sibling.host, visibility.is_invisible(site, sibling)
        if not host or sibling.standing is not Standing.LIVE:
            continue
        if is_invisible:
            lacks = "no sitemap" if host.robots.document else "no robots.txt and no sitemap"
            way = "only an HTML link" if host.name in site.routes else "nothing that we read"
            files, sitemap = map(edits.file_of, (host, site.target)), f"{host.base}/sitemap.xml"
            yield Hit(
                host.name,
                f"it has {lacks}, and {site.domain}'s files do not name it; {way} leads to it",
                fix="If it is meant to be found, publish a sitemap, and add to the robots.txt of "
                f"both {host.name} and {site.domain}:",
                paste=f"Sitemap: {sitemap}",
                host=host.name,
                edits=tuple(edits.declaring(site, file, sitemap) for file in files),
            )
        elif is_invisible is None and host.sitemap == "absent":
            message = f"it has no sitemap, but not all of {site.domain}'s files could be read"
            yield Hit(host.name, message, unknown=True, host=host.name)


@area.check(
    "sibling.staging-exposed",
    WARNING,
    title="A staging copy of the site is open to search engines",
    why="Search engines can index the copy and show it in place of the real site, with its test "
    "content and whatever is not yet meant to be public.",
    fix="Put the host behind a login. Failing that, send X-Robots-Tag: noindex with every page of "
    "that host alone, and never from settings that the real site shares.",
    citation=f"{GOOGLE}/block-indexing",
    covers=examined.staging,
)
def staging_exposed(site: Site) -> Iterator[Hit]:
    """The host's name says staging, or it has a name such as dev or test and the target's home page
    or title. Its home page answers, may be indexed, and does not name the target as its canonical.
    """
    for sibling in site.siblings:
        if sibling.standing is Standing.STAGING:
            name = sibling.candidate.host
            yield Hit(name, "it needs no login, and nothing keeps it out of the index", host=name)


def _is_unlinked(site: Site, host: Host) -> bool | None:
    """Whether nothing leads to a host. None when something that could name it was not read."""
    if not host.names.isdisjoint(site.routes):
        return False
    log = site.all_pages.log
    there = {n for n, url in enumerate(log.urls) if urls.host_of(url) in host.names}
    there |= {~number for number in there}
    own = (n for n in site.pages.numbers if site.inventory.is_own(log.urls[n]))
    if there and any(not there.isdisjoint(log.links(number).anchors) for number in own):
        return False
    home = site.target.home_page
    return True if site.indexes_settled and home and home.complete else None


def _covers_unlinked(site: Site, subject: str, document: str | None) -> Examined:
    host = next((host for host in site.main.live_hosts if host.name == subject), None)
    if host and (host.sitemap == "unknown" or _is_unlinked(site.main, host) is None):
        return Examined.UNKNOWN
    return examined.sibling(site, subject, document)


@area.check(
    "sibling.unlinked",
    WARNING,
    title="Another host of yours has a sitemap, but nothing on the main site leads to it",
    why="The host's own sitemap helps only a crawler that already knows the host. One that starts "
    "from the main site never gets there, so it misses all of that host's pages.",
    fix="Name the host's sitemap in the main site's robots.txt, and link to the host.",
    citation=_CROSS_SUBMISSION,
    covers=_covers_unlinked,
)
def unlinked(site: Site) -> Iterator[Hit]:
    """The host is a live, public site with a sitemap. The target's files and home page were all
    read, and neither they, nor a page that was read, nor a host that they lead to names it.

    It is a warning for a host that you listed, and info for one that we found.
    """
    for host in site.live_hosts:
        if host is not site.target and host.roots and _is_unlinked(site, host):
            own = [root for root in host.roots if urls.host_of(root) in host.names]
            file, sitemap = edits.file_of(site.target), (own or host.roots)[0]
            doubt = _doubt_about_naming(site, host, sitemap)
            yield Hit(
                host.name,
                f"it has a sitemap, but no file or page that we read on {site.domain} leads to it",
                fix=f"If it is meant to be found, link to it, and add to {file}:",
                paste=f"Sitemap: {sitemap}",
                host=host.name,
                edits=(edits.declaring(site, file, sitemap, doubt),),
            )


def _doubt_about_naming(site: Site, host: Host, sitemap: str) -> str | None:
    if host.name not in site.named_by_user:
        return "The audit came upon that host by itself, and did not check its pages."
    if urls.host_of(sitemap) not in host.names:
        return "That host has no sitemap of its own."
    if not site.target.tree.whole:
        return "The main site first needs a working sitemap of its own."
    doubt = editing.doubt_about_listed_pages(site, sitemap)
    return doubt or editing.doubt_about_own_sitemaps(site, site.target)


@area.check(
    "access.walled",
    INFO,
    title="A bot wall turns programs away from the site's pages or files",
    why="A bot wall is a challenge or block page that a firewall shows to programs. A search "
    "engine that the wall knows may be let through. Other crawlers get the wall, as we did, and "
    "what lies behind it could not be checked.",
    fix="If crawlers should read these files, exempt them from the bot wall.",
    citation=f"{RFC_9309}#section-2.3.1",
    covers=examined.home,
)
def walled(site: Site) -> Iterator[Hit]:
    """A wall answered in place of a page, or of an index: robots.txt, a sitemap or llms.txt."""
    target = site.target
    indexes = [*target.robots_files, *target.tree.files.values(), *target.guesses, *site.llms]
    unclear = filter(site.all_pages.tally.unclear.__contains__, site.pages.numbers)
    pages = filter(None, itertools.chain([target.home], map(site.all_pages.at, unclear)))
    walled_indexes = [found for found in indexes if found.wall]
    walled_pages = list({found.wall: found for found in pages if found.wall}.values())
    if walled_indexes:
        kinds = "pages and indexes" if walled_pages else "indexes"
        what = f"{kinds} are walled, such as {walled_indexes[0].url}"
    elif walled_pages:
        what = "pages are walled, and the indexes are left open"
    else:
        return
    vendors = {found.wall for found in (*walled_indexes, *walled_pages) if found.wall}
    yield Hit(site.domain, f"{what} ({', '.join(sorted(vendors))})")


@own_faults.check(
    "access.our-network",
    WARNING,
    title="All the sites fail in the same way, so our own network is the likely cause",
    why="A proxy, a firewall or a wrong clock on the auditing side makes healthy sites look "
    "broken. Nothing that they answered is judged.",
    fix="Remove the cause that the message names, and repeat the command.",
    citation="docs/network.md",
)
def our_network(site: Site) -> Iterator[Hit]:
    """No site of the run gave a sound answer over HTTPS, and several unrelated ones failed alike.
    The outcome is always unknown, and it is the site's only finding."""
    if (shared := site.evidence.shared_symptom) and not site.label:
        symptom = Symptom(shared)
        yield Hit(
            site.domain, f"as with all the sites, {symptom.what}. {symptom.remedy}", unknown=True
        )


@own_faults.check(
    "internal.error",
    INFO,
    title="audit-spider itself failed on this domain",
    why="The fault is ours, not the site's. Part of this domain may not have been checked. The "
    "other domains are not affected.",
    fix="Report it with the run file. After an upgrade, run `audit-spider recheck`.",
)
def internal_error(site: Site) -> Iterator[Hit]:
    """Collecting or judging this domain ended in an error that we did not foresee."""
    if site.evidence.error and not site.label:
        yield Hit(site.domain, site.evidence.error, unknown=True)
