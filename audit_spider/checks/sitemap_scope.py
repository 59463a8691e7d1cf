"""Whether a sitemap may speak for the URLs that it lists: their host, scheme and folder."""

from collections import defaultdict
from collections.abc import Iterator

from audit_spider.checks import causes, edits, examined
from audit_spider.checks.registry import ERROR, GOOGLE_SITEMAPS, SITEMAPS_ORG, WARNING, Area, Hit
from audit_spider.core import urls
from audit_spider.core.scope import Profile
from audit_spider.core.urls import Relation
from audit_spider.core.words import joined, some_of
from audit_spider.formats.sitemap import SitemapEntry
from audit_spider.site import editing
from audit_spider.site.tree import File
from audit_spider.site.view import Claim, Site

area = Area(Profile.DISCOVERY, f"{SITEMAPS_ORG}#location", examined.sitemap_content)
_HOSTS_SHOWN = 5


def _owners(site: Site) -> dict[str, str]:
    """For each sitemap's URL, the host that leads to it."""
    return {found.url: host for host, found, _ in site.sitemap_documents}


@area.check(
    "sitemap.private-url",
    ERROR,
    title="A sitemap lists pages on localhost or a private address",
    why="The site was built with a development setting. No crawler can reach those addresses, so "
    "the sitemap announces none of your real pages.",
    fix="Set the site's public base URL in its configuration, and build it again.",
)
def private_url(site: Site) -> Iterator[Hit]:
    """A listed host is localhost or a private address, and the sitemap's own host is not."""
    for host, found, document in site.sitemap_documents:
        local = tuple(filter(urls.is_local, document.hosts))
        if local and not urls.is_local(found.host):
            shown = ", ".join(f"{name} ({document.hosts[name]:,})" for name in local[:_HOSTS_SHOWN])
            yield Hit(found.url, f"it lists URLs of {shown}", host=host, mentions=local)


@area.check(
    "sitemap.http-urls",
    WARNING,
    title="An https site lists its pages with http://",
    why="To a search engine, http://example.com/page and https://example.com/page are two "
    "addresses. The sitemap recommends the insecure ones, which at best redirect, and none of "
    "those that you want in search results.",
    fix="Set the site's base URL to begin with https://, and build the sitemap again.",
    citation=f"{GOOGLE_SITEMAPS}#general-guidelines",
    covers=examined.host_sitemap,
)
def http_urls(site: Site) -> Iterator[Hit]:
    """The site is served over https, and in some sitemap all URLs of its own hosts begin with
    http://. There is one finding for the host, however many files are affected.
    """
    for host in site.hosts:
        own = {*host.names, *(f"www.{name}" for name in host.names), urls.without_www(host.name)}
        files, entries = [], 0
        for found, document in host.tree.lists() if host.base.startswith("https:") else ():
            if {scheme for scheme, name, _ in document.origins if name in own} == {"http"}:
                files.append(found.url)
                entries += sum(document.hosts[name] for name in own)
        if files:
            where = some_of(files[:1], len(files))
            yield Hit(
                host.name,
                f"the site uses the scheme https://, but {where} lists only http:// URLs "
                f"({entries:,})",
                fix="Build the site again with this base URL:",
                paste=host.front_page,
                document=files[0],
                host=host.name,
            )


@area.check(
    "sitemap.no-public-proof",
    WARNING,
    title="A sitemap lists another host's pages without that host's consent",
    why="A sitemap speaks only for its own host, unless the other host names it in its robots.txt. "
    "Search engines otherwise ignore those URLs. If you have verified both hosts in a search "
    "console, which cannot be seen from outside, all is well.",
    fix="Name the sitemap in the robots.txt of the host whose URLs it lists.",
    citation=f"{SITEMAPS_ORG}#sitemaps_cross_submits",
)
def no_public_proof(site: Site) -> Iterator[Hit]:
    """The listed host's robots.txt names neither the sitemap nor an index above it. It is unknown
    if that robots.txt could not be read. A sitemap given with --sitemap has the target's consent.
    """
    owners = _owners(site)
    doubted: defaultdict[str, list[Claim]] = defaultdict(list)
    for claim in site.claims:
        twin = urls.relation(claim.host, claim.sitemap.host) is Relation.WWW_VARIANT
        private = urls.is_local(claim.host) and not urls.is_local(claim.sitemap.host)
        if claim.proof in ("no_public_proof", "unknown") and not twin and not private:
            doubted[claim.sitemap.url].append(claim)
    for url, claims in doubted.items():
        if refused := [claim for claim in claims if claim.proof == "no_public_proof"]:
            asked = (site.robots_by_host[claim.host][-1] for claim in refused)
            files = list(map(editing.address_of, asked))
            yield Hit(
                url,
                f"it lists URLs of {_hosts_of(refused)}, whose robots.txt does not name it",
                fix=f"If they belong in this sitemap, add to {joined(files[:_HOSTS_SHOWN])}:",
                paste=f"Sitemap: {url}",
                host=owners[url],
                mentions=tuple(claim.host for claim in refused),
                edits=tuple(edits.consenting(site, file, url) for file in files[:_HOSTS_SHOWN]),
            )
        else:
            message = f"it lists URLs of {_hosts_of(claims)}, whose robots.txt could not be read"
            hosts = tuple(claim.host for claim in claims)
            yield Hit(url, message, unknown=True, host=owners[url], mentions=hosts)


