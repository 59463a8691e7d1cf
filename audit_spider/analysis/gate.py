"""Whether a run passes `--fail-on`."""

from typing import NamedTuple

from audit_spider.errors import Exit
from audit_spider.model import Severity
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
    new = len(failing - known)
    level = "error" if fail_on == "error" else "warning or worse"
    old = f"; {len(failing) - new:,} more in the baseline" if baseline else ""
    if new:
        what = f"{'new ' if baseline else ''}{'finding' if new == 1 else 'findings'}"
        message = f"Gate failed: {new:,} {what} at {level}{old}."
        return Gate(Exit.GATE_FAILED, message, known)
    unsure = run.value("SELECT count(*) FROM domains_rows WHERE NOT conclusive")
    if unsure and unsure == run.total:
        message = "Gate undecided: too little could be read to check anything."
        return Gate(
            Exit.COULD_NOT_TELL,
            f"{message} If robots.txt keeps us out of your own site, add --owner.",
            known,
        )
    note = f" Too little could be read of {unsure:,} of the {run.total:,} sites." if unsure else ""
    return Gate(
        Exit.OK,
        f"Gate passed: no {'new ' if baseline else ''}finding at {level}{old}.{note}",
        known,
    )
