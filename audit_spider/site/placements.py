"""Each signal by which a site's own files say that it lives at another address."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import Fetch, Purpose
from audit_spider.formats.page import Page
from audit_spider.formats.sitemap import Sitemap
from audit_spider.site.artifacts import Artifact
from audit_spider.site.view import Site

_NEARLY_ALL = 0.9
_EXAMPLES = 3
_READ_OF_A_FILE = 1000


class Signal(Enum):
    SITEMAP = auto()
    UNDECLARED_COPY = auto()  # the sitemap that is named on the other host, as this host serves it
    TWIN = auto()  # the sitemap's URLs are on the name with or without www., which redirects here
    PREFIX = auto()  # the sitemap's URLs share a path or a port that the site does not have
    CANONICAL = auto()
    CANONICAL_PREFIX = auto()  # as PREFIX, for the canonical links
    REDIRECT = auto()
    FEED = auto()
    SITEMAP_LINE = auto()
    INDEX = auto()


class Placement(NamedTuple):
    signal: Signal
    base: str  # an origin, and for a prefix a path
    document: str
    clause: str  # for a message
    size: int  # how many URLs say so
    examples: tuple[str, ...] = ()  # URLs of the site's own, whose answers test the placement

    @property
    def host(self) -> str:
        return urls.split(self.base).host


def placements(site: Site) -> list[Placement]:
    found = (
        _by_redirect(site),
        _by_sitemaps(site) or _by_undeclared_copy(site),
        _by_twin(site),
        _by_prefix(site),
        _by_canonicals(site),
        _by_canonical_prefix(site),
        _by_feeds(site),
        _by_sitemap_lines(site),
        _by_index(site),
    )
    return [placement for placement in found if placement]


def own_entries(site: Site) -> int:
    """How many URLs of its own host the site's sitemaps list."""
    counts = (pair for _, document in site.target.tree.lists() for pair in document.hosts.items())
    return sum(count for host, count in counts if site.inventory.is_own_host(host))


def own_pages(site: Site) -> list[Artifact[Page]]:
    """Each HTML page that the site's own host served, once. Of a large site, the first."""
    starts = filter(None, (site.target.home, site.landing(site.target)))
    pages: dict[str, Artifact[Page]] = {}
    for found in (*starts, *site.pages.first):
        pages.setdefault(urls.page_key(found.url), found)
    return [
        found
        for found in pages.values()
        if found.document and found.document.html and site.inventory.is_inside(found.url)
    ]


def here(site: Site, url: str) -> str:
    """The same path on the site's own origin."""
    return site.target.base + urls.split(url).target


def asked_here(site: Site) -> list[Fetch]:
    """The fetches of what the site places elsewhere, from its own host."""
    return [fetch for fetch in site.evidence.of(Purpose.HERE) if site.inventory.is_own(fetch.url)]


def listed_pages(site: Site) -> list[Artifact[Page]]:
    """The pages of the sitemap that were asked for. Of a large site, the first."""
    lists = site.inventory.sitemap_lists
    return [found for found in site.pages.first if lists(urls.comparable(found.fetch.url))]


def _other_host(site: Site, counts: Counter[str]) -> str | None:
    """The host that has nearly all of these URLs. A hand-written home page does not count."""
    own = sum(count for host, count in counts.items() if site.inventory.is_own_host(host))
    for host, count in counts.most_common(2):
        total = counts.total() - (own == 1 and count > 1)
        if not site.inventory.is_own_host(host) and count >= _NEARLY_ALL * total:
            return host
    return None


def _examples(site: Site, links: Iterable[str], host: str) -> tuple[str, ...]:
    parsed = filter(None, map(urls.parse, links))
    inner = (here(site, str(url)) for url in parsed if url.host == host and urls.page_path(url))
    return tuple(itertools.islice(inner, _EXAMPLES))


def _by_entries(
    site: Site, signal: Signal, files: list[tuple[Artifact[Sitemap], Sitemap]]
) -> Placement | None:
    counts = sum((document.hosts for _, document in files), Counter[str]())
    host = _other_host(site, counts)
    for found, document in files:
        if host and host in document.hosts and host != found.host:  # not that host's own sitemap
            origin = next(text for (_, name, _), text in document.origins.items() if name == host)
            clause = f"{counts[host]:,} of the {counts.total():,} URLs in its sitemap"
            examples = _examples(site, (entry.url for entry in document.entries), host)
            return Placement(signal, origin, found.url, clause, counts[host], examples)
    return None


def _by_redirect(site: Site) -> Placement | None:
    home = site.target.home
    if not home or not urls.parse(home.url) or home.host == site.target.name:
        return None
    origin = urls.split(home.url).origin
    return Placement(Signal.REDIRECT, origin, home.fetch.url, "the redirect of its home page", 1)


def _by_sitemaps(site: Site) -> Placement | None:
    return _by_entries(site, Signal.SITEMAP, list(site.target.tree.lists()))


def _by_undeclared_copy(site: Site) -> Placement | None:
    fetches = asked_here(site)
    copies = (site.artifacts.as_sitemap(fetch) for fetch in fetches if fetch.parent is None)
    lists = [(f, f.document) for f in copies if f.document and f.document.kind != "index"]
    return _by_entries(site, Signal.UNDECLARED_COPY, lists)


