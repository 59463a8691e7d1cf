"""RSS, Atom and JSON Feed."""

import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import Response
from audit_spider.formats import body, dates, xmlstream
from audit_spider.formats.problems import Problem, quoted
from audit_spider.formats.xmlstream import Element, Shape

READ_BYTES = 16 << 20
_READ_ITEMS = 20_000
SHAPES = {"rss": Shape("rss", "item", "channel"), "atom": Shape("feed", "entry")}
_RSS_1 = Shape("RDF", "item")  # a feed, but no form of sitemap
_REQUIRED = {
    "rdf": ("title", "link", "description"),
    "rss": ("title", "link", "description"),
    "atom": ("id", "title", "updated"),
    "json": ("title", "items"),
}
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_DC_DATE = "{http://purl.org/dc/elements/1.1/}date"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class Item(NamedTuple):
    line: int | None
    link: str | None
    id: str | None
    date: str | None
    missing: tuple[str, ...] = ()
    base: str | None = None


@dataclass
class Feed:
    kind: str
    links: dict[str, str | None] = field(default_factory=dict)  # absolute URL -> date as written
    problems: list[Problem] = field(default_factory=list)
    complete: bool = True


def read_item(kind: str, line: int, element: Element) -> Item:
    own = xmlstream.namespace(element)
    children = [child for child in element if xmlstream.namespace(child) == own]
    fields = {xmlstream.local_name(child): (child.text or "").strip() for child in children[::-1]}
    if kind == "rdf":
        date = element.findtext(_DC_DATE, "").strip() or None
        lacking = tuple(name for name in ("title", "link") if name not in fields)
        return Item(line, fields.get("link"), element.get(_RDF_ABOUT), date, lacking)
    if kind == "rss":
        guid = element.find("guid")
        permanent = guid is not None and guid.get("isPermaLink", "true") == "true"
        # A guid that is a URL is the best link that an item without one has.
        usable = urls.parse(fields.get("guid", "")) and (permanent or "link" not in fields)
        link = fields.get("link") or (fields["guid"] if usable else None)
        missing = () if fields.keys() & {"title", "description"} else ("title or description",)
        return Item(line, link, fields.get("guid"), fields.get("pubDate") or None, missing)
    links = [c for c in children if xmlstream.local_name(c) == "link" and c.get("href")]
    page = next((c for c in links if c.get("rel", "alternate") == "alternate"), None)
    href = None if page is None else page.get("href", "").strip()
    bases = [e.get(_XML_BASE) for e in (element, *element.iterancestors())]
    changed = fields.get("updated") or fields.get("modified") or None
    absent = tuple(name for name in _REQUIRED["atom"] if name not in fields)
    return Item(line, href, fields.get("id"), changed, absent, next(filter(None, bases), None))


