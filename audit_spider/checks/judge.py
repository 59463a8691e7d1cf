"""Evidence in, the rows of every derived table out. It is the same live and in `recheck`."""

import logging
from collections.abc import Iterator

from audit_spider.checks import causes, contract
from audit_spider.checks.registry import CHECKS, Check, Hit
from audit_spider.core.model import Severity
from audit_spider.core.rows import FindingRow
from audit_spider.core.spool import SpooledList
from audit_spider.core.tables import Judged
from audit_spider.site import rows
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.view import Site

logger = logging.getLogger(__name__)


def judge(artifacts: Artifacts) -> Judged:
    evidence = artifacts.evidence
    try:
        site = Site(artifacts)
        findings = _spooled(site, _findings(site))
        if len(findings) > 1:
            findings = _spooled(site, causes.attributed(site, findings))
        return Judged(evidence, {**rows.of(site), FindingRow: findings})
    except OSError:
        raise
    except Exception as error:  # a bug of ours must cost one domain, not the run
        logger.debug("judging failed for %s", evidence.target.domain, exc_info=True)
        failed = _bug_row(evidence.target.domain, [evidence.error or repr(error)])
        return Judged(evidence, {**rows.of_failure(evidence), FindingRow: [failed]})


def _spooled(site: Site, findings: Iterator[FindingRow]) -> SpooledList[FindingRow]:
    spooled: SpooledList[FindingRow] = SpooledList(site.evidence.spool)
    for row in findings:
        spooled.append(row)
    return spooled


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


def _findings(site: Site) -> Iterator[FindingRow]:
    errors, profiles = [], site.scope.profile.and_smaller
    for check in [check for check in CHECKS.values() if check.profile in profiles]:
        seen: set[int] = set()
        try:
            for hit in check.find(site):
                if contract.intends(site, check, hit):
                    continue
                if (key := hash(hit.subject)) not in seen:
                    seen.add(key)
                    yield finding_row(site, check, hit)
        except OSError:
            raise
        except Exception as error:  # one crashing check harms no other
            logger.debug("%s failed for %s", check.id, site.domain, exc_info=True)
            errors.append(f"{check.id}: {error!r}")
    if errors and not site.evidence.error:
        yield _bug_row(site.domain, errors)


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