def _by_twin(site: Site) -> Placement | None:
    """The placement on the name with or without `www.`, which only sends each page back here."""
    lists, home = list(site.target.tree.lists()), urls.split(site.target.base).host
    counts, twin = (
        sum((document.hosts for _, document in lists), Counter[str]()),
        urls.www_twin(home),
    )
    if counts[twin] < max(2, _NEARLY_ALL * counts.total()):
        return None
    there = [found for found in listed_pages(site) if urls.host_of(found.fetch.url) == twin]
    sent_back = [found for found in there if found.host == home and found.fetch.response]
    if len(sent_back) < max(2, _NEARLY_ALL * len(there)):
        return None
    clause = f"{counts[twin]:,} of the {counts.total():,} URLs in its sitemap, which redirect"
    origin = urls.split(sent_back[0].fetch.url).origin
    return Placement(Signal.TWIN, origin, lists[0][0].url, clause, counts[twin])


def _by_prefix(site: Site) -> Placement | None:
    """The placement by a path or port that all listed URLs share.

    A sitemap lists its home page, so its shortest URL is the base of the others.
    """
    lists = list(site.target.tree.lists())
    if not lists or not site.pages or not site.inventory.is_own(lists[0][0].url):
        return None
    listed = [str(url) for url in map(urls.parse, _listed_urls(site)) if url]
    base = min(listed, key=len, default="")
    if not base.endswith("/") or not all(url.startswith(base) for url in listed):
        return None
    sampled = [found for found in listed_pages(site) if found.fetch.url.startswith(base)]
    if any(found.document for found in sampled):
        return None
    is_dead_twin = _is_twin(site, base) and sampled and all(found.broken for found in sampled)
    if _path_and_port(base) == _path_and_port(site.target.front_page) and not is_dead_twin:
        return None
    inner = (site.target.front_page + url.removeprefix(base) for url in listed if url != base)
    examples = tuple(itertools.islice(inner, _EXAMPLES))
    clause = "the URLs in its sitemap"
    return Placement(Signal.PREFIX, base, lists[0][0].url, clause, len(listed), examples)


def _by_canonical_prefix(site: Site) -> Placement | None:
    """The placement when each page's canonical is its own address with another beginning."""
    right = site.target.front_page
    canonicals = {
        found.url: found.document.canonical
        for found in own_pages(site)
        if found.document and found.document.canonical
    }
    if len(set(canonicals.values())) < 2:
        return None  # one page is no base, however many name it
    bases = [named.removesuffix(url.removeprefix(right)) for url, named in canonicals.items()]
    if len(set(bases)) > 1 or not site.inventory.is_own(bases[0]):
        return None
    if _path_and_port(bases[0]) == _path_and_port(right) and not _is_twin(site, bases[0]):
        return None
    clause = f"the canonical links of {len(bases):,} pages"
    return Placement(Signal.CANONICAL_PREFIX, bases[0], right, clause, len(bases), (bases[0],))


def _is_twin(site: Site, url: str) -> bool:
    return site.inventory.is_own(url) and urls.host_of(url) not in site.target.names


def _path_and_port(url: str) -> tuple[str, int | None]:
    parsed = urls.split(url)
    return parsed.path, None if parsed.port in urls.DEFAULT_PORTS.values() else parsed.port


def _by_canonicals(site: Site) -> Placement | None:
    pages = own_pages(site)
    canonicals = {f.url: f.document.canonical for f in pages if f.document and f.document.canonical}
    counts = Counter(urls.split(url).host for url in canonicals.values())
    host = _other_host(site, counts)
    if not host:
        return None
    home = site.landing(site.target)
    of_home = canonicals.get(home.url) if home else None
    if urls.host_of(of_home or "") != host and counts[host] < max(2, len(pages) / 2):
        return None
    page, canonical = next(pair for pair in canonicals.items() if urls.host_of(pair[1]) == host)
    clause = f"the canonical links of {counts[host]:,} pages"
    if counts[host] == 1:
        clause = "the home page's canonical link"
    return Placement(Signal.CANONICAL, urls.split(canonical).origin, page, clause, counts[host])


def _by_feeds(site: Site) -> Placement | None:
    fetches = asked_here(site)
    copies = [site.artifacts.as_feed(fetch) for fetch in fetches if fetch.parent is None]
    feeds = [f for f in (*site.feeds, *copies) if f.document and site.inventory.is_own(f.url)]
    links = {link: f.url for f in feeds if f.document for link in f.document.links}
    counts = Counter(filter(None, map(urls.host_of, links)))
    host = _other_host(site, counts)
    if not host:
        return None
    first = next(link for link in links if urls.host_of(link) == host)
    origin, clause = urls.split(first).origin, "the links in its feed"
    examples = _examples(site, links, host)
    return Placement(Signal.FEED, origin, links[first], clause, counts[host], examples)


def _by_sitemap_lines(site: Site) -> Placement | None:
    target = site.target
    named = target.declared if target.owns_root else []
    clause = "the Sitemap line in its robots.txt"
    return _by_files(site, Signal.SITEMAP_LINE, named, target.robots.url, clause)


def _by_index(site: Site) -> Placement | None:
    files = site.target.tree.files
    indexes = [f.url for f in files.values() if f.document and site.inventory.is_own(f.url)]
    named = [url for url, found in files.items() if found.fetch.parent in indexes]
    index = files[named[0]].fetch.parent if named else None
    return _by_files(site, Signal.INDEX, named, index or "", "the files in its sitemap index")


def _by_files(
    site: Site, signal: Signal, named: list[str], document: str, clause: str
) -> Placement | None:
    hosts = {urls.split(url).host for url in named}
    if len(hosts) != 1 or site.inventory.is_own(named[0]):
        return None
    examples = _examples(site, _listed_urls(site), hosts.pop())
    return Placement(signal, urls.split(named[0]).origin, document, clause, len(named), examples)


def _listed_urls(site: Site) -> Iterator[str]:
    """The first URLs of each sitemap."""
    for _, document in site.target.tree.lists():
        yield from (entry.url for entry in itertools.islice(document.entries, _READ_OF_A_FILE))
