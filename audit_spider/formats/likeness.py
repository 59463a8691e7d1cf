"""Tells whether two pages are near-duplicates, from a small sample of their words."""

import re
import zlib
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from audit_spider.core.urls import Url

_WORDS_KEPT = 200
_SHARED = 0.8  # of the words of two pages that are alike
_WORD = re.compile(r"[\w-]+")
_DIGIT = re.compile(r"[0-9]")


class Sketch(NamedTuple):
    """The hashes of a page's title words, and the lowest of those of its text."""

    title: Sequence[int] = ()
    text: Sequence[int] = ()

    @classmethod
    def of(cls, title: str, text: str, asked: Url) -> "Sketch":
        return cls(_lowest_hashes(title, asked), _lowest_hashes(text, asked))

    def resembles(self, other: "Sketch", apart_from: str = "") -> bool:
        ignored = {_hash(apart_from)}
        same_title = set(self.title) - ignored == set(other.title) - ignored
        ours, theirs = set(self.text) - ignored, set(other.text) - ignored
        return same_title and len(ours & theirs) >= _SHARED * len(ours | theirs)


def _lowest_hashes(text: str, asked: Url) -> Sequence[int]:
    """Hash a text's words, without the host, path and numbers that a catch-all page echoes."""
    text = text.lower().replace(asked.host, " ")
    if len(asked.path) > 1:
        text = text.replace(asked.path.lower(), " ")
    words = (word for word in set(_WORD.findall(text)) if not _DIGIT.search(word))
    return array("I", sorted(map(_hash, words))[:_WORDS_KEPT])


def _hash(word: str) -> int:
    return zlib.crc32(word.encode())
