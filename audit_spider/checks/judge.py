"""Evidence in, the rows of every derived table out. It is the same live and in `recheck`."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.checks import CHECKS, Check, Hit, contract
from audit_spider.core.model import Evidence, Severity
from audit_spider.core.spool import SpooledList
from audit_spider.core.tables import Row
from audit_spider.site import rows
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.view import Site
from audit_spider.store.runfile import Rows

logger = logging.getLogger(__name__)


class Judged(NamedTuple):
    evidence: Evidence
    rows: Rows


def judge(artifacts: Artifacts) -> Judged:
    evidence = artifacts.evidence
    try:
        site = Site(artifacts)
        findings: SpooledList[Row] = SpooledList(evidence.spool)
        for row in _findings(site):
            findings.append(row)
        return Judged(evidence, {**rows.of(site), "findings": findings})
    except OSError:
        raise
    except Exception as error:  # a bug of ours must cost one domain, not the run
        logger.debug("judging failed for %s", evidence.target.domain, exc_info=True)
        failed = _bug_row(evidence.target.domain, [evidence.error or repr(error)])
        return Judged(evidence, {**rows.of_failure(evidence), "findings": [failed]})


def _bug_row(domain: str, errors: list[str]) -> Row:
    message = "; ".join(errors)[:1000]
    return "internal.error", domain, "unknown", Severity.INFO, message, None, None, None, None


def _findings(site: Site) -> Iterator[Row]:
    errors, profiles = [], site.config.profile.and_smaller
    for check in [check for check in CHECKS.values() if check.profile in profiles]:
        seen: set[int] = set()
        try:
            for hit in check.find(site):
                if contract.intends(site, check, hit):
                    continue
                if (key := hash(hit.subject)) not in seen:
                    seen.add(key)
                    yield _row(site, check, hit)
        except OSError:
            raise
        except Exception as error:  # one crashing check harms no other
            logger.debug("%s failed for %s", check.id, site.domain, exc_info=True)
            errors.append(f"{check.id}: {error!r}")
    if errors and not site.evidence.error:
        yield _bug_row(site.domain, errors)


def _row(site: Site, check: Check, hit: Hit) -> Row:
    # A gate on one site must not fail for a host that its user never mentioned.
    found_by_us = hit.host and hit.host not in site.named_by_user
    severity = Severity.INFO if found_by_us else hit.severity or check.severity
    reasons = (i.reason for i in site.config.ignores if i.matches(check.id, hit.subject))
    outcome = "unknown" if hit.unknown else "fail"
    ignored = next(reasons, None)
    return (
        check.id,
        hit.subject,
        outcome,
        severity,
        hit.message,
        hit.fix,
        hit.document,
        hit.line,
        ignored,
    )
