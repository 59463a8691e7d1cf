"""The checks: pure functions of a Site. Importing a module registers its checks."""

from audit_spider.checks import (
    agreement,
    contract,
    edge,
    feeds,
    hosts,
    indexing,
    robots,
    sitemap_content,
    sitemaps,
)
from audit_spider.checks.registry import CHECKS, Check, Hit

__all__ = [
    "CHECKS",
    "Check",
    "Hit",
    "agreement",
    "contract",
    "edge",
    "feeds",
    "hosts",
    "indexing",
    "robots",
    "sitemap_content",
    "sitemaps",
]
