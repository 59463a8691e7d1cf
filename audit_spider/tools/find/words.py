"""Words in any script, and how well a piece of text fits those that the user gave."""

import itertools
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from audit_spider.core import urls
from audit_spider.core.urls import Url

# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean: no space marks where a word ends.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # of India's scripts; \w leaves them out
_WORD = re.compile(rf"([{_UNSPACED}]+)|\d+|(?:[^\W\d_{_UNSPACED}]|[{_VOWEL_SIGNS}])+")
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_OWN_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ARABIC_ARTICLE = re.compile(r"\bال(?=\w{3})")
_SPELT_UMLAUT = re.compile(r"(?<=[aou])e")  # München is muenchen in a URL
_IDENTIFIER = re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{8,}\b", re.IGNORECASE)
_VIEW = re.compile(r"(?:/(?:amp|download|print|view|embed|full|abstract|pdf|html))+$")
_HAS_WORD = re.compile(r"[^\W\d_]{3}")
_SCRIPT = re.compile(r"\.(?:php|aspx?|cgi|jsp|cfm)$")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_ENDING = re.compile(r"(?:/index|/default)?(?:\.[A-Za-z]\w{1,4})?/*$")
_FILLERS = frozenset({"a", "an", "and", "for", "in", "of", "on", "the", "to", "with", "s"})
_NOT_VERBATIM = 0.9
_NEAR = 0.7  # the worth of another form of a word, as "agents" is of "agent"


def words_of(text: str) -> list[str]:
    """A text's words without case and accents. Text with no spaces gives pairs of characters."""
    if not text.isascii():
        bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text)).casefold()
        text = unicodedata.normalize("NFC", _ARABIC_ARTICLE.sub("", bare)).translate(_OWN_LETTERS)
    words = []
    for match in _WORD.finditer(text.lower()):
        if run := match[1]:
            words += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
        else:
            words.append(match[0])
    return [word for word in words if word not in _FILLERS] or words


def address_text(url: Url) -> str:
    """A URL's path and query as text, without an ending such as /index.html."""
    return unquote(f"{_ENDING.sub('', url.path)} {url.target.partition('?')[2]}").strip()


def slug_text(url: Url) -> str:
    """The part of a URL that names the document: its last segment with a word in it.

    The address of a script, such as view.php?title=glacier-melt, names it in a value instead.
    """
    query = urls.comparable(str(url)).partition("?")[2]
    values = [value for _, value in parse_qsl(query) if _HAS_WORD.search(value)]
    path = _IDENTIFIER.sub("", _VIEW.sub("", unquote(_ENDING.sub("", url.path))))
    segments = [segment for segment in path.split("/") if _HAS_WORD.search(segment)]
    if values and (_SCRIPT.search(url.path) or not segments):
        return max(values, key=len)
    return segments[-1] if segments else f"{path} {query}"


class Overlap(NamedTuple):
    """How one piece of text fits the query."""

    found: tuple[float, ...]  # for each term: 1 if it is there, less for a near form, else 0
    precision: float  # the share of the text's words that the query has; 1 only for the very same


class Query:
    def __init__(self, texts: Iterable[str]) -> None:
        self._phrase = words_of(" ".join(texts))
        self.terms = tuple(dict.fromkeys(self._phrase))

    def fit(self, text: str) -> Overlap | None:
        """How a text fits the query, or None when no term is in it."""
        phrase = words_of(text)
        words = [*phrase, *words_of(_HUMP.sub(" ", text))] if _HUMP.search(text) else phrase
        spellings = {*words, *map("".join, itertools.pairwise(phrase))}  # e-mail is also email
        for first, second in itertools.pairwise(self._phrase):
            if first + second in spellings:
                spellings.update((first, second))
        found = tuple(_worth(term, spellings, words) for term in self.terms)
        if not any(found):
            return None
        if phrase == self._phrase:
            return Overlap(found, 1)
        return Overlap(found, _NOT_VERBATIM * min(sum(found) / len(set(phrase)), 1))


def _worth(term: str, spellings: set[str], words: list[str]) -> float:
    if term in spellings:
        return 1
    if term.isdigit():
        return any(word.lstrip("0") == term.lstrip("0") for word in words if word.isdigit())
    return _NEAR if any(_is_near(term, word) for word in words) else 0


def _is_near(term: str, word: str) -> bool:
    """Whether a word is another form of a term.

    They differ in a short ending, or the term is part of a compound such as "annualreport".
    """
    if len(term) < 4:
        return word == f"{term}s" if term.isascii() else term in word and len(word) == 2
    if term[0] != word[0]:
        return len(term) >= 5 and term in word
    if _SPELT_UMLAUT.sub("", term) == _SPELT_UMLAUT.sub("", word):
        return True
    stem = max(4, len(term) - 3, len(word) - 3, min(len(term), len(word)) - 1)
    return term[:stem] == word[:stem] or (len(term) >= 5 and term in word)
