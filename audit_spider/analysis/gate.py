"""Whether a run passes `--fail-on`."""

import itertools
from typing import NamedTuple

from audit_spider.checks import CHECKS
from audit_spider.checks.coverage import Coverage
from audit_spider.core import urls
from audit_spider.core.errors import Exit
from audit_spider.core.model import Severity
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.inventory import SOURCES
from audit_spider.site.view import Site
from audit_spider.store.runfile import RunFile

Key = tuple[str, str, str]  # domain, check, subject
_FAILURES = """SELECT domain, "check", subject, severity
    FROM findings_rows JOIN audits ON audit = id WHERE outcome = 'fail' AND ignored IS NULL"""


class Gate(NamedTuple):
    exit: Exit
    message: str
    known: frozenset[Key] = frozenset()  # the baseline's findings, which fail nothing


def fails_at(severity: str, fail_on: str) -> bool:
    return fail_on != "never" and Severity(severity).rank <= Severity(fail_on).rank


def _failing(run: RunFile, fail_on: str) -> set[Key]:
    rows = run.db.execute(_FAILURES)
    return {(d, check, subject) for d, check, subject, level in rows if fails_at(level, fail_on)}


def _outside_the_sample(baseline: RunFile, findings: set[Key]) -> set[Key]:
    """Those on a page that the baseline listed but never fetched: they may well be old."""
    config, audited = baseline.config, set(baseline.domains())
    doubtful = sorted(k for k in findings if k[0] in audited and k[1].startswith("agreement."))
    unsampled = set()
    for domain, keys in itertools.groupby(doubtful, lambda key: key[0]):
        site = Site(Artifacts(baseline.load(domain), config))
        for key in keys if site.pages else ():
            _, check, subject = key
            page = hash(urls.comparable(subject))
            listed = any(page in site.inventory.keys(source) for source in SOURCES)
            if listed and CHECKS[check].covers(site, subject, None) is Coverage.OUTSIDE:
                unsampled.add(key)
    return unsampled


def _way_forward(run: RunFile) -> str:
    if not run.config.owner:
        return " If robots.txt keeps us out of your own site, add --owner."
    query = "SELECT url FROM urls WHERE source = 'sitemap' UNION ALL SELECT url FROM declarations"
    if run.config.stands_in and (url := run.value(f"SELECT ({query} LIMIT 1)")):
        return f" The site names {url[:200]}: build it for the target, or make that the target."
    return ""


def decide(run: RunFile, fail_on: str, baseline: RunFile | None) -> Gate:
    if pending := run.total - run.done:
        return Gate(Exit.COULD_NOT_TELL, f"Domains left: {pending:,}. The same command resumes.")
    if run.total and not run.answered_targets(1):
        return Gate(
            Exit.COULD_NOT_TELL,
            "Nothing could be reached: no site answered. Check the names, the network and the "
            "resolver; the same command tries again.",
        )
    if fail_on == "never":
        return Gate(Exit.OK, "")
    known = frozenset(_failing(baseline, fail_on)) if baseline else frozenset()
    failing = _failing(run, fail_on)
    unsampled = _outside_the_sample(baseline, failing - known) if baseline else set()
    old = f"; {len(failing & known):,} more in the baseline" if baseline else ""
    old += f", and {len(unsampled):,} on listed pages outside its sample" if unsampled else ""
    known |= unsampled
    new = len(failing - known)
    level = "error" if fail_on == "error" else "warning or worse"
    if new:
        what = f"{'new ' if baseline else ''}{'finding' if new == 1 else 'findings'}"
        message = f"Gate failed: {new:,} {what} at {level}{old}."
        return Gate(Exit.GATE_FAILED, message, known)
    unsure = run.value("SELECT count(*) FROM domains_rows WHERE NOT conclusive")
    if unsure and unsure == run.total:
        message = "Gate undecided: too little could be read to check anything."
        return Gate(Exit.COULD_NOT_TELL, message + _way_forward(run), known)
    note = f" Too little could be read of {unsure:,} of the {run.total:,} sites." if unsure else ""
    return Gate(
        Exit.OK,
        f"Gate passed: no {'new ' if baseline else ''}finding at {level}{old}.{note}",
        known,
    )
