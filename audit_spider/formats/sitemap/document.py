"""What a sitemap is once it has been read, and the limits on reading it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import NamedTuple

from audit_spider.core.spool import Spool, SpooledList
from audit_spider.formats.problems import Problem

NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
MAX_ENTRIES = 50_000
MAX_BYTES = 52_428_800
MAX_ARTICLES = 1000

# We read past the protocol's limits, so that a file just over them is still read whole.
READ_ENTRIES = 200_000
READ_TAGS = 2_000_000
READ_BYTES = 64 << 20

Hreflang = tuple[tuple[str, str], ...]  # each alternate's language and URL
EntryFields = tuple[str, str | None, int, Hreflang]


class SitemapEntry(NamedTuple):
    url: str  # as written
    lastmod: str | None
    line: int
    hreflang: Hreflang = ()

    @property
    def alternates(self) -> tuple[str, ...]:
        return tuple(url for _, url in self.hreflang)


class Entries:
    """Entries in a spool. They are kept as plain tuples, which pickle several times as fast."""

    def __init__(self, spool: Spool) -> None:
        self._tuples: SpooledList[EntryFields] = SpooledList(spool)
        self.append = self._tuples.append
        self.flush = self._tuples.flush

    def __len__(self) -> int:
        return len(self._tuples)

    def __iter__(self) -> Iterator[SitemapEntry]:
        return map(partial(tuple.__new__, SitemapEntry), self._tuples)


@dataclass
class Sitemap:
    """Its entries and problems stay in a spool. Only their totals are held in memory."""

    kind: str  # urlset, index, text, rss or atom
    entries: Entries
    problems: SpooledList[Problem]
    complete: bool = True
    size: int = 0  # uncompressed bytes
    generator: str = ""  # what precedes the root, in lower case: generators sign there
    articles: int = 0  # entries with the news extension
    codes: set[str] = field(default_factory=set)  # of its problems
    hosts: Counter[str] = field(default_factory=Counter)  # entries by host
    origins: dict[tuple[str, str, int], str] = field(default_factory=dict)  # by scheme, host, port
    alternate_hosts: set[str] = field(default_factory=set)
    days: Counter[date] = field(default_factory=Counter)  # entries by the UTC day of lastmod

    def report(self, code: str, line: int | None, message: str, url: str | None = None) -> None:
        self.codes.add(code)
        self.problems.append(Problem(code, line, message, url))
