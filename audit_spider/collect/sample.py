"""A sample of pages that takes from every list, and is the same from run to run."""

import hashlib
import itertools
import re
from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import Fetch, Purpose
from audit_spider.formats import placeholders
from audit_spider.site import intent
from audit_spider.site.inventory import SOURCES
from audit_spider.site.view import Site

_SMALL_FILE = 20
"""A file with so few URLs is mostly kept by hand, for the pages that matter most."""
_SMALL_FILE_PACE = 10  # URLs that it gives while a larger one gives one
_MAX_ORIGINS = 8
_NOT_A_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|ico|css|js|json|xml|rss|atom|txt|md|pdf|zip|t?gz|bz2|xz|exe|dmg"
    r"|mp[34]|webm|woff2?|asc|sha\d+)$|^/cdn-cgi/",
    re.IGNORECASE,
)


class _Pick(NamedTuple):
    url: str
    alternates: tuple[str, ...] = ()  # those that its sitemap gives


class _HashSample:
    """Keeps the URLs with the lowest hashes, of all that are added."""

    def __init__(self, count: int, picks: Iterable[_Pick] = ()) -> None:
        self._count = count
        self._by_hash: dict[bytes, _Pick] = {}
        for pick in picks:
            self.add(pick)

    def add(self, pick: _Pick) -> None:
        key = urls.comparable(pick.url).encode()
        self._by_hash.setdefault(hashlib.blake2b(key, digest_size=8).digest(), pick)
        if len(self._by_hash) > 2 * self._count + 100:
            self._by_hash = dict(sorted(self._by_hash.items())[: self._count])

    def drain(self) -> list[_Pick]:
        """Remove and return the kept URLs, the lowest hash first."""
        kept, self._by_hash = self._by_hash, {}
        return [pick for _, pick in sorted(kept.items())[: self._count]]


def _listed_queue(site: Site, limit: int) -> list[_Pick]:
    """The listed URLs. Sources take turns, so a big sitemap does not crowd out a small feed."""
    withheld = map(_Pick, intent.pages(site.scope, site.domain))
    sources = [_HashSample(limit + 1, withheld).drain()]
    sources += [_files_in_turn(site, source, limit + 1) for source in SOURCES]
    queue: dict[str, _Pick] = {}
    for turn in itertools.zip_longest(*sources):
        for pick in filter(None, turn):
            queue.setdefault(urls.comparable(pick.url), pick)
    return list(queue.values())


def _files_in_turn(site: Site, source: str, count: int) -> list[_Pick]:
    """One source's URLs. Its files take turns, so six pages are not lost among thousands."""
    turns: list[tuple[float, _Pick]] = []
    for _, listed in itertools.groupby(site.inventory.listed(source), key=lambda one: one[1]):
        picks = (_Pick(url, entry.alternates if entry else ()) for url, _, entry in listed)
        lowest = _HashSample(max(count, _SMALL_FILE + 1), picks).drain()
        pace = _SMALL_FILE_PACE if len(lowest) <= _SMALL_FILE else 1
        turns += [(number / pace, pick) for number, pick in enumerate(lowest)]
    return [pick for _, pick in sorted(turns)]


class _Sampler:
    """Fetches pages within --max-pages, and keeps a frontier of what they link to."""

    def __init__(self, visit: Visit) -> None:
        self.site = Site(visit.artifacts)
        self.left = visit.scope.max_pages
        self.taken: set[str] = set()
        self._visit = visit
        self._inventory = self.site.inventory
        self._alternates = _HashSample(self.left)
        self._linked = _HashSample(2 * self.left)  # some will have been taken by their turn
        self._seen = array("q")  # the hash of every page that was linked, to count them

    async def take(self, queue: Iterable[_Pick], keep: int = 0) -> None:
        """Fetch pages until only `keep` places of the sample are left."""
        for pick in queue:
            if self.left <= keep:
                return
            if urls.comparable(pick.url) not in self.taken:
                self.left -= 1
                await self.examine(pick)

    async def take_linked(self) -> None:
        """Fetch the pages that the sampled ones link to, until the sample is full.

        Language versions get the first half of the places, since a broken one is a finding.
        """
        while self.left > 0:
            before = self.left
            alternates = self._alternates.drain()
            await self.take(alternates, keep=self.left // 2)
            await self.take(self._linked.drain())
            await self.take(alternates)
            if self.left == before:
                return

    async def examine(self, pick: _Pick) -> None:
        """Fetch one page, and add its links to the frontier."""
        if self._visit.out_of_time:
            self._visit.evidence.cuts[Cut.REQUESTS_OVER_TIME] += 1
            self.left = 0
            return
        self.taken.add(urls.comparable(pick.url))
        fetch = await self._visit.get(Purpose.PAGE, str(urls.split(pick.url)))
        await self._visit.compute(self._note_links, pick, fetch)

    def _note_links(self, pick: _Pick, fetch: Fetch) -> None:
        found = self._visit.artifacts.as_page(fetch)
        page = found.document
        if not page or not self._inventory.is_own(found.url):
            return
        for key in self._new([*page.hreflang, *filter(urls.parse, pick.alternates)]):
            if self._can_be_asked(key):
                self._alternates.add(_Pick(key))
                self._seen.append(hash(key))
        for key in self._new(filter(None, [page.refreshes_to, *page.links])):
            # A link with a query is more often a filter, a search or an action than a page.
            is_page = "?" not in key and not _NOT_A_PAGE.search(urls.split(key).path)
            if is_page and self._inventory.is_inside(key):
                self._linked.add(_Pick(key))
                self._seen.append(hash(key))

    def _can_be_asked(self, url: str) -> bool:
        if self._inventory.is_own(url):
            return True
        is_real = placeholders.kind_of(urls.split(url).host, self.site.domain) is None
        return is_real and not self.site.scope.stands_in

    def _new(self, links: Iterable[str]) -> Iterator[str]:
        return (key for key in map(urls.comparable, links) if key not in self.taken)

    def count_left_out(self) -> int:
        listed = (url for source in SOURCES for url, _, _ in self._inventory.listed(source))
        known = {hash(urls.comparable(url)) for url in listed}
        known.update(self._seen)
        return len(known.difference(map(hash, self.taken)))


async def sample_pages(visit: Visit) -> None:
    """Fetch the pinned pages, then a sample of the listed and the linked ones."""
    sampler, limit = _Sampler(visit), visit.scope.max_pages
    site = sampler.site
    listed = await visit.compute(_listed_queue, site, limit)
    for origin in await visit.compute(_listed_origins, site):
        await visit.robots(origin)
    for url in site.inventory.pinned:
        await sampler.examine(_Pick(url))
    await sampler.take(listed, keep=0 if len(listed) <= limit else limit // 5)
    if not site.target.moved_to:
        await sampler.take([_Pick(site.target.front_page)])
    await sampler.take_linked()
    await sampler.take(listed)
    if sampler.taken:
        await visit.get(Purpose.CONTROL, site.inventory.control_url)
    visit.heavy |= len(sampler.taken) > 20
    if left_out := await visit.compute(sampler.count_left_out):
        visit.evidence.cuts[Cut.PAGES_NOT_SAMPLED] = left_out


def _listed_origins(site: Site) -> list[str]:
    """The site's own origins in its sitemaps, whose robots.txt files judge every listed URL."""
    origins = (
        origin
        for _, document in site.target.tree.lists()
        for (_, host, _), origin in document.origins.items()
        if host in site.target.names
    )
    return list(dict.fromkeys(origins))[:_MAX_ORIGINS]
