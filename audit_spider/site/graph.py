"""Which pages link to which: the inlinks and the depth of every URL, from one pass."""

from array import array
from collections import deque
from collections.abc import Iterable, Set

from audit_spider.core.pagelog import Mark, PageLog

_SOURCES_KEPT = 3


class Graph:
    def __init__(self, log: PageLog, home_pages: Iterable[str], aliases: Set[int]) -> None:
        """Walk the links breadth first from the comparable URLs of the home pages.

        The links of `aliases`, which are further URLs of other pages, are not counted again.
        """
        size = len(log.urls)
        self.inlinks = array("i", [0]) * size
        self._log = log
        self._aliases = aliases
        self._depths = array("i", [-1]) * size
        self._sources = array("i", [0]) * (size * _SOURCES_KEPT)
        self._is_named = bytearray(size)  # by a redirect, a canonical or a language version
        self._walk([log.numbers[url] for url in home_pages if url in log.numbers])
        for number in log.having(Mark.ANSWERED):
            if self._depths[number] < 0:
                self._count_links_of(number)
        for number in log.redirects:
            self._name_redirects_of(number)
        for number, url in enumerate(log.urls):
            if "?" in url and self.inlinks[number] and not log.has(number, Mark.ANSWERED):
                # It was left out, and most likely shows the page that has no query.
                self._is_named[log.numbers.get(url.partition("?")[0], number)] = True

    def depth(self, number: int) -> int | None:
        return self._depths[number] if self._depths[number] >= 0 else None

    def sources(self, number: int) -> list[str]:
        """The first few pages that link to a URL, the nearest to the home page first."""
        start = number * _SOURCES_KEPT
        kept = self._sources[start : start + min(self.inlinks[number], _SOURCES_KEPT)]
        return [self._log.urls[source] for source in kept]

    def leads_to(self, url: str) -> bool:
        """Whether another page names a comparable URL, or one that redirects to it."""
        number = self._log.numbers.get(url)
        return number is not None and bool(self.inlinks[number] or self._is_named[number])

    def _walk(self, starts: list[int]) -> None:
        depths, waiting = self._depths, deque[int]()

        def reach(number: int | None, depth: int) -> None:
            while number is not None and depths[number] < 0:  # a redirect adds no depth
                depths[number] = depth
                waiting.append(number)
                number = self._log.redirects.get(number)

        for start in starts:
            self._is_named[start] = True
            reach(start, 0)
        while waiting:
            source = waiting.popleft()
            if self._log.has(source, Mark.ANSWERED):
                for target in self._count_links_of(source):
                    if depths[target] < 0:
                        reach(target, depths[source] + 1)

    def _count_links_of(self, source: int) -> list[int]:
        links, inlinks = self._log.links(source), self.inlinks
        targets = [number if number >= 0 else ~number for number in links.anchors]
        for target in () if source in self._aliases else targets:
            if target != source:
                if (count := inlinks[target]) < _SOURCES_KEPT:
                    self._sources[target * _SOURCES_KEPT + count] = source
                inlinks[target] = count + 1
        for target in links.related:
            if target != source:
                self._is_named[target] = True
        return targets

    def _name_redirects_of(self, number: int) -> None:
        if self.inlinks[number] or self._is_named[number]:
            while (number := self._log.redirects.get(number, -1)) >= 0:
                if self._is_named[number]:
                    return
                self._is_named[number] = True
