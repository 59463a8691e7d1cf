"""Evidence in, the rows of every derived table out. It is the same live and in `recheck`."""

import logging
from collections.abc import Iterable, Iterator
from typing import TypeVar

from audit_spider.checks import contract
from audit_spider.checks.causes import DEEPEST_FIRST, Explains, Finding, Rule
from audit_spider.checks.registry import CHECKS, Check, Hit
from audit_spider.core.model import Severity
from audit_spider.core.rows import FindingRow
from audit_spider.core.spool import SpooledList
from audit_spider.core.tables import Judged
from audit_spider.site import rows
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.view import Site

logger = logging.getLogger(__name__)

T = TypeVar("T")


def judge(artifacts: Artifacts) -> Judged:
    evidence = artifacts.evidence
    try:
        site = Site(artifacts)
        findings = _spooled(site, _attributed(site, _spooled(site, _findings(site))))
        return Judged(evidence, rows.of(site, findings))
    except OSError:
        raise
    except Exception as error:  # a bug of ours must cost one domain, not the run
        logger.debug("judging failed for %s", evidence.target.domain, exc_info=True)
        failed = _bug_row(evidence.target.domain, [evidence.error or repr(error)])
        return Judged(evidence, {**rows.of_failure(evidence), FindingRow: [failed]})


def _spooled(site: Site, items: Iterable[T]) -> SpooledList[T]:
    return SpooledList(site.evidence.spool, items)


def _bug_row(domain: str, errors: list[str]) -> FindingRow:
    return FindingRow(
        domain=domain,
        check="internal.error",
        subject=domain,
        outcome="unknown",
        severity=Severity.INFO,
        message="; ".join(errors)[:1000],
        fix=None,
        document=None,
        line=None,
        ignored=None,
        cause=None,
        host=None,
        paste=None,
    )


def _findings(site: Site) -> Iterator[Finding]:
    errors, profiles = [], site.scope.profile.and_smaller
    for check in [check for check in CHECKS.values() if check.profile in profiles]:
        seen: set[int] = set()
        try:
            for hit in check.find(site):
                if contract.intends(site, check, hit):
                    continue
                if (key := hash(hit.subject)) not in seen:
                    seen.add(key)
                    yield Finding(finding_row(site, check, hit), hit.mentions)
        except OSError:
            raise
        except Exception as error:  # one crashing check harms no other
            logger.debug("%s failed for %s", check.id, site.domain, exc_info=True)
            errors.append(f"{check.id}: {error!r}")
    if errors and not site.evidence.error:
        yield Finding(_bug_row(site.domain, errors))


def finding_row(site: Site, check: Check, hit: Hit) -> FindingRow:
    # A gate on one site must not fail for a host that its user never mentioned.
    found_by_us = hit.host and hit.host not in site.named_by_user
    reasons = (i.reason for i in site.scope.ignores if i.matches(check.id, hit.subject))
    return FindingRow(
        domain=site.domain,
        check=check.id,
        subject=hit.subject,
        outcome="unknown" if hit.unknown else "fail",
        severity=Severity.INFO if found_by_us else hit.severity or check.severity,
        message=hit.message,
        fix=" ".join(filter(None, (hit.fix, hit.paste))) or None,
        document=hit.document,
        line=hit.line,
        ignored=next(reasons, None),
        cause=None,
        host=None if hit.host in site.target.names else hit.host,
        paste=hit.paste,
    )


class _Root:
    """A finding that no other explains, and that may explain others."""

    def __init__(self, site: Site, row: FindingRow) -> None:
        self.row = row
        self.severity = Severity(row.severity)
        self._site = site
        self._tests: dict[Rule, Explains] = {}

    def explains(self, finding: Finding) -> bool:
        cause = CHECKS[finding.row.check].caused_by.get(self.row.check)
        if not cause or not cause.rule or finding.row.check == self.row.check:
            return False
        if cause.rule not in self._tests:
            self._tests[cause.rule] = cause.rule(self._site, self.row)
        return self._tests[cause.rule](finding)

    def take(self, row: FindingRow) -> FindingRow:
        """Make a finding its consequence. A cause is as severe as the worst that it explains."""
        if row.outcome == "fail" and not row.ignored:
            self.severity = min(self.severity, Severity(row.severity), key=lambda one: one.rank)
        return row._replace(
            cause=self.row.check,
            ignored=row.ignored or self.row.ignored,
            fix=self.row.fix or CHECKS[self.row.check].fix,
            paste=self.row.paste,
        )


def _attributed(site: Site, findings: Iterable[Finding]) -> Iterator[FindingRow]:
    """Give each finding its cause. They are read twice, since there may be a million."""
    possible = [f for f in findings if f.row.check in DEEPEST_FIRST and f.row.outcome == "fail"]
    roots: dict[FindingRow, _Root] = {}
    for finding in sorted(possible, key=lambda one: DEEPEST_FIRST.index(one.row.check)):
        if not any(root.explains(finding) for root in roots.values()):
            roots[finding.row] = _Root(site, finding.row)
    for finding in findings:
        if finding.row not in roots:
            cause = next((root for root in roots.values() if root.explains(finding)), None)
            yield cause.take(finding.row) if cause else finding.row
    for root in roots.values():
        yield root.row._replace(severity=root.severity)
