"""One cause, one finding: which findings explain which others."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from audit_spider.checks.registry import CHECKS
from audit_spider.core import urls
from audit_spider.core.model import Severity
from audit_spider.core.rows import FindingRow
from audit_spider.site.base_url import wrong_base
from audit_spider.site.placements import own_entries
from audit_spider.site.view import Site

Explains = Callable[[FindingRow], bool]

_OUT_OF_REACH = frozenset(
    {
        "robots.unreadable",
        "sitemap.unreachable",
        "sitemap.incomplete",
        "feed.unreachable",
        "agreement.sitemap-broken",
        "agreement.feed-broken",
        "agreement.llms-broken",
        "agreement.hreflang-broken",
        "agreement.pinned-unfit",
        "contract.file-missing",
    }
)
_NAMING_A_HOST = frozenset(
    {
        "sitemap.no-public-proof",
        "sitemap.private-url",
        "sitemap.incomplete",
        "agreement.sitemap-redirect",
        "agreement.sitemap-not-canonical",
        "agreement.feed-not-canonical",
        "agreement.llms-not-canonical",
    }
)
_UNLISTED = frozenset(
    {"agreement.unlisted-indexable", "agreement.feed-not-in-sitemap", "contract.admitted-missing"}
)


def _host(row: FindingRow) -> str:
    return urls.host_of(row.subject) or row.subject


def _is_own(site: Site, row: FindingRow) -> bool:
    return row.host is None and site.inventory.is_own_host(_host(row))


def _site_down(site: Site, cause: FindingRow) -> Explains:
    checks = _OUT_OF_REACH | {"robots.server-error", "contract.admitted-missing"}
    return lambda row: row.check in checks and _is_own(site, row)


def _bad_certificate(site: Site, cause: FindingRow) -> Explains:
    def explains(row: FindingRow) -> bool:
        unread = row.check in _OUT_OF_REACH and row.outcome == "unknown"
        of_the_site = cause.severity == Severity.ERROR  # not of its unused twin
        return of_the_site and (unread or row.check == "robots.no-https") and _is_own(site, row)

    return explains


def _wrong_base_url(site: Site, cause: FindingRow) -> Explains:
    wrong = wrong_base(site)
    assert wrong
    base, right = wrong.placements[0].base, site.target.front_page
    on_own_host = site.inventory.is_own_host(wrong.host)
    named = re.compile(rf"(?<![\w.-]){re.escape(wrong.host)}(?![\w-]|\.\w)")
    lists_elsewhere = on_own_host or own_entries(site) <= 1

    def is_misplaced(row: FindingRow) -> bool:
        if not on_own_host:
            return wrong.host in (row.host, _host(row))
        is_right_too = len(right) > len(base) and row.subject.startswith(right)
        return row.subject.startswith(base) and not is_right_too

    def explains(row: FindingRow) -> bool:
        if row.check in _UNLISTED:
            return lists_elsewhere
        return is_misplaced(row) or (
            row.check in _NAMING_A_HOST and bool(named.search(row.message))
        )

    return explains


def _server_error(site: Site, cause: FindingRow) -> Explains:
    """While robots.txt fails, we may fetch nothing else from its host."""
    return lambda row: (
        row.check in _OUT_OF_REACH
        and row.outcome == "unknown"
        and row.host == cause.host
        and (_host(row) == _host(cause) or _is_own(site, row))
    )


def _all_blocked(site: Site, cause: FindingRow) -> Explains:
    endings = (".disallowed", "-disallowed", ".noindex-unreachable")
    is_allow_list = cause.severity == Severity.INFO  # it explains nothing about a named crawler

    def explains(row: FindingRow) -> bool:
        in_reach = not is_allow_list or row.severity == Severity.INFO
        return in_reach and row.check.endswith(endings) and _host(row) == _host(cause)

    return explains


def _all_noindex(site: Site, cause: FindingRow) -> Explains:
    everywhere = cause.severity == Severity.ERROR
    return lambda row: everywhere and row.check.endswith("-noindex") and _is_own(site, row)


def _pages_lost(site: Site, cause: FindingRow) -> Explains:
    endings = ("-redirect", "-not-canonical", "-soft-404")
    return lambda row: row.check.endswith(endings) and _is_own(site, row)


def _http_urls(site: Site, cause: FindingRow) -> Explains:
    checks = (
        "sitemap.out-of-scope",
        "agreement.sitemap-redirect",
        "agreement.sitemap-not-canonical",
    )

    def explains(row: FindingRow) -> bool:
        if row.check in _UNLISTED:
            return row.host == cause.host
        return row.check in checks and row.host == cause.host and row.subject.startswith("http:")

    return explains


CAUSES: dict[str, Callable[[Site, FindingRow], Explains]] = {
    "site.certificate": _bad_certificate,
    "site.down": _site_down,
    "site.wrong-base-url": _wrong_base_url,
    "robots.server-error": _server_error,
    "robots.all-blocked": _all_blocked,
    "agreement.home-noindex": _all_noindex,
    "site.pages-lost": _pages_lost,
    "sitemap.http-urls": _http_urls,
}
"""The deepest cause comes first. One of these can be explained only by one above it."""


@dataclass
class _Cause:
    row: FindingRow
    explains: Explains
    severity: Severity

    def take(self, row: FindingRow) -> FindingRow:
        """Outputs show only the cause, so it is as severe as the worst that it explains."""
        if row.outcome == "fail" and not row.ignored:
            self.severity = min(self.severity, Severity(row.severity), key=lambda one: one.rank)
        return row._replace(
            cause=self.row.check,
            ignored=row.ignored or self.row.ignored,
            fix=self.row.fix or CHECKS[self.row.check].fix,
            paste=self.row.paste,
        )


def attributed(site: Site, findings: Iterable[FindingRow]) -> Iterator[FindingRow]:
    """The findings, each with its cause. They are read twice, since there may be a million."""
    candidates = [row for row in findings if row.check in CAUSES and row.outcome == "fail"]
    causes: list[_Cause] = []
    for row in sorted(candidates, key=lambda row: list(CAUSES).index(row.check)):
        if not _cause_of(row, causes):
            causes.append(_Cause(row, CAUSES[row.check](site, row), Severity(row.severity)))
    roots = {cause.row for cause in causes}
    for row in findings:
        if row not in roots:
            cause = _cause_of(row, causes)
            yield cause.take(row) if cause else row
    for cause in causes:
        yield cause.row._replace(severity=cause.severity)


def _cause_of(row: FindingRow, causes: list[_Cause]) -> _Cause | None:
    others = (cause for cause in causes if cause.row.check != row.check)
    return next((cause for cause in others if cause.explains(row)), None)
