"""The URLs that a site's sitemaps list, and how two such lists differ.

The lists can hold a million URLs each, so only their hashes are kept in memory.
"""

import re
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, filterfalse
from operator import not_
from typing import Any

from audit_spider.core import urls

_IS_COMPARABLE = re.compile(r"https?://[a-z0-9.-]+\.[a-z]+/[A-Za-z0-9/._~-]*")  # as most URLs are


class _SortedHashes(Set[int]):
    """A set in an eighth of the memory."""

    def __init__(self, hashes: Iterable[int]) -> None:
        self._sorted = array("q", sorted(hashes))

    def __contains__(self, value: Any) -> bool:
        place = bisect_left(self._sorted, value)
        return place < len(self._sorted) and self._sorted[place] == value

    def __iter__(self) -> Iterator[int]:
        return iter(self._sorted)

    def __len__(self) -> int:
        return len(self._sorted)


@dataclass(eq=False)
class ListedUrls:
    origin: str
    own: Callable[[], Iterator[str]]  # each entry of the target's sitemaps, repeats included
    of_siblings: Callable[[], Iterator[str]]

    def __iter__(self) -> Iterator[str]:
        return self.own()

    @cached_property
    def keys(self) -> Set[int]:
        """The hash of each URL's comparable form, as in `Inventory.keys`."""
        odd = filterfalse(_IS_COMPARABLE.fullmatch, self)
        whole = (self.origin + url if url.startswith("/") else url for url in odd)
        return _SortedHashes(chain(self.hashes, map(hash, map(urls.comparable, whole))))

    @cached_property
    def hashes(self) -> "array[int]":
        return array("q", map(hash, self))

    @cached_property
    def _firsts(self) -> bytearray:
        has_repeats = len(set(self.hashes)) < len(self.hashes)
        return _unseen(self.hashes, ()) if has_repeats else bytearray([True]) * len(self.hashes)

    @property
    def count(self) -> int:
        return self._firsts.count(True)

    def distinct(self) -> Iterator[str]:
        return compress(self, self._firsts)


class ListChange:
    """The URLs that left and entered between two lists."""

    def __init__(self, old: ListedUrls, new: ListedUrls) -> None:
        self.old, self.new = old, new
        self._left = _unseen(old.hashes, new.hashes)
        self._entered = _unseen(new.hashes, old.hashes)
        self.left_count = self._left.count(True)
        self.entered_count = self._entered.count(True)

    def left(self) -> Iterator[str]:
        return compress(self.old, self._left) if self.left_count else iter(())

    def entered(self) -> Iterator[str]:
        return compress(self.new, self._entered) if self.entered_count else iter(())

    @cached_property
    def _left_names(self) -> "array[int]":
        return array("q", map(_name, self.left()))

    @cached_property
    def _renamed(self) -> bytearray:
        """For each URL that left, whether one with the same last path segment entered."""
        return _paired(self._left_names, map(_name, self.entered()))

    def gone(self) -> Iterator[str]:
        """The URLs that left, and that no new one is named like."""
        return compress(self.left(), map(not_, self._renamed))

    def count_accounted_for(self, was_given_up: Callable[[str], bool]) -> int:
        """How many of those gone were given up, a second spelling, or taken by a sibling host."""
        known = set(map(hash, self.old.of_siblings()))
        taken_over = (_name(url) for url in self.new.of_siblings() if hash(url) not in known)
        gone_names = compress(self._left_names, map(not_, self._renamed))
        at_siblings = _paired(gone_names, taken_over)
        names = set(self._left_names)  # only URLs with these can be the same page
        spellings = {_spelling(url) for url in self.new if _name(url) in names}
        return sum(
            bool(at_sibling or was_given_up(url) or (spellings and _spelling(url) in spellings))
            for url, at_sibling in zip(self.gone(), at_siblings, strict=True)
        )


def _unseen(hashes: Sequence[int], others: Sequence[int]) -> bytearray:
    """For each hash, whether it is neither among the others nor a repeat."""
    if hashes == others:  # as in most weeks
        return bytearray(len(hashes))
    seen, marks = set(others), bytearray(len(hashes))
    for place, value in enumerate(hashes):
        if value not in seen:
            marks[place] = True
            seen.add(value)
    return marks


def _paired(hashes: Iterable[int], others: Iterable[int]) -> bytearray:
    """For each hash, whether an equal one of the others is still free to pair with it."""
    free, marks = Counter(others), bytearray()
    for value in hashes:
        if is_free := free.get(value, 0) > 0:
            free[value] -= 1
        marks.append(is_free)
    return marks


def _name(url: str) -> int:
    """The hash of what a move to another scheme, host, folder or ending leaves the same."""
    path = url.partition("://")[2].partition("/")[2].lower()
    path = path.removesuffix("index.html").rstrip("/").removesuffix(".html")
    return hash(path.rpartition("/")[2])


def _spelling(url: str) -> int:
    """The hash of a page, whatever its scheme, and with or without `www.`."""
    return hash(urls.without_www(urls.page_key(url).partition("://")[2]))
