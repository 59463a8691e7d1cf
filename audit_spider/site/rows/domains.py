"""The rows that sum up a domain: its own, one for each of its hosts, and what was left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from audit_spider.core import urls, words
from audit_spider.core.cuts import HOSTS_LEFT_OUT, Cut
from audit_spider.core.evidence import Evidence
from audit_spider.core.model import ANSWERED, Failure, Fetch, Reason, SourceState, State, Step
from audit_spider.core.rows import CutRow, DomainRow, FindingRow, HostRow
from audit_spider.site import coverage, visibility
from audit_spider.site.coverage import Unchecked
from audit_spider.site.hosts import Host
from audit_spider.site.routes import WAYS
from audit_spider.site.rows import link_lists, robots
from audit_spider.site.siblings import Sibling, Standing
from audit_spider.site.view import Site

_stamp = lru_cache(maxsize=16)(words.stamp)  # a survey begins hundreds of audits in one second


class _Own(NamedTuple):
    """The columns of the `domains` table that no other record holds."""

    domain: str
    checked_at: str
    robots: str
    robots_reason: str | None
    sitemap: str
    registrable: str
    capture_age_days: int | None
    requests: int | None = None
    robots_digest: str | None = None
    sitemap_urls: int | None = None
    has_invisible_sibling: bool | None = None


_PARTS = _Own, robots.Declared, link_lists.LinkLists, coverage.Coverage
_COLUMNS = [name for part in _PARTS for name in part._fields]
_in_order = itemgetter(*map(_COLUMNS.index, DomainRow._fields))


def row(site: Site, findings: Iterable[FindingRow]) -> DomainRow:
    evidence, target, found = site.evidence, site.target, site.target.robots
    own = _Own(
        domain=site.domain,
        checked_at=_stamp(int(evidence.started)),
        robots=found.state,
        robots_reason=found.reason,
        sitemap=target.sitemap,
        registrable=urls.registrable(site.domain),
        capture_age_days=evidence.capture_age,
        requests=evidence.requests,
        robots_digest=robots.digest(target),
    )
    if site.scope.profile.reads_sitemaps:
        own = own._replace(
            sitemap_urls=sum(len(document.entries) for _, document in target.tree.lists()),
            has_invisible_sibling=_has_invisible_sibling(site),
        )
    parts = own + robots.summary(target) + link_lists.summary(site) + coverage.of(site, findings)
    return DomainRow._make(_in_order(parts))


def _has_invisible_sibling(site: Site) -> bool | None:
    """One invisible host proves it. To deny it, every source and every host must have answered."""
    evidence = site.evidence
    if evidence.shared_symptom or not site.target.owns_root:
        return None
    verdicts = {
        visibility.is_invisible(site, one)
        for one in site.siblings
        if visibility.reach(site, one.candidate.host) not in WAYS[:-1]
    }
    if True in verdicts:
        return True
    searched_all = (
        site.target.robots.state in ANSWERED
        and all(source.state is SourceState.ANSWERED for source in evidence.sources)
        and not any(evidence.cuts[cut] for cut in HOSTS_LEFT_OUT)
    )
    return False if searched_all and None not in verdicts else None


def unjudged(evidence: Evidence) -> DomainRow:
    own = _Own(
        domain=evidence.target.domain,
        checked_at=_stamp(int(evidence.started)),
        robots=State.UNKNOWN,
        robots_reason=Unchecked.INTERNAL_ERROR,
        sitemap="unknown",
        registrable=urls.registrable(evidence.target.domain),
        capture_age_days=evidence.capture_age,
    )
    parts = own + robots.Declared() + link_lists.NOT_READ + coverage.of_failure(evidence)
    return DomainRow._make(_in_order(parts))


def of_another(row: DomainRow, evidence: Evidence) -> DomainRow:
    """A row with the columns that owe nothing to robots.txt taken from another audit."""
    return row._replace(
        checked_at=_stamp(int(evidence.started)),
        registrable=urls.registrable(evidence.target.domain),
        capture_age_days=evidence.capture_age,
    )


def hosts(site: Site) -> Iterator[tuple[Host, str, str]]:
    """Each host, with its role and the source that named it."""
    yield site.target, "target", "input"
    if not site.scope.profile.reads_sitemaps:
        return
    for sibling in site.siblings:
        if sibling.shown and sibling.host:
            yield sibling.host, "sibling", sibling.candidate.source
    # The target under another name is not a host of its own, unless its file is another one.
    candidates = {s.candidate.host for s in site.siblings if not _only_holds_files(s)}
    candidates.add(site.domain)
    sources = {pointer.host: pointer.how for pointer in reversed(site.pointers)}
    sources |= dict.fromkeys(site.target.names, "redirect")
    for name, files in sorted(site.robots_by_host.items()):
        same_file = files[0].url == site.target.robots.url and name in site.target.names
        if name in sources and name not in candidates and not same_file:
            yield Host(site.artifacts, files[0]), "referenced", sources[name]


def _only_holds_files(sibling: Sibling) -> bool:
    """Whether it is no site, although a sitemap lives there or lists its URLs."""
    named = sibling.candidate.source in ("declaration", "sitemap")
    return named and sibling.standing is Standing.NO_SITE


def host_row(host: Host, role: str, source: str) -> HostRow:
    found = host.robots
    fallback, cause = _fallback(found.fetch) if found.state is not State.NO_SITE else (None, None)
    return HostRow(
        domain=host.domain,
        host=host.name,
        role=role,
        source=source,
        robots=found.state,
        robots_reason=found.reason,
        robots_status=found.status,
        robots_host=found.host if found.fetch.response else None,
        sitemap=host.sitemap,
        robots_detail=found.detail or None,
        fallback=fallback,
        fallback_cause=cause,
    )


def _fallback(fetch: Fetch) -> tuple[str | None, Reason | None]:
    """The fallbacks that a fetch took, and the failure that led to the first."""
    taken = [pair for pair in pairwise(fetch.exchanges) if pair[1].step in (Step.WWW, Step.HTTP)]
    if not taken:
        return None, None
    cause = taken[0][0].outcome
    steps = "+".join(exchange.step for _, exchange in taken)
    return steps, cause.reason if isinstance(cause, Failure) else None


def unjudged_host(domain: str) -> HostRow:
    return HostRow(
        domain=domain,
        host=domain,
        role="target",
        source="input",
        robots=State.UNKNOWN,
        robots_reason=Unchecked.INTERNAL_ERROR,
        robots_status=None,
        robots_host=None,
        sitemap="unknown",
        robots_detail=None,
        fallback=None,
        fallback_cause=None,
    )


def cuts(site: Site) -> list[CutRow]:
    """What the budgets left out, and the files that were read only in part."""
    counts = defaultdict(int, site.evidence.cuts)
    if (robots := site.target.robots.document) and not robots.complete:
        counts[Cut.ROBOTS_READ_IN_PART] += 1
    if site.scope.profile.reads_pages:
        for source, _, document in (each for one in site.with_listed for each in one.link_lists()):
            cut = Cut.FEEDS_READ_IN_PART if source == "feed" else Cut.LLMS_READ_IN_PART
            counts[cut] += not document.complete
        counts[Cut.PAGES_READ_IN_PART] += len(site.all_pages.tally.in_part)
        counts[Cut.PAGES_NOT_RENDERED] += site.all_pages.tally.not_tried * site.scope.render
    return sorted([CutRow(site.domain, cut.label, n, cut) for cut, n in counts.items() if n])
