"""Domains, their hosts, and the ways between them."""

from typing import Annotated, NamedTuple

from audit_spider.core.rows.kinds import Domain, Time, Word


class DomainRow(NamedTuple):
    """One row per audited domain, with its coverage: how much of it was read."""

    domain: Domain
    checked_at: Annotated[Time, "When its audit began"]
    robots: Annotated[Word, "The state of its robots.txt"]
    robots_reason: Annotated[Word | None, "Why it is not present"]
    declarations: Annotated[int | None, "Sitemap lines in that file; null if it could not be read"]
    cross_host: Annotated[
        bool | None, "A line points to a sibling or third party of the host that served it"
    ]
    cross_host_loose: Annotated[
        bool | None, "A line points to anything but the very host that was asked"
    ]
    redirect_gap: Annotated[
        bool | None, "Loose but not strict, and every such line names the serving host"
    ]
    sitemap: Annotated[Word, "declared, undeclared, absent or unknown; a survey tries no paths"]
    sitemap_urls: Annotated[int | None, "Entries read from its own sitemaps"]
    inventory_complete: Annotated[bool | None, "All its sitemaps were there and read to the end"]
    pages_examined: Annotated[int | None, "Pages that gave a clear answer"]
    pages_known: Annotated[int | None, "Distinct pages listed or linked"]
    conclusive: Annotated[bool, "Enough was read for a gate to pass on"]
    requests: Annotated[int | None, "Requests sent"]
    registrable: Annotated[str, "The registrable domain, which one organisation holds"]
    robots_digest: Annotated[str | None, "The hash of its robots.txt, equal for equal files"]
    unchecked: Annotated[Word | None, "Why it is not conclusive"]
    sitemaps_settled: Annotated[
        bool | None, "All that is listed was read, even if that is nothing"
    ] = None
    pages_unread: Annotated[int | None, "Pages that refused us, or gave no clear answer"] = None
    pages_left_out: Annotated[
        int | None, "Known pages that were not asked for, because of a budget or of robots.txt"
    ] = None
    reached: Annotated[bool | None, "The target itself sent a response"] = None
    answers: Annotated[bool | None, "A page of it works; in a survey, its robots.txt does"] = None
    robots_read: Annotated[bool | None, "Its rules are known, even if there are none"] = None
    sitemaps_read: Annotated[
        bool | None, "What it lists is known, and it is not down and merely seems to list less"
    ] = None
    retryable: Annotated[bool | None, "`--retry-unknown` would audit it again"] = None


PARTS = ("conclusive", "answers", "robots_read", "sitemaps_read")
"""The columns that say whether a part of a site was read. Null means that it was not asked for."""


class HostRow(NamedTuple):
    """One row per domain and host."""

    domain: Domain
    host: Annotated[str, "The host"]
    role: Annotated[Word, "target, sibling, or referenced (asked only for its robots.txt)"]
    source: Annotated[Word, "Who named it: input, user, bundled, redirect, declaration, label..."]
    robots: Annotated[Word, "present, absent, blocked, unknown or no_site"]
    robots_reason: Annotated[
        Word | None, "Why it is not present, such as http_404, catch_all or wall_cloudflare"
    ]
    robots_status: Annotated[int | None, "The last HTTP status"]
    robots_host: Annotated[str | None, "Who served it, after redirects"]
    sitemap: Annotated[Word, "declared, undeclared, absent or unknown"]
    robots_detail: Annotated[str | None, "More on the reason"]
    fallback: Annotated[Word | None, "www, http or www+http, if the bare domain needed it"]
    fallback_cause: Annotated[Word | None, "The failure that led to the first fallback"]


class SiblingRow(NamedTuple):
    """One row per candidate host, also those left out of `hosts`."""

    domain: Domain
    host: Annotated[str, "The host"]
    source: Annotated[Word, "The first source that named it"]
    standing: Annotated[
        Word, "live, not_public, redirects, mirror, wildcard, no_site, blocked or unknown"
    ]
    detail: Annotated[str | None, "Why, or the host that it redirects to"]
    sitemap: Annotated[Word, "As in hosts"]
    reach: Annotated[
        Word,
        "redirect, declaration, sitemap, hreflang, feed, llms, link_header, link, none or unknown",
    ]
    via: Annotated[str | None, "The host that leads to it"]
    invisible: Annotated[
        bool | None, "Live, with no sitemap, and named by no file; null if that cannot be told"
    ]


class PathRow(NamedTuple):
    """One row per way in which one host names another."""

    domain: Domain
    source: Annotated[str, "The host that names"]
    host: Annotated[str, "The host that is named"]
    how: Annotated[
        Word, "redirect, declaration, sitemap, hreflang, feed, llms, link_header or link"
    ]
    document: Annotated[str, "The first file that does so"]


class SourceRow(NamedTuple):
    """One row per domain and outside service that was asked."""

    domain: Domain
    source: Annotated[Word, "wayback, crtsh or commoncrawl"]
    state: Annotated[Word, "answered, partial or failed"]
    cause: Annotated[str | None, "Why it did not answer in full"]
    named: Annotated[int, "The names or URLs that it gave"]
