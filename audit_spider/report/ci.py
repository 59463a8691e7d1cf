"""Findings for CI systems: SARIF 2.1.0 and JUnit XML."""

import hashlib
import json
from typing import Any
from urllib.parse import quote

from lxml import etree

from audit_spider.analysis.gate import Gate, fails_at
from audit_spider.checks import CHECKS, Check
from audit_spider.core import urls
from audit_spider.core.errors import Exit
from audit_spider.core.tables import TABLES
from audit_spider.report.text import visible
from audit_spider.store.runfile import RunFile
from audit_spider.version import __version__

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def _key(finding: dict[str, Any]) -> tuple[str, str, str]:
    return finding["domain"], finding["check"], finding["subject"]


def _text(finding: dict[str, Any]) -> str:
    check = CHECKS.get(finding["check"])
    fix = finding["fix"] or (check.fix if check else "")
    advice = f" Fix: {fix}" if finding["outcome"] == "fail" else ""
    return visible(f"{finding['subject']}: {finding['message']}.{advice}")


def _rule(check: Check) -> dict[str, Any]:
    return {
        "id": check.id,
        "shortDescription": {"text": check.title},
        "fullDescription": {"text": check.explanation},
        "help": {"text": check.fix},
        "defaultConfiguration": {"level": _LEVELS[check.severity]},
    } | ({"helpUri": check.citation} if check.citation.startswith("https:") else {})


def _result(finding: dict[str, Any], gate: Gate) -> dict[str, Any]:
    place = urls.parse(finding["document"] or finding["subject"])
    uri = place.origin + quote(place.target, safe="/?&=%:@+,;") if place else None
    location: dict[str, Any] = {
        "artifactLocation": {"uri": uri or f"https://{urls.bracketed(finding['domain'])}/"}
    }
    if finding["line"]:
        location["region"] = {"startLine": finding["line"]}
    fails = finding["outcome"] == "fail"
    result = {
        "ruleId": finding["check"],
        "kind": "fail" if fails else "open",
        "level": _LEVELS[finding["severity"]] if fails else "none",
        # In SARIF's plain text, square brackets make a link and braces a placeholder.
        "message": {"text": _text(finding).translate(_SARIF_ESCAPES)},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {
            "finding/v1": hashlib.sha256(repr(_key(finding)).encode()).hexdigest()
        },
    }
    if finding["ignored"]:
        result["suppressions"] = [{"kind": "external", "justification": finding["ignored"]}]
    if gate.known:
        result["baselineState"] = "unchanged" if _key(finding) in gate.known else "new"
    return result


_SARIF_ESCAPES = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def sarif(run: RunFile, gate: Gate) -> str:
    rules = [_rule(check) for check in CHECKS.values()]
    log = {
        "tool": {"driver": {"name": "audit-spider", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": gate.exit is not Exit.COULD_NOT_TELL}],
        "results": [_result(finding, gate) for finding in run.records(TABLES["findings"])],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [log]}, indent=1) + "\n"


def junit(run: RunFile, gate: Gate, fail_on: str) -> str:
    """One suite a domain, one case a finding. What fails no gate passes or is skipped."""
    root = etree.Element("testsuites", name="audit-spider")
    threshold = "warning" if fail_on == "never" else fail_on
    for site in run.records(TABLES["domains"]):
        domain = site["domain"]
        suite = etree.SubElement(root, "testsuite", name=domain)
        case = etree.SubElement(
            suite, "testcase", classname=domain, name="the site could be checked"
        )
        if not site["conclusive"]:
            etree.SubElement(
                case, "skipped", message=f"too little could be read; robots.txt: {site['robots']}"
            )
        for finding in run.records(TABLES["findings"], domain):
            name = visible(f"{finding['check']} {finding['subject']}")
            case = etree.SubElement(suite, "testcase", classname=domain, name=name)
            excuse = finding["ignored"] or (
                "in the baseline" if _key(finding) in gate.known else ""
            )
            if excuse or finding["outcome"] == "unknown":
                etree.SubElement(case, "skipped", message=visible(excuse) or _text(finding))
            elif fails_at(finding["severity"], threshold):
                failure = etree.SubElement(case, "failure", type=finding["severity"])
                failure.set("message", visible(finding["message"]))
                failure.text = _text(finding)
            else:
                etree.SubElement(case, "system-out").text = _text(finding)
    for element in (root, *root):
        for name, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
            element.set(name, str(len(element.findall(f".//{tag}"))))
        element.set("errors", "0")
    return etree.tostring(root, pretty_print=True, xml_declaration=True, encoding="utf-8").decode()
