"""Makes one finding of a fault that a template puts on many pages, with the others under it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from audit_spider.checks.causes import Finding
from audit_spider.core import urls
from audit_spider.core.rows import FindingRow
from audit_spider.core.words import at_most, counted
from audit_spider.site.pages import section_of
from audit_spider.site.view import Site

_NEARLY_ALL = 3, 0.9  # the fewest pages, and their share
_MOST = 10, 0.5


class _Fault(NamedTuple):
    check: str
    severity: str
    host: str | None
    how: str


def folded(site: Site, findings: Iterable[Finding]) -> Iterator[FindingRow]:
    """The rows of the findings, with one for each faulty template first.

    That one is about its most visited page, and has the traffic of all. The other pages name their
    own check as their cause.
    """
    counts: defaultdict[_Fault, Counter[str]] = defaultdict(Counter)
    for finding in findings:
        if place := _place(finding):
            counts[place[0]][place[1]] += 1
    shared = {fault: _shared_in(site, sections) for fault, sections in counts.items()}

    def template_of(finding: Finding) -> _Fault | None:
        place = _place(finding)
        return place[0] if place and place[1] in shared[place[0]] else None

    leaders: dict[_Fault, FindingRow] = {}
    traffic: Counter[_Fault] = Counter()
    for finding in findings if any(shared.values()) else ():
        if fault := template_of(finding):
            leaders[fault] = max(leaders.get(fault, finding.row), finding.row, key=_traffic)
            traffic[fault] += _traffic(finding.row)
    for fault, row in leaders.items():
        message = f"{row.message}. {_extent(site, shared[fault], traffic[fault])}"
        yield row._replace(message=message, traffic=traffic[fault] or row.traffic)
    for finding in findings:
        if not (fault := template_of(finding)):
            yield finding.row
        elif finding.row != leaders[fault]:
            yield finding.row._replace(cause=fault.check)


def _traffic(row: FindingRow) -> int:
    return row.traffic or 0


def _place(finding: Finding) -> tuple[_Fault, str] | None:
    """The fault and the section of a finding that may come from a template."""
    row, template = finding.row, finding.template
    if not template or row.cause or row.ignored or row.outcome != "fail":
        return None
    return _Fault(row.check, row.severity, row.host, template.fault), section_of(template.page)


def _shared_in(site: Site, faulty: Counter[str]) -> Counter[str]:
    """Those of the sections in which so many pages have the fault that it is no accident."""
    pages = site.all_pages.tally.sections
    hosts = {section.partition("/")[0] for section in faulty}
    of_the_hosts = sum(n for section, n in pages.items() if section.partition("/")[0] in hosts)
    if _is_shared(faulty.total(), of_the_hosts):
        return faulty
    return Counter({section: n for section, n in faulty.items() if _is_shared(n, pages[section])})


def _is_shared(faulty: int, pages: int) -> bool:
    return any(faulty >= max(fewest, share * pages) for fewest, share in (_NEARLY_ALL, _MOST))


def _extent(site: Site, sections: Counter[str], traffic: int) -> str:
    scheme = urls.split(site.target.base).scheme
    where = ", ".join(at_most(3, [f"{scheme}://{one}" for one, _ in sections.most_common()]))
    others = counted(sections.total() - 1, "more page")
    text = f"The same holds for {others} in {where}, so look for it in their template or settings"
    return f"{text} (traffic of all: {traffic:,})" if traffic else text
