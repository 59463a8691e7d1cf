"""Makes one finding of a fault that a template puts on many pages, with the others under it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from audit_spider.checks.causes import Finding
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
    """The rows of the findings. Those of a template name their own check as their cause."""
    counts: defaultdict[_Fault, Counter[str]] = defaultdict(Counter)
    for finding in findings:
        if place := _place(finding):
            counts[place[0]][place[1]] += 1
    shared = {fault: _shared_in(site, sections) for fault, sections in counts.items()}
    told: set[_Fault] = set()
    for finding in findings:
        row, place = finding.row, _place(finding)
        if not place or place[1] not in shared[place[0]]:
            yield row
        elif place[0] in told:
            yield row._replace(cause=row.check)
        else:
            told.add(place[0])
            yield row._replace(message=f"{row.message}. {_extent(shared[place[0]])}")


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


def _extent(sections: Counter[str]) -> str:
    where = ", ".join(at_most(3, [section for section, _ in sections.most_common()]))
    others = counted(sections.total() - 1, "more page")
    return f"The same holds for {others} in {where}, so look for it in their template or settings"
