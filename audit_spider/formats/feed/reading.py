"""Telling a feed's format from its bytes, and reading it through."""

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from audit_spider.core.model import Response
from audit_spider.formats import body, xmlstream
from audit_spider.formats.feed import rules
from audit_spider.formats.feed.items import Item, json_item, read_item
from audit_spider.formats.problems import Problem
from audit_spider.formats.salvage import Salvage
from audit_spider.formats.xmlstream import Element, Shape

READ_BYTES = 16 << 20
SHAPES = {"rss": Shape("rss", "item", "channel"), "atom": Shape("feed", "entry")}
_RSS_1 = Shape("RDF", "item")  # a feed, but no form of sitemap
_READ_ITEMS = 20_000
_LONGEST_TITLE = 300


@dataclass
class Feed:
    kind: str  # rss, rdf, atom or json
    links: dict[str, str | None] = field(default_factory=dict)  # absolute URL -> date as written
    titles: dict[str, str] = field(default_factory=dict)  # by the same URLs
    problems: list[Problem] = field(default_factory=list)
    generator: str = ""  # the program that says it wrote the feed
    complete: bool = True


_Parts = tuple[dict[str, str], list[Item]]  # the feed's own fields, and its entries


def parse(response: Response, url: str, at: float) -> Feed | None:
    """Read the feed served from `url` at the time `at`. None if it is not a feed."""
    content = body.Content(response, READ_BYTES)
    head, chunks = body.peek(iter(content), body.CHUNK)
    kind = _kind(body.to_text(head))
    if kind is None:
        return None
    feed = Feed(kind)
    header, items = (
        _read_json(feed, content) if kind == "json" else _read_xml(feed, chunks, content)
    )
    if not content.whole or len(items) >= _READ_ITEMS:
        feed.complete = False
    if not feed.complete:  # what seems to be missing may be in the unread part
        header = dict.fromkeys(rules.REQUIRED[kind], "") | header
    feed.generator = header.get("generator", "")[:_LONGEST_TITLE]
    feed.problems += rules.of_header(kind, header, items, at)
    feed.problems += rules.of_entries(kind, items, at)
    for item in items:
        if link := item.url(url):
            feed.links.setdefault(link, item.date)
            feed.titles.setdefault(link, (item.title or "")[:_LONGEST_TITLE])
    return feed


def _kind(opening: str) -> str | None:
    if opening.lstrip().startswith("{"):
        return "json" if "jsonfeed.org" in opening else None
    names = xmlstream.opening_names(opening)
    if names[:1] == ["html"]:
        return None
    if names[:1] == ["RDF"] and "channel" in names:
        return "rdf"
    return next((kind for kind, shape in SHAPES.items() if shape.root in names), None)


def _read_xml(feed: Feed, chunks: Iterator[bytes], content: body.Content) -> _Parts:
    shape = SHAPES.get(feed.kind, _RSS_1)
    try:
        return _sort_elements(feed.kind, shape, xmlstream.Strict(chunks, shape))
    except xmlstream.Fault as fault:
        salvage = Salvage(iter(content), shape)
        _, items = _sort_elements(feed.kind, shape, salvage)
        feed.complete = salvage.whole
        only_a_gap = isinstance(fault, xmlstream.LongGap) and salvage.whole
        if content.whole and not only_a_gap:
            feed.problems.append(Problem("malformed", fault.line, f"not well-formed XML: {fault}"))
        # A repair may drop any part but the link and the date, so no part counts as missing.
        header = dict.fromkeys(rules.REQUIRED[feed.kind], "")
        return header, [item._replace(missing=()) for item in items]


def _sort_elements(kind: str, shape: Shape, elements: Iterable[tuple[int, Element]]) -> _Parts:
    header: dict[str, str] = {}
    items: list[Item] = []
    wanted = (*rules.REQUIRED[kind], "generator")
    for line, element in itertools.islice(elements, 2 * _READ_ITEMS):
        name = xmlstream.local_name(element)
        if name == shape.entry:
            items.append(read_item(kind, line, element))
            if len(items) >= _READ_ITEMS:
                break
        elif kind == "rdf" and name == "channel":  # beside the items, not around them
            header |= dict.fromkeys(map(xmlstream.local_name, element), "")
        elif name in wanted and (kind == "atom" or not xmlstream.namespace(element)):
            header[name] = (element.text or "").strip()
    return header, items


def _read_json(feed: Feed, content: body.Content) -> _Parts:
    try:
        document = json.loads(body.to_text(content.read()))
    except (ValueError, RecursionError) as error:
        feed.complete = False
        if content.whole:
            feed.problems.append(Problem("malformed", None, f"not valid JSON: {error}"))
        return {}, []
    listed = document.get("items")
    entries = listed[:_READ_ITEMS] if isinstance(listed, list) else []
    items = [json_item(entry) for entry in entries if isinstance(entry, dict)]
    return dict.fromkeys(document, ""), items
