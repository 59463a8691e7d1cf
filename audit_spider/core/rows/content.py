"""Sitemaps, the pages that they list, and the copies that caches hold."""

from typing import Annotated, NamedTuple

from audit_spider.core.rows.kinds import Domain, Word


class SitemapRow(NamedTuple):
    """One row per sitemap URL tried."""

    domain: Domain
    url: Annotated[str, "The URL asked for"]
    parent: Annotated[
        str | None, "The index that lists it; null if declared or tried at a usual path"
    ]
    state: Annotated[Word, "A robots state, or not_sitemap"]
    kind: Annotated[Word | None, "urlset, index, text, rss or atom"]
    entries: Annotated[int | None, "Entries read"]
    complete: Annotated[bool, "It was read to its end, and no file below it was left unread"]
    reason: Annotated[Word | None, "Why it is not present"]
    found_by: Annotated[Word, "declaration, index, usual_path or user (--sitemap)"]
    served: Annotated[str, "The URL after redirects"]
    size: Annotated[int | None, "Uncompressed bytes"]
    own: Annotated[bool | None, "It is among the target's sitemaps, not only a sibling's"] = None


class UrlRow(NamedTuple):
    """One row per listed URL."""

    domain: Domain
    url: Annotated[str, "As written in a sitemap; made absolute from a feed or llms.txt"]
    source: Annotated[Word, "sitemap, feed or llms"]
    document: Annotated[str, "The file that lists it"]
    lastmod: Annotated[str | None, "Its date, as written"]


class ClaimRow(NamedTuple):
    """One row per sitemap and host whose URLs it lists."""

    domain: Domain
    sitemap: Annotated[str, "The sitemap's URL"]
    host: Annotated[str, "The host whose URLs it lists"]
    entries: Annotated[int, "How many"]
    proof: Annotated[Word, "own_host, cross_submitted, no_public_proof or unknown"]


class EdgeRow(NamedTuple):
    """One row per URL compared."""

    domain: Domain
    url: Annotated[str, "The file's URL, after redirects"]
    verdict: Annotated[Word, "in_sync, stale, edge_rewritten, varies, uncached or inconclusive"]
    cdn: Annotated[Word | None, "The product that holds or passes the copy"]
    age: Annotated[int | None, "The Age header, in seconds"]
    seconds_left: Annotated[
        int | None, "The remaining lifetime that the headers imply: an estimate"
    ]
    reason: Annotated[str, "The evidence for the verdict"]
    changes: Annotated[str | None, "What differs"]
    headers: Annotated[str | None, "The cache headers of the plain request"]


class PageRow(NamedTuple):
    """One row per sampled page."""

    domain: Domain
    url: Annotated[str, "The URL asked for"]
    listed_in: Annotated[str | None, "sitemap, feed and llms, as they apply; null if only linked"]
    liveness: Annotated[Word, "live, broken or unknown"]
    status: Annotated[int | None, "The last HTTP status"]
    reason: Annotated[Word | None, "Why it was not read"]
    served: Annotated[str, "The URL after redirects"]
    noindex: Annotated[bool | None, "For any judged agent"]
    canonical: Annotated[str | None, "From the header or the HTML"]
    disallowed: Annotated[str | None, "The judged agents that robots.txt keeps out"]
