"""The one row that sums up a domain."""

from collections.abc import Iterable

from audit_spider.core import urls, words
from audit_spider.core.model import ANSWERED, Evidence, State
from audit_spider.core.rows import DomainRow, FindingRow
from audit_spider.site import coverage
from audit_spider.site.coverage import Unchecked
from audit_spider.site.rows import robots
from audit_spider.site.view import Site


def row(site: Site, findings: Iterable[FindingRow]) -> DomainRow:
    target, found = site.target, site.target.robots
    declared = robots.summary(target) if found.state in ANSWERED else None
    read_sitemaps = site.scope.profile.reads_sitemaps
    return DomainRow(
        domain=site.domain,
        checked_at=words.stamp(site.evidence.started),
        robots=found.state,
        robots_reason=found.reason,
        declarations=declared.lines if declared else None,
        cross_host=declared.cross_host if declared else None,
        cross_host_loose=declared.cross_host_loose if declared else None,
        redirect_gap=declared.redirect_gap if declared else None,
        sitemap=target.sitemap,
        sitemap_urls=sum(len(d.entries) for _, d in target.tree.lists()) if read_sitemaps else None,
        requests=sum(e.sent for fetch in site.evidence.fetches.values() for e in fetch.exchanges),
        registrable=urls.registrable(site.domain),
        robots_digest=robots.digest(target),
        **coverage.of(site, findings)._asdict(),
    )


def unjudged(evidence: Evidence) -> DomainRow:
    return DomainRow(
        domain=evidence.target.domain,
        checked_at=words.stamp(evidence.started),
        robots=State.UNKNOWN,
        robots_reason=Unchecked.INTERNAL_ERROR,
        declarations=None,
        cross_host=None,
        cross_host_loose=None,
        redirect_gap=None,
        sitemap="unknown",
        sitemap_urls=None,
        requests=None,
        registrable=urls.registrable(evidence.target.domain),
        robots_digest=None,
        **coverage.of_failure(evidence)._asdict(),
    )
