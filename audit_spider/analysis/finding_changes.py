"""Which findings are new and which are fixed. Fixed means that the new run looked and saw none."""

import heapq
import itertools
from collections.abc import Collection, Iterator, Sequence

from audit_spider.analysis.changes import Change, Kind, of_finding
from audit_spider.analysis.history import History, differing_settings
from audit_spider.checks import CHECKS
from audit_spider.checks.examined import Examined
from audit_spider.core import urls
from audit_spider.core.model import Severity
from audit_spider.core.rows import FindingRow
from audit_spider.site.inventory import SOURCES
from audit_spider.site.snapshot import DOWN, Snapshot

_Found = dict[Snapshot | None, FindingRow]
"""The findings of one check and subject, by the run that has them."""


def changes(history: History, errors: Collection[str]) -> Iterator[Change]:
    """The changes in a site's findings. `errors` are the `change.*` checks that fail on it."""
    now, previous = history.now, next(iter(history.earlier), None)
    for found in _matched([site for site in (now, *history.earlier) if site]):
        if now in found and not found[now].cause:
            # That a page failed along with its whole site said nothing of the page itself.
            found = {site: row for site, row in found.items() if row.cause not in DOWN}
        if _is_same(found.get(previous), found.get(now)):
            continue
        finding = found.get(now) or next(iter(found.values()))
        explained = (
            CHECKS[finding.check].cause_among(errors) if now in found and not finding.host else None
        )
        old = previous if history.obstacle else _last_that_could_tell(history, found, finding)
        if _is_same(found.get(old), found.get(now)):
            continue
        change = _change(history, old, found, explained)
        if change and (old is previous or now in found or change.change is Kind.FIXED):
            yield change


def _matched(sites: Sequence[Snapshot]) -> Iterator[_Found]:
    def key(pair: tuple[Snapshot, FindingRow]) -> tuple[str, str]:
        return pair[1].check, pair[1].subject

    streams = [zip(itertools.repeat(site), site.findings()) for site in sites]
    for _, pairs in itertools.groupby(heapq.merge(*streams, key=key), key):
        yield dict(pairs)


def _is_same(old: FindingRow | None, new: FindingRow | None) -> bool:
    if old is None or new is None:
        return old is new
    if old.outcome != new.outcome:
        return False
    worse = Severity(new.severity).rank < Severity(old.severity).rank
    return new.outcome != "fail" or bool(new.ignored) or not (worse or old.ignored)


def _last_that_could_tell(history: History, found: _Found, finding: FindingRow) -> Snapshot:
    for site in history.earlier if len(history.earlier) > 1 else ():
        if site in found and found[site].outcome == "fail":
            return site
        if site not in found and _examined(site, finding) is Examined.YES:
            return site
    return history.earlier[0]


def _examined(site: Snapshot, finding: FindingRow) -> Examined:
    if "internal.error" in site.doubts:  # the check may have crashed
        return Examined.UNKNOWN
    return CHECKS[finding.check].covers(
        site.site.site_of(finding.host), finding.subject, finding.document
    )


def _change(
    history: History, old: Snapshot | None, found: _Found, explained: str | None
) -> Change | None:
    now, was = history.now, found.get(old)
    finding = found.get(now) or found[old]
    before = was.outcome if was else None
    after = finding.outcome if now in found else None

    kind: Kind | None
    if history.obstacle or old is None or now is None:
        kind, why = Kind.NOT_COMPARABLE, history.obstacle
    elif why := _obstacle(finding, was, old, now):
        kind = Kind.NOT_COMPARABLE
    elif was and before == after:
        kind, why = Kind.NEW, f"its severity was {was.severity}"
    elif was and after:
        kind = Kind.BECAME_UNKNOWN if after == "unknown" else Kind.BECAME_KNOWN
    elif explained:  # which spares us parsing the old sitemaps for each of a million findings
        kind = Kind.NEW
    else:
        kind, why = _one_sided(finding, old if after else now, gone=not after)
    if kind is None:
        return None

    change = of_finding(finding, kind, before, after)
    if kind is Kind.FIXED and now:
        remains = finding.check in now.faults or finding.check in now.doubts
        news = not remains and not finding.cause
    elif change.fails and old and _had_the_cause(old, finding):
        news, why = False, f"it follows from {finding.cause}, which the old run had too"
    else:
        news = change.fails and not (old and not was and _was_never_sampled(old, finding, kind))
    return change._replace(
        message=f"{why}; {change.message}" if why else change.message,
        news=news,
        cause=finding.cause or explained,
        since=old.started if old else None,
    )


def _had_the_cause(old: Snapshot, finding: FindingRow) -> bool:
    """Whether the old run had a finding's cause.

    A template's old fault excuses a new page that inherits it, but not one that was healthy.
    """
    if finding.cause != finding.check:
        return finding.cause in old.faults
    before = old.site.pages.get(urls.comparable(finding.subject))
    return finding.check in old.templates and not (before and before.document)


def _obstacle(
    finding: FindingRow, was: FindingRow | None, old: Snapshot, now: Snapshot
) -> str | None:
    if settings := differing_settings(old.scope, now.scope):
        return f"the runs differ in {' and '.join(settings)}"
    if finding.ignored:
        return f"it is ignored ({finding.ignored})"
    if was and was.ignored:
        return f"the old run ignored it ({was.ignored})"
    is_edge = finding.check.startswith("edge.")
    if is_edge and old.scope.origins().keys() != now.scope.origins().keys():
        return "the runs differ in --origin"  # some stale copies show only against the origin
    return None


def _one_sided(
    finding: FindingRow, lacking: Snapshot, gone: bool
) -> tuple[Kind | None, str | None]:
    """The kind of change, and why, for a finding that one run lacks, by whether that run looked."""
    name, fails = "new" if gone else "old", finding.outcome == "fail"
    examined = _examined(lacking, finding)
    if examined is Examined.OUTSIDE:
        return Kind.NOT_COMPARABLE, f"the {name} run did not look at it"
    if examined is Examined.YES and fails:
        return Kind.FIXED if gone else Kind.NEW, None
    if examined is Examined.YES:
        return Kind.BECAME_KNOWN if gone else Kind.BECAME_UNKNOWN, None
    if not fails:  # unknown on both sides
        return None, None
    return Kind.BECAME_UNKNOWN if gone else Kind.BECAME_KNOWN, f"the {name} run could not tell"


def _was_never_sampled(old: Snapshot, finding: FindingRow, kind: Kind) -> bool:
    """Whether the old run listed the page but did not fetch it, so its fault may be an old one."""
    if kind is not Kind.NOT_COMPARABLE or not old.site.pages:
        return False
    if _examined(old, finding) is not Examined.OUTSIDE:
        return False
    page, inventory = (
        hash(urls.comparable(finding.subject)),
        old.site.site_of(finding.host).inventory,
    )
    return any(page in inventory.keys(source) for source in SOURCES)
