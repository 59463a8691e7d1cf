"""Sitemaps in every form: XML, indexes, text, RSS and Atom."""

from audit_spider.formats.sitemap.document import (
    MAX_BYTES,
    MAX_ENTRIES,
    NAMESPACE,
    READ_BYTES,
    Sitemap,
    SitemapEntry,
)
from audit_spider.formats.sitemap.reading import parse

__all__ = [
    "MAX_BYTES",
    "MAX_ENTRIES",
    "NAMESPACE",
    "READ_BYTES",
    "Sitemap",
    "SitemapEntry",
    "parse",
]
