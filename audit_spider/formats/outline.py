"""Extracts a page's text, links and telling tags in one scan, with no Python call for each tag.

frostwork does the scan. It builds no tree and nests elements as libxml2 does. It can select what is
inside an element, but not what is outside one, and a selector such as `svg a` takes quadratic time
on deep nesting. So the markup is first given marks, which tell where each value was found.
"""

import html
import itertools
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

import frostwork

from audit_spider.core.model import Response
from audit_spider.formats import markup

UNFOLLOWED = ("nofollow", "ugc", "sponsored")  # values of rel

_TELLING = ("title", "base", "link", "meta", "script", "input", "area", "frame", "iframe")
_ATTRIBUTES = (
    *("href", "src", "rel", "type", "media", "lang", "hreflang"),
    *("name", "content", "http-equiv"),
)
_HIDING = ("svg", "template")
_MAX_MARKS = 50_000
_LONGEST_CACHED = 500  # characters of a tag

_SIGNATURE = re.compile(r"MkDocs version|Jekyll SEO tag|Yoast SEO")  # left in comments
_COMMENT = re.compile(r"<!--(.*?)(?:--!?>|\Z)", re.DOTALL)

# A mark is an attribute between form feeds, which are white space to HTML and rare in pages.
_ID, _HIDES = "spider-id", "spider-hides"
_FLAG = "spider-hidden-from-here"
_MARK = re.compile(rf"\f(?:(?=<)|(?:{_ID}|{_HIDES})=[\w-]+\f)")
_MARKED = (*_TELLING, *_HIDING, "body")
_INITIALS = "".join(name[0] + name[0].upper() for name in _MARKED)
_TAG_TO_MARK = re.compile(  # the look-ahead makes it three times as fast
    rf"<(?=[{_INITIALS}][a-zA-Z][a-zA-Z])(?i:({'|'.join(_MARKED)}))(?=[ \t\n\r\f/>])", re.ASCII
)
_ID_OF_TAG = re.compile(rf"<([a-zA-Z]+)\f{_ID}=([0-9]{{1,5}})\f")
_TAG_AFTER_NO_SPACE = re.compile(r"<(?=[a-zA-Z])(?<![ \n]<)")


class Tag(NamedTuple):
    name: str
    attributes: Mapping[str, str]  # and a title's "text"
    in_head: bool
    in_noscript: bool


class Text(NamedTuple):
    written: str
    words: list[str]
    even: str  # with one space between words

    @classmethod
    def of(cls, written: str) -> "Text":
        words = written.split()
        return cls(written, words, " ".join(words))


class Outline(NamedTuple):
    """What a page holds outside its templates and SVG images. References are as written."""

    title: str
    text: Text  # all that is visible
    hrefs: list[str]  # of each <a>, repeats kept
    unfollowed: list[str]  # those of them with rel=nofollow or the like
    tags: list[Tag]  # the telling ones, and the scripts of templates and images too
    complete: bool


@lru_cache(maxsize=2)
def of(response: Response) -> Outline:
    """Scan a page. The result is cached, as both classifying and parsing need it."""
    source, whole = markup.source_of(response)
    source, all_marked = _marked(source)
    found = _scanner(hiding=_FLAG in source).extract(source).to_dict()
    hidden_text, hidden_hrefs = found.get("hidden_text", []), found.get("hidden_hrefs", [])
    tags = list(_shown_tags(found))
    titles = (tag.attributes.get("text") for tag in tags if tag.name == "title")
    return Outline(
        title=markup.tidied(next(filter(None, titles), "")),
        text=Text.of(_shown(found["text"], hidden_text).replace("\0", "")),
        hrefs=_shown(found["hrefs"], hidden_hrefs).split("\0")[:-1],
        unfollowed=_shown(found["unfollowed"], hidden_hrefs).split("\0")[:-1],
        tags=tags,
        complete=whole and all_marked,
    )


