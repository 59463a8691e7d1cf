"""The order of listed pages: it takes from every list, and is the same from run to run."""

import hashlib
import itertools
from collections.abc import Iterable

from audit_spider.core import urls
from audit_spider.site import intent
from audit_spider.site.inventory import SOURCES
from audit_spider.site.view import Site

_SMALL_FILE = 20
"""A file with so few URLs is mostly kept by hand, for the pages that matter most."""

_SMALL_FILE_PACE = 10  # URLs that it gives while a larger one gives one


def rank(key: str) -> bytes:
    """The hash of a comparable URL. The lowest are asked for first."""
    return hashlib.blake2b(key.encode(), digest_size=8).digest()


def listed_queue(site: Site, count: int) -> list[str]:
    """Up to `count` URLs of each source. They take turns, so a big sitemap crowds out no feed."""
    sources = [_lowest(intent.pages(site.scope, site.domain), count)]
    sources += [_files_in_turn(site, source, count) for source in SOURCES]
    return [url for turn in itertools.zip_longest(*sources) for url in turn if url]


def _files_in_turn(site: Site, source: str, count: int) -> list[str]:
    """One source's URLs. Its files take turns, so six pages are not lost among thousands."""
    turns: list[tuple[float, str]] = []
    for _, listed in itertools.groupby(site.inventory.listed(source), key=lambda one: one[1]):
        lowest = _lowest((url for url, _, _ in listed), max(count, _SMALL_FILE + 1))
        pace = _SMALL_FILE_PACE if len(lowest) <= _SMALL_FILE else 1
        turns += [(number / pace, url) for number, url in enumerate(lowest)]
        if len(turns) > 4 * count:  # with room for URLs that several files list
            turns = sorted(turns)[: 2 * count]
    return [url for _, url in sorted(turns)]


def _lowest(listed: Iterable[str], count: int) -> list[str]:
    """The distinct URLs with the lowest hashes, in bounded memory."""
    by_rank: dict[bytes, str] = {}
    for url in listed:
        by_rank.setdefault(rank(urls.comparable(url)), url)
        if len(by_rank) > 2 * count + 100:
            by_rank = dict(sorted(by_rank.items())[:count])
    return [url for _, url in sorted(by_rank.items())[:count]]
