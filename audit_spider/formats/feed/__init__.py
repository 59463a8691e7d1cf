"""RSS, Atom and JSON Feed."""

from audit_spider.formats.feed.items import read_item
from audit_spider.formats.feed.reading import READ_BYTES, SHAPES, Feed, parse

__all__ = ["READ_BYTES", "SHAPES", "Feed", "parse", "read_item"]
