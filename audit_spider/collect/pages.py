"""Feeds, llms.txt and a sample of pages that is the same from run to run."""

import hashlib
import itertools
import re
from collections.abc import Iterable
from functools import partial

from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import Purpose, Reason, State
from audit_spider.site import intent
from audit_spider.site.inventory import SOURCES
from audit_spider.site.view import Site

USUAL_FEEDS = ("/feed.xml", "/feed/", "/rss.xml", "/atom.xml", "/index.xml", "/feed.json")
_MAX_FEEDS = 5
_NOT_A_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|ico|css|js|json|xml|rss|atom|txt|md|pdf|zip|t?gz|bz2|xz|exe|dmg"
    r"|mp[34]|webm|woff2?|asc|sha\d+)$|^/cdn-cgi/",
    re.IGNORECASE,
)


async def read_feeds_and_llms(visit: Visit) -> None:
    site = Site(visit.artifacts)
    target, inventory = site.target, site.inventory
    home = target.home.document if target.home and not target.moved_to else None
    home_url = f"{target.base}/"
    feeds = list(
        dict.fromkeys([*(home.feeds if home else ()), *intent.feeds(visit.config, site.domain)])
    )
    if (over := len(feeds) - _MAX_FEEDS) > 0:
        visit.evidence.cuts[Cut.FEEDS_NOT_READ] += over
    for url in feeds[:_MAX_FEEDS]:
        await visit.get(Purpose.FEED, url, home_url)
    for path in () if feeds else USUAL_FEEDS:
        fetch = await visit.get(Purpose.FEED, target.base + path)
        found = await visit.compute(partial(visit.artifacts.as_feed, fetch))
        if found.state is not State.ABSENT and found.reason != Reason.DISALLOWED:
            break
    for url in [url for url in (home.described_by if home else ()) if inventory.is_own(url)][:3]:
        await visit.get(Purpose.LLMS, url, home_url)
    await visit.get(Purpose.LLMS, f"{target.base}/llms.txt")


def _rank(url: str) -> bytes:
    return hashlib.blake2b(url.encode(), digest_size=8).digest()


def _lowest(candidates: Iterable[str], count: int) -> dict[str, str]:
    """The URLs with the lowest hashes, by comparable URL, in constant memory."""
    best: dict[bytes, tuple[str, str]] = {}
    for url in candidates:
        key = urls.comparable(url)
        best.setdefault(_rank(key), (key, url))
        if len(best) > 2 * count + 1000:
            best = dict(sorted(best.items())[:count])
    return dict(pair for _, pair in sorted(best.items())[:count])


def _listed_queue(site: Site, limit: int) -> list[str]:
    """The sources take turns, so that a big sitemap does not crowd out a small feed."""
    ranked = [_lowest(intent.pages(site.config, site.domain), limit + 1)]
    inventory = site.inventory
    ranked += [_lowest((url for url, _, _ in inventory.listed(s)), limit + 1) for s in SOURCES]
    queue: dict[str, str] = {}
    for turn in itertools.zip_longest(*(source.items() for source in ranked)):
        for key, url in filter(None, turn):
            queue.setdefault(key, url)
    return [str(urls.split(url)) for url in queue.values()]


class _Sampler:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.site = Site(visit.artifacts)
        self.inventory = self.site.inventory
        self.left = visit.config.max_pages
        self.taken: set[str] = set()
        self.linked: dict[str, str] = {}

    async def take(self, queue: Iterable[str]) -> None:
        for url in queue:
            if self.left <= 0 or self._visit.out_of_time:
                return
            if (key := urls.comparable(url)) not in self.taken:
                self.taken.add(key)
                self.linked.pop(key, None)
                self.left -= 1
                fetch = await self._visit.get(Purpose.PAGE, url)
                found = await self._visit.compute(partial(self._visit.artifacts.as_page, fetch))
                if found.document and self.inventory.is_own(found.url):
                    self.note_links((*found.document.hreflang, *found.document.links))

    def note_links(self, links: Iterable[str]) -> None:
        for url in links:
            key = urls.comparable(url)
            # A link with a query is more often a filter, a search or an action than a page.
            page = "?" not in key and not _NOT_A_PAGE.search(urls.split(url).path)
            if page and key not in self.taken and self.inventory.is_own(url):
                self.linked.setdefault(key, key)


async def sample_pages(visit: Visit) -> None:
    sampler, limit = _Sampler(visit), visit.config.max_pages
    target = sampler.site.target
    listed = await visit.compute(lambda: _listed_queue(sampler.site, limit))
    for origin in await visit.compute(lambda: _listed_origins(sampler.site)):
        await visit.robots(origin)
    await sampler.take(listed if len(listed) <= limit else listed[: limit - limit // 5])
    if not target.moved_to:
        await sampler.take([f"{target.base}/"])
    while sampler.linked and sampler.left > 0 and not visit.out_of_time:
        await sampler.take(_lowest(list(sampler.linked), sampler.left).values())
    await sampler.take(listed)
    if sampler.taken:
        await visit.get(Purpose.CONTROL, sampler.inventory.control_url)
    visit.heavy |= len(sampler.taken) > 20
    await visit.compute(lambda: _count_left_out(sampler))


def _listed_origins(site: Site) -> list[str]:
    """Their robots.txt files judge every listed URL, sampled or not."""
    documents = (document for _, document in site.target.tree.lists())
    found = {
        o: None for d in documents for (_, h, _), o in d.origins.items() if h in site.target.names
    }
    return list(found)[:8]


def _count_left_out(sampler: _Sampler) -> None:
    listed = (url for source in SOURCES for url, _, _ in sampler.inventory.listed(source))
    known = {hash(urls.comparable(url)) for url in listed}
    known.update(map(hash, sampler.linked))
    if left_out := len(known.difference(map(hash, sampler.taken))):
        sampler.site.evidence.cuts[Cut.PAGES_NOT_SAMPLED] = left_out
