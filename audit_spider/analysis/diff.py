"""What changed between runs. `diff`, `--baseline`, the report and the alerts all start here."""

from collections.abc import Collection, Iterator, Sequence

from audit_spider.analysis import facts, finding_changes, losses
from audit_spider.analysis.changes import Change, Kind, errors_by_host, of_fact, of_finding
from audit_spider.analysis.history import ComparedRun, History
from audit_spider.checks import CHECKS
from audit_spider.checks.changes import CHANGE_CHECKS, STOPPED_ANSWERING
from audit_spider.checks.judge import finding_row
from audit_spider.store import lookup
from audit_spider.store.runfile import RunFile


def compare(
    old: RunFile, new: RunFile, *, urls: bool = False, shrink_threshold: int | None = None
) -> Iterator[Change]:
    """The changes from one run to another. `urls` adds each URL that entered or left a sitemap."""
    return latest_changes([old, new], urls=urls, shrink_threshold=shrink_threshold)


def latest_changes(
    runs: Sequence[RunFile],
    only: Collection[str] | None = None,
    *,
    urls: bool = False,
    shrink_threshold: int | None = None,
) -> Iterator[Change]:
    """The changes in the last of `runs` against the earlier ones, in the order of the domains.

    Each thing is compared with the last run that could tell, so an outage in between hides nothing.
    All the runs must have been judged by today's checks.
    """
    if len(runs) < 2:
        return
    compared = [ComparedRun.of(run) for run in runs]
    compared[-1] = compared[-1]._replace(shrink_threshold=shrink_threshold)
    before, after = lookup.fingerprints(runs[-2]), lookup.fingerprints(runs[-1])
    for domain in sorted(before.keys() | after.keys()):
        if before.get(domain) != after.get(domain) and (only is None or domain in only):
            yield from _of_site(History.of(domain, compared), urls)


def _of_site(history: History, urls: bool) -> Iterator[Change]:
    domain, now = history.domain, history.now
    if history.obstacle or now is None:
        yield of_fact(domain, "audited", domain, str(history.obstacle), kind=Kind.NOT_COMPARABLE)
        yield from finding_changes.changes(history, errors={})
        return
    found = [change for one in history.with_listed_hosts() for change in _change_findings(one)]
    errors = errors_by_host(filter(None, (change.as_finding() for change in found)))
    for change in found:
        cause = CHECKS[str(change.check)].cause_among(errors.get(change.host, ()))
        yield change._replace(cause=cause or change.cause)
    yield from finding_changes.changes(history, errors)
    yield from losses.changes(history, now, errors)
    yield from facts.changes(history, now, urls)


def _change_findings(history: History) -> Iterator[Change]:
    if (now := history.now) is None or not now.usable:
        return
    for check_id, check in CHANGE_CHECKS.items():
        if CHECKS[check_id].profile not in now.scope.profile.and_smaller:
            continue
        old = history.last_that(*check.needs)
        if old is None:
            continue
        for hit in check.compare(old, now):
            row = finding_row(now.site, CHECKS[check_id], hit)
            row = row._replace(host=None if hit.subject == history.domain else hit.subject)
            change = of_finding(row, Kind.NEW, None, row.outcome)._replace(since=old.started)
            if row.ignored:
                message = f"it is ignored; {row.message}"
                yield change._replace(change=Kind.NOT_COMPARABLE, message=message)
            else:
                yield change._replace(news=change.fails or check_id == STOPPED_ANSWERING)