def parse(response: Response, url: str, at: float) -> Feed | None:
    """None if the response is not a feed."""
    content = body.Content(response, READ_BYTES)
    head, chunks, _ = xmlstream.utf8_chunks(content)
    if head.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{"):
        return _parse_json(content, url, at) if b"jsonfeed.org" in head else None
    names = xmlstream.opening_names(head)
    kind = next((kind for kind, shape in SHAPES.items() if shape.root in names), None)
    if names[:1] == ["RDF"] and "channel" in names:
        kind = "rdf"
    if kind is None or "html" in names[:1]:
        return None
    feed, shape = Feed(kind), SHAPES.get(kind, _RSS_1)
    try:
        header, items = _read_xml(kind, shape, xmlstream.Strict(chunks, shape))
    except xmlstream.Fault as fault:
        salvage = xmlstream.Salvage(xmlstream.utf8_chunks(content)[1], shape)
        header, items = _read_xml(kind, shape, salvage)
        header, items = dict.fromkeys(_REQUIRED[kind], ""), [i._replace(missing=()) for i in items]
        feed.complete = salvage.closed and not salvage.lost
        if content.whole:
            feed.problems.append(Problem("malformed", fault.line, f"not well-formed XML: {fault}"))
    feed.complete &= content.whole and len(items) < _READ_ITEMS
    _judge(feed, header, items, url, at)
    return feed


def _read_xml(
    kind: str, shape: Shape, elements: Iterable[tuple[int, Element]]
) -> tuple[dict[str, str], list[Item]]:
    header: dict[str, str] = {}
    items: list[Item] = []
    for line, element in itertools.islice(elements, 2 * _READ_ITEMS):
        name = xmlstream.local_name(element)
        if name == shape.entry:
            items.append(read_item(kind, line, element))
            if len(items) >= _READ_ITEMS:
                break
        elif kind == "rdf" and name == "channel":  # beside the items, not around them
            header |= dict.fromkeys(map(xmlstream.local_name, element), "")
        elif name in _REQUIRED[kind] and (kind == "atom" or not xmlstream.namespace(element)):
            header[name] = (element.text or "").strip()
    return header, items


def _parse_json(content: body.Content, url: str, at: float) -> Feed:
    feed = Feed("json")
    try:
        document = json.loads(body.to_text(content.read()))
    except (ValueError, RecursionError) as error:
        feed.complete = False
        if content.whole:
            feed.problems.append(Problem("malformed", None, f"not valid JSON: {error}"))
        return feed
    raw = document.get("items")
    entries = [entry for entry in raw if isinstance(entry, dict)] if isinstance(raw, list) else []
    feed.complete = len(entries) <= _READ_ITEMS
    items = [_json_item(entry) for entry in entries[:_READ_ITEMS]]
    _judge(feed, dict.fromkeys(document, ""), items, url, at)
    return feed


def _json_item(entry: dict[str, Any]) -> Item:
    def text(key: str) -> str | None:
        value = entry.get(key)  # JSON can spell lone surrogates, which no output can hold
        return (
            str(value).encode(errors="replace").decode() if isinstance(value, str | int) else None
        )

    changed = text("date_modified") or text("date_published")
    return Item(None, text("url"), text("id"), changed, () if text("id") else ("id",))


def _judge(feed: Feed, header: dict[str, str], items: list[Item], url: str, at: float) -> None:
    def report(code: str, line: int | None, message: str) -> None:
        feed.problems.append(Problem(code, line, message))

    if feed.complete and (missing := [n for n in _REQUIRED[feed.kind] if n not in header]):
        report("missing-part", None, f"the feed lacks {', '.join(missing)}")
    ids: set[str] = set()
    moments = []
    for item in items:
        base = urls.resolve(url, item.base or "") or url
        if item.link and (link := urls.resolve(base, item.link)):
            feed.links.setdefault(item.link if urls.parse(item.link) else link, item.date)
        if item.link and urls.is_relative(item.link) and not item.base:
            report("relative-url", item.line, f"the link {quoted(item.link)} is relative")
        if item.missing:
            report("missing-part", item.line, f"an entry lacks {', '.join(item.missing)}")
        if item.id and item.id in ids:
            report("duplicate-id", item.line, f"the id {quoted(item.id)} is used again")
        ids.add(item.id or "")
        moment = dates.either(item.date)
        if item.date and not moment:
            report("invalid-date", item.line, f"{quoted(item.date)} is not a date with a zone")
        elif moment and moment.start.timestamp() > at + dates.FUTURE_SLACK:
            report("future-date", item.line, f"{item.date} is in the future")
        elif moment:
            moments.append(moment.start)
    if written := header.get("updated"):
        if not (updated := dates.w3c(written)):
            report("invalid-date", None, f"updated {quoted(written)} {dates.why_not_w3c(written)}")
        elif updated.start.timestamp() > at + dates.FUTURE_SLACK:
            report("future-date", None, f"the feed's updated, {written}, is in the future")
        elif moments and updated.has_time and updated.start < max(moments):
            latest = max(moments).isoformat()
            report("stale-updated", None, f"updated is {written}, but an entry changed at {latest}")
