"""JUnit XML: one suite a domain, one case a finding. What fails no gate passes or is skipped."""

import sys

from lxml import etree

from audit_spider.analysis.findings import FindingGroup, key_of
from audit_spider.analysis.gate import Gate, fails_at
from audit_spider.analysis.summary import Summary
from audit_spider.core.errors import Exit
from audit_spider.core.rows import FindingRow
from audit_spider.report import wording
from audit_spider.report.text import visible
from audit_spider.store.selection import Audited

_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def document(summary: Summary, gate: Gate, fail_on: str) -> str:
    threshold = "warning" if fail_on == "never" else fail_on
    root = etree.Element("testsuites", name="audit-spider", time="0")
    for site in summary.worst_first():
        suite = etree.SubElement(root, "testsuite", name=site.domain, time="0")
        for group in summary.findings.of_site(site.domain, examples=sys.maxsize):
            for row in group.examples:
                _finding(_case(suite, f"{row.check} {row.subject}"), row, group, gate, threshold)
        _could_be_checked(_case(suite, "the site could be checked"), site, gate)
    for element in (root, *root):
        for name, tag in _COUNTS.items():
            element.set(name, str(len(element.findall(f".//{tag}"))))
    return etree.tostring(root, pretty_print=True, xml_declaration=True, encoding="utf-8").decode()


def _case(suite: etree._Element, name: str) -> etree._Element:
    domain = suite.get("name", "")
    return etree.SubElement(suite, "testcase", classname=domain, name=visible(name), time="0")


def _could_be_checked(case: etree._Element, site: Audited, gate: Gate) -> None:
    """Mark the case of an unchecked site, since a gate that could not tell must not look green."""
    if site.unchecked:
        tag = "error" if gate.exit is Exit.COULD_NOT_TELL else "skipped"
        message = f"{site.domain} could not be checked: {wording.why_unchecked(site)}."
        etree.SubElement(case, tag, message=message)


def _finding(
    case: etree._Element, row: FindingRow, group: FindingGroup, gate: Gate, threshold: str
) -> None:
    text = wording.finding_text(row, group)
    if row.ignored:
        etree.SubElement(case, "skipped", message=visible(row.ignored))
    elif key_of(row) in gate.known:
        etree.SubElement(case, "skipped", message="in the baseline")
    elif row.outcome == "unknown":
        etree.SubElement(case, "skipped", message=text)
    elif fails_at(row.severity, threshold):
        etree.SubElement(
            case, "failure", type=row.severity, message=visible(row.message)
        ).text = text
    else:
        etree.SubElement(case, "system-out").text = text
