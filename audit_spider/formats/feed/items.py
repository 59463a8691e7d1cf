"""One entry of a feed, in the same shape whatever the feed's format."""

from typing import Any, NamedTuple

from audit_spider.core import urls
from audit_spider.formats.xmlstream import Element, local_name, namespace

_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_DC_DATE = "{http://purl.org/dc/elements/1.1/}date"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class Item(NamedTuple):
    line: int | None
    link: str | None  # as written
    id: str | None
    date: str | None
    title: str | None
    missing: tuple[str, ...] = ()  # the required parts that it lacks
    bases: tuple[str, ...] = ()  # each xml:base that applies to the link, the outermost first

    def url(self, feed_url: str) -> str | None:
        """The link as a full URL."""
        if not self.link:
            return None
        if urls.parse(self.link):
            return self.link
        base = feed_url
        for inner in self.bases:
            base = urls.resolve(base, inner) or base
        return urls.resolve(base, self.link)


def read_item(kind: str, line: int, element: Element) -> Item:
    own = namespace(element)
    children = [child for child in element if namespace(child) == own]
    fields: dict[str, str] = {}
    for child in children:
        fields.setdefault(local_name(child), (child.text or "").strip())
    if kind == "rdf":
        return _rdf_item(line, element, fields)
    if kind == "rss":
        return _rss_item(line, element, fields)
    return _atom_entry(line, children, fields)


def _rdf_item(line: int, element: Element, fields: dict[str, str]) -> Item:
    date = element.findtext(_DC_DATE, "").strip() or None
    missing = tuple(name for name in ("title", "link") if name not in fields)
    about = element.get(_RDF_ABOUT)
    return Item(line, fields.get("link"), about, date, fields.get("title"), missing)


def _rss_item(line: int, element: Element, fields: dict[str, str]) -> Item:
    link, guid = fields.get("link"), fields.get("guid")
    # A guid that is a URL is the best link that an item without one has.
    if not link and guid and urls.parse(guid):
        opaque = element.find("guid[@isPermaLink='false']") is not None
        if link is None or not opaque:
            link = guid
    missing = () if "title" in fields or "description" in fields else ("title or description",)
    date = fields.get("pubDate") or None
    return Item(line, link or None, guid, date, fields.get("title"), missing)


def _atom_entry(line: int, children: list[Element], fields: dict[str, str]) -> Item:
    date = fields.get("updated") or fields.get("modified") or None
    missing = tuple(name for name in ("id", "title", "updated") if name not in fields)
    item = Item(line, None, fields.get("id"), date, fields.get("title"), missing)
    for child in children:
        href = child.get("href", "").strip()
        if local_name(child) == "link" and href and child.get("rel", "alternate") == "alternate":
            inside_out = (holder.get(_XML_BASE) for holder in (child, *child.iterancestors()))
            bases = [base for base in inside_out if base]
            return item._replace(link=href, bases=tuple(reversed(bases)))
    return item


def json_item(entry: dict[str, Any]) -> Item:
    def text(key: str) -> str | None:
        value = entry.get(key)
        if not isinstance(value, str | int):
            return None
        # JSON can spell lone surrogates, which no output can hold.
        return str(value).encode(errors="replace").decode()

    date = text("date_modified") or text("date_published")
    missing = () if text("id") else ("id",)
    return Item(None, text("url"), text("id"), date, text("title"), missing)