def _hosts_of(claims: list[Claim]) -> str:
    shown = [f"{claim.host} ({claim.entries:,})" for claim in claims[:_HOSTS_SHOWN]]
    return some_of(shown, len(claims)) + (" hosts" if len(claims) > len(shown) else "")


def _claims_bound_by_scope(site: Site) -> Iterator[Claim]:
    """Claims on the sitemap's own host or its twin for which the scope rules are not waived."""
    for claim in site.claims:
        relation = urls.relation(claim.host, claim.sitemap.host)
        near = relation in (Relation.SAME_HOST, Relation.WWW_VARIANT)
        if near and site.robots_settled(claim.host) and not claim.vouched:
            yield claim


def _entries_of(claim: Claim) -> Iterator[tuple[SitemapEntry, urls.Url]]:
    for entry in claim.sitemap.document.entries if claim.sitemap.document else ():
        if (url := urls.parse(entry.url)) and url.host == claim.host:
            yield entry, url


def _places(found: File) -> list[urls.Url]:
    """Where a file is served, and where it was asked for."""
    return [urls.split(found.url), urls.split(found.fetch.url)]


@area.check(
    "sitemap.www-mismatch",
    WARNING,
    title="A sitemap and the pages that it lists differ by www",
    why="To a search engine, example.com and www.example.com are two hosts, and a sitemap on one "
    "does not speak for the other. These URLs may be ignored.",
    fix="Use the name under which the pages answer, with or without www, both for the sitemap and "
    "for its URLs.",
    covers=examined.sitemap_scope,
)
def www_mismatch(site: Site) -> Iterator[Hit]:
    """It is waived when the listed host's robots.txt names the sitemap or its index."""
    owners = _owners(site)
    for claim in _claims_bound_by_scope(site):
        file = claim.sitemap
        if all(place.host != claim.host for place in _places(file)):
            message, host = f"it is listed in a sitemap on {file.host}", owners[file.url]
            for entry, _ in _entries_of(claim):
                yield Hit(entry.url, message, document=file.url, line=entry.line, host=host)


@area.check(
    "sitemap.out-of-scope",
    WARNING,
    title="A sitemap lists a page outside its own folder",
    why="A sitemap that robots.txt does not name speaks only for addresses with its own scheme and "
    "port, in its own folder or below. Search engines may ignore this URL.",
    fix="Move the sitemap to the root of the same scheme and port, or name it in robots.txt.",
    covers=examined.sitemap_scope,
    caused_by=[causes.HTTP_URLS],
)
def out_of_scope(site: Site) -> Iterator[Hit]:
    """A sitemap also speaks for the folder of each index above it, so /en/sitemap.xml under
    /sitemap.xml may list any page. It is waived when robots.txt names the sitemap or its index.
    """
    owners = _owners(site)
    indexes_above = {
        host.tree.files[url].url: above
        for host in site.hosts
        for url, above in host.tree.above.items()
    }
    for claim in _claims_bound_by_scope(site):
        file, host = claim.sitemap, owners[claim.sitemap.url]
        if all(place.host != claim.host for place in _places(file)):
            continue  # it is a www mismatch
        places = (place for one in (*indexes_above[file.url], file) for place in _places(one))
        folders = tuple(_folder(place) for place in places if place.host == claim.host)
        message = f"its sitemap can speak only for {folders[0]}"
        for entry, url in _entries_of(claim):
            if not str(url).startswith(folders):
                yield Hit(entry.url, message, document=file.url, line=entry.line, host=host)


def _folder(url: urls.Url) -> str:
    return url.origin + url.path.rpartition("/")[0] + "/"
