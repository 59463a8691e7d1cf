"""One cause, one finding: which findings explain which others."""

from collections.abc import Callable, Iterable, Iterator

from audit_spider.core import urls
from audit_spider.core.model import Severity
from audit_spider.core.rows import FindingRow
from audit_spider.site.view import Site

Explains = Callable[[Site, FindingRow, FindingRow], bool]
"""Takes the site, a finding that may be a cause, and another finding."""

_OUT_OF_REACH = frozenset(
    {
        "robots.unreadable",
        "sitemap.unreachable",
        "sitemap.incomplete",
        "feed.unreachable",
        "agreement.sitemap-broken",
        "agreement.feed-broken",
        "agreement.llms-broken",
        "agreement.pinned-broken",
        "agreement.hreflang-broken",
        "contract.file-missing",
    }
)


def _host(row: FindingRow) -> str:
    return urls.host_of(row.subject) or row.subject


def _on_the_target(site: Site, row: FindingRow) -> bool:
    return row.host is None and site.inventory.is_own_host(_host(row))


def _server_error(site: Site, cause: FindingRow, row: FindingRow) -> bool:
    """While robots.txt fails, we may fetch nothing else."""
    unread = row.check in _OUT_OF_REACH and row.outcome == "unknown"
    return unread and cause.host is None and _on_the_target(site, row)


def _all_blocked(site: Site, cause: FindingRow, row: FindingRow) -> bool:
    about_a_rule = row.check.endswith((".disallowed", "-disallowed", ".noindex-unreachable"))
    return about_a_rule and _host(row) == _host(cause)


CAUSES: dict[str, Explains] = {
    "robots.server-error": _server_error,
    "robots.all-blocked": _all_blocked,
}
"""The deepest cause comes first. A finding can be explained only by one above it."""


def attributed(site: Site, findings: Iterable[FindingRow]) -> Iterator[FindingRow]:
    """The findings, each with its cause. They are read twice, since there may be a million.

    Outputs show only the cause, so it is raised to the severity of the worst that it explains.
    """
    candidates = [row for row in findings if row.check in CAUSES and row.outcome == "fail"]
    roots: list[FindingRow] = []
    for row in sorted(candidates, key=lambda row: list(CAUSES).index(row.check)):
        if not _cause_of(site, row, roots):
            roots.append(row)
    severities = {root: Severity(root.severity) for root in roots}
    for row in findings:
        if row in severities:
            continue
        if cause := _cause_of(site, row, roots):
            if row.outcome == "fail" and not row.ignored:
                both = severities[cause], Severity(row.severity)
                severities[cause] = min(both, key=lambda severity: severity.rank)
            row = row._replace(cause=cause.check, ignored=row.ignored or cause.ignored)
        yield row
    for root, severity in severities.items():
        yield root._replace(severity=severity)


def _cause_of(site: Site, row: FindingRow, roots: list[FindingRow]) -> FindingRow | None:
    others = (root for root in roots if root.check != row.check)
    return next((root for root in others if CAUSES[root.check](site, root, row)), None)
