"""What a response's headers say about the caches that it passed through."""

from audit_spider.formats.cache.reading import CacheReading, Purge, read

__all__ = ["CacheReading", "Purge", "read"]
