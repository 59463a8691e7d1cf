"""A finding in one piece of plain text."""

from audit_spider.analysis.findings import FindingGroup, fix_of
from audit_spider.core.rows import FindingRow
from audit_spider.report import wording
from audit_spider.report.text import visible
from audit_spider.store.selection import Audited

_LONGEST = 1000


def of_finding(row: FindingRow, group: FindingGroup) -> str:
    lines = [f"{row.subject[:_LONGEST]}: {row.message[:_LONGEST].removesuffix('.')}."]
    if row.document and row.document != row.subject:
        lines.append(f"In {row.document[:_LONGEST]}" + (f", line {row.line}." if row.line else "."))
    if row.outcome == "fail":
        fix = fix_of(row)
        lines += [f"Fix: {fix.prose}", *(fix.paste or "").splitlines()]
    if group.consequences:
        folded = (f"{one.check.id} ({one.count:,})" for one in group.consequences)
        lines.append(f"This also explains: {', '.join(folded)}.")
    return "\n".join(map(visible, lines))


def of_unchecked(site: Audited) -> str:
    return f"{site.domain} could not be checked: {wording.why_unchecked(site)}."