@cache
def _scanner(hiding: bool) -> frostwork.Page:
    """The compiled selectors. Each costs time, so those for hidden content are optional."""
    unfollowed = ", ".join(f"[rel*={relation} i]" for relation in UNFOLLOWED)
    columns = {
        "text": ":not(script, style, title)::text",
        "hrefs": "a::attr(href)",
        "unfollowed": f"a:is({unfollowed})::attr(href)",
        "tags": f":is({', '.join(_TELLING)})",
        "in_body": f"body ::attr({_ID}), body ~ * ::attr({_ID}), html ~ * ::attr({_ID})",
        "in_noscript": f"noscript ::attr({_ID})",
    }
    if hiding:
        hider = f":is({', '.join(_HIDING)})"
        columns["hidden_ids"] = f"{hider} ::attr({_ID})"
        columns["hidden_text"] = f"{hider}::attr({_HIDES}), {hider} ::text"
        columns["hidden_hrefs"] = f"{hider}::attr({_HIDES}), {hider} ::attr(href)"
        columns["text"] += f", {columns['hidden_text']}"
        columns["hrefs"] += f", {columns['hidden_hrefs']}"
        columns["unfollowed"] += f", {columns['hidden_hrefs']}"
    return _compiled(columns)


def _compiled(columns: Mapping[str, str]) -> frostwork.Page:
    scanner = frostwork.Page()
    for name, selector in columns.items():
        scanner.field_all(name, selector)
    return scanner


_TAG_SCANNER = _compiled(
    {name: f"::attr({name})" for name in _ATTRIBUTES} | {"text": "title::text"}
)


def _marked(source: str) -> tuple[str, bool]:
    """Give the telling tags ids, flag those that hide, and make each start tag end a word.

    Also tell whether that was all of them. If they are too many, the markup is cut short.
    """
    numbers = itertools.count()

    def mark(tag: re.Match[str]) -> str:
        attribute = f"{_HIDES}={_FLAG}" if tag[1].lower() in _HIDING else f"{_ID}={next(numbers)}"
        return f"{tag[0]}\f{attribute}\f"

    source = _COMMENT.sub(_with_generator_tag, source)
    source, marks = _TAG_TO_MARK.subn(mark, source, _MAX_MARKS)
    if marks == _MAX_MARKS:
        source = source[: max(source.rfind(f"\f{name}=") for name in (_ID, _HIDES))]
    return _TAG_AFTER_NO_SPACE.sub("\f<", source), marks < _MAX_MARKS


def _with_generator_tag(comment: re.Match[str]) -> str:
    """Put a meta tag before a comment that names a generator, as the scan sees no comments."""
    if not _SIGNATURE.search(comment[1]):
        return comment[0]
    # No quotes, which would end an attribute that only quotes a comment.
    content = html.escape(markup.tidied(comment[1])).replace(" ", "&#32;")
    return f"<meta name=generator content={content}>{comment[0]}"


def _unmarked(value: str) -> str:
    """Take out the marks that went into a value because it quotes a tag."""
    return _MARK.sub("", value) if "\f" in value else value


def _shown(values: list[str], hidden: list[str]) -> str:
    """Join the values that are not hidden. Each ends in NUL, which none contains.

    Both lists have a flag where a hiding element starts, and its content comes straight after.
    """
    joined = "\0".join([*values, ""])
    if hidden:
        runs, hidden_runs = joined.split(f"{_FLAG}\0"), "\0".join([*hidden, ""]).split(f"{_FLAG}\0")
        joined = "".join(map(str.removeprefix, runs, hidden_runs))
    return _unmarked(joined)


def _shown_tags(found: Mapping[str, list[str]]) -> Iterator[Tag]:
    hidden, in_noscript = set(found.get("hidden_ids", ())), set(found["in_noscript"])
    first = found["in_body"][0][:5] if found["in_body"] else ""
    body_start = int(first) if first.isdecimal() else _MAX_MARKS
    for source in found["tags"]:
        if marked := _ID_OF_TAG.match(source):
            name, tag_id = marked[1].lower(), marked[2]
            if name == "script" or tag_id not in hidden:
                read = _known_attributes if len(source) <= _LONGEST_CACHED else _attributes
                attributes = read(f"<{name}{source[marked.end() :]}")
                yield Tag(name, attributes, int(tag_id) < body_start, tag_id in in_noscript)


def _attributes(source: str) -> Mapping[str, str]:
    found = _TAG_SCANNER.extract(source).to_dict()
    return {name: _unmarked(values[0]) for name, values in found.items() if values}


_known_attributes = lru_cache(maxsize=1024)(_attributes)  # a site's pages share most such tags
