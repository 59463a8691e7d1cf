"""Extracts a page's text, links and telling tags in one scan, with no Python call for each tag.

frostwork does the scan. It builds no tree and nests elements as libxml2 does. It can select what is
inside an element but not what is outside one, so what is hidden is selected apart and taken away.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import frostwork

from audit_spider.core.model import Response
from audit_spider.formats import markup

UNFOLLOWED = ("nofollow", "ugc", "sponsored")  # values of rel

_ATTRIBUTES = (
    *("href", "src", "rel", "type", "media", "lang", "hreflang"),
    *("name", "content", "http-equiv"),
)
_TELLING = ":is(base, link, meta, input, area, frame, iframe)"
_HIDING = ":is(svg, template)"
# Of these two tags only a few kinds say anything to us, and each other would cost a scan.
_IDLE = re.compile(
    r"<(?:meta|input)(?!.*(?:bot|slurp|yandex|generator|refresh|password))", re.I | re.S
)
_TAG_NAME = re.compile(r"<([a-zA-Z]+)")
_START = 1600  # characters
_MAX_TAGS = 50_000
_LONGEST_CACHED = 500  # characters of a tag
_SIGNATURES = ("MkDocs version", "Jekyll SEO tag", "Yoast SEO")  # left in comments
_COMMENT_OR_SCRIPT = re.compile(r"<!--(.*?)(?:--!?>|\Z)|<script.*?(?:</script|\Z)", re.DOTALL)


class Tag(NamedTuple):
    name: str
    attributes: Mapping[str, str]
    in_head: bool  # known only of a <link>
    in_noscript: bool  # known only of a <meta>


class Outline(NamedTuple):
    """What a page holds outside its templates and SVG images. References are as written."""

    title: str
    text: str  # all that is visible, with its white space as written
    hrefs: list[str]  # of each <a>, repeats kept
    unfollowed: list[str]  # those of them with rel=nofollow or the like
    tags: list[Tag]  # the telling ones
    scripts: list[str]  # their sources, wherever they are
    has_inline_script: bool
    signatures: list[str]  # the comments that name a generator
    complete: bool

    @property
    def start(self) -> str:
        """Enough of its text to tell it from any notice, with single spaces."""
        start = " ".join(self.text[: 2 * _START].split())
        return start if len(start) >= _START else " ".join(self.text.split())


def _compiled(columns: Mapping[str, str]) -> frostwork.Page:
    scanner = frostwork.Page()
    for name, selector in columns.items():
        scanner.field_all(name, selector)
    return scanner


_HIDDEN_TEXT, _HIDDEN_HREFS = f"{_HIDING} ::text", f"{_HIDING} ::attr(href)"
_UNFOLLOWED = ", ".join(f"[rel*={relation} i]" for relation in UNFOLLOWED)
_SCANNER = _compiled(
    {
        "titles": "title::text",
        "hidden_titles": f"{_HIDING} title::text",
        # All that is to be taken away must have been selected.
        "text": f":not(script, style, title)::text, {_HIDDEN_TEXT}",
        "hidden_text": _HIDDEN_TEXT,
        "hrefs": f"a::attr(href), {_HIDDEN_HREFS}",
        "unfollowed": f"a:is({_UNFOLLOWED})::attr(href), {_HIDDEN_HREFS}",
        "hidden_hrefs": _HIDDEN_HREFS,
        "tags": _TELLING,
        "hidden_tags": f"{_HIDING} {_TELLING}",
        "links_in_head": "head link",
        "in_noscript": "noscript meta",
        "scripts": "script::attr(src)",
        "inline_scripts": "script::text",
    }
)
_LATE_LINKS = _compiled({"links": "body link, body ~ link, body ~ * link, html ~ * link"})
_TAG_SCANNER = _compiled({name: f"::attr({name})" for name in _ATTRIBUTES})


@lru_cache(maxsize=2)
def of(response: Response) -> Outline:
    """Scan a page. The result is cached, as both classifying and parsing need it."""
    source, whole = markup.source_of(response)
    found = _SCANNER.extract(source).to_dict()
    titles = _without(found["titles"], found["hidden_titles"])
    return Outline(
        title=markup.tidied(titles[0]) if titles else "",
        text=" ".join(_without(found["text"], found["hidden_text"])),
        hrefs=_without(found["hrefs"], found["hidden_hrefs"]),
        unfollowed=_without(found["unfollowed"], found["hidden_hrefs"]),
        tags=list(_shown_tags(source, found)),
        scripts=found["scripts"],
        has_inline_script=bool(found["inline_scripts"]),
        signatures=_signatures(source),
        complete=whole and len(found["tags"]) <= _MAX_TAGS,
    )


def _without(values: list[str], hidden: list[str]) -> list[str]:
    """The values in their order, less the first that equals each hidden one."""
    if not hidden:
        return values
    left, shown = Counter(hidden), []
    for value in values:
        if left.get(value):
            left[value] -= 1
        else:
            shown.append(value)
    return shown


def _shown_tags(page: str, found: Mapping[str, list[str]]) -> Iterator[Tag]:
    sources = found["tags"][:_MAX_TAGS]
    tags = [_known_tag(one) if len(one) <= _LONGEST_CACHED else _tag(one) for one in sources]
    relations = [attributes.get("rel") for name, attributes in tags if name == "link"]
    in_head = len(relations)
    # A link between </head> and <body> counts as in the head, which takes a second scan to tell.
    if set(relations[len(found["links_in_head"]) :]) - {"stylesheet", "preload"}:
        in_head -= len(_LATE_LINKS.extract(page).get_all("links"))
    hidden, in_noscript = Counter(found["hidden_tags"]), set(found["in_noscript"])
    for source, (name, attributes) in zip(sources, tags, strict=True):
        in_head -= name == "link"
        if hidden.get(source):
            hidden[source] -= 1
        elif name:
            yield Tag(name, attributes, in_head >= 0, source in in_noscript)


def _tag(source: str) -> tuple[str, Mapping[str, str]]:
    """The name and the attributes of a tag, or no name for one that tells us nothing."""
    if _IDLE.match(source) or not (name := _TAG_NAME.match(source)):
        return "", {}
    found = _TAG_SCANNER.extract(source).to_dict()
    return name[1].lower(), {key: values[0] for key, values in found.items() if values}


_known_tag = lru_cache(maxsize=1024)(_tag)  # a site's pages share most of their tags


def _signatures(source: str) -> list[str]:
    """The comments that name a generator, which the scan does not see."""
    if "<!--" not in source or not any(signature in source for signature in _SIGNATURES):
        return []
    comments = _COMMENT_OR_SCRIPT.findall(source)
    return [text for text in comments if any(signature in text for signature in _SIGNATURES)][:5]
