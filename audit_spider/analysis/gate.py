"""Whether a run passes `--fail-on`. A gate passes only on what it saw."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from audit_spider.analysis import our_network
from audit_spider.analysis.changes import Change
from audit_spider.analysis.folding import Group, fold
from audit_spider.analysis.left_urls import LEFT_UNCHECKED
from audit_spider.checks import CHECKS
from audit_spider.checks.changes import STOPPED_ANSWERING
from audit_spider.core.errors import Exit
from audit_spider.core.model import Reason, Severity, is_gate
from audit_spider.core.rows import FindingRow
from audit_spider.core.words import counted, in_words
from audit_spider.site.coverage import MAY_STAY_UNREAD, NONE_READ, READ_IN_PART, Unchecked
from audit_spider.site.snapshot import DOWN
from audit_spider.site.tracing import ON_THE_OLD_DOMAIN
from audit_spider.store import checkpoints, outcomes, totals
from audit_spider.store.outcomes import Failing, UncheckedSite
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Selection
from audit_spider.store.totals import Effort, Key

_SITES_NAMED = 50
_EXCLUDE = " Name pages that are closed on purpose with --exclude."
_RENDER = "Add --render, or ignore page.needs-script to judge the bare HTML."
_RULES = "Let the audit fetch it, or ignore robots.unreadable to judge the site without it."


class Gate(NamedTuple):
    exit: Exit
    message: str
    known: frozenset[Key] = frozenset()  # the baseline's findings, which fail nothing
    changes: tuple[FindingRow, ...] = ()  # the `change.*` findings, which no run file holds
    notice: str = ""  # what is printed even with -q
    facts: tuple[Change, ...] = ()  # what else changed since the baseline, such as rules


def fails_at(severity: str, fail_on: str) -> bool:
    return fail_on != "never" and Severity(severity).rank <= Severity(fail_on).rank


def decide(
    run: RunFile,
    fail_on: str,
    *,
    against_baseline: bool = False,
    require_all: bool = False,
    whole: bool = False,
    changes: Iterable[Change] = (),
) -> Gate:
    """Give a run its verdict. With `against_baseline`, only what `changes` show as new fails.

    With `whole`, the gate was not asked to sample.
    """
    if pending := run.total - run.done:
        pages = checkpoints.pages_done(run)
        begun = f", with {counted(pages, 'page')} saved" if pages else ""
        message = f"Domains left: {pending:,}{begun}. The same command resumes."
        return Gate(Exit.COULD_NOT_TELL, message, notice=message)
    faults = _Faults(fail_on, against_baseline)
    faults.gather(run, changes)
    is_gated = is_gate(fail_on, require_all)
    if fault := our_network.shared_fault(run):
        message = f"Nothing could be checked. {fault} The same command tries again."
        return Gate(Exit.COULD_NOT_TELL, message, changes=tuple(faults.of_changes), notice=message)
    unchecked = outcomes.unchecked(run) if is_gated else []
    if reached_nothing := _reached_nothing(run, faults):
        status, verdict = Exit.COULD_NOT_TELL, our_network.why_nothing_was_reached(run)
    else:
        status, verdict = _verdict(run, faults, unchecked, require_all)
    basis, in_part = "", False
    if is_gated and not reached_nothing:
        effort = totals.effort(Selection(run))
        reasons = {site.why for site in unchecked} if len(unchecked) == run.total else set()
        basis = _basis(run, effort, reasons)
        in_part = status is Exit.GATE_FAILED or bool(basis and effort.pages_examined)
        if status is Exit.OK and whole and (why := _read_too_little(run, effort, unchecked)):
            status, verdict = Exit.COULD_NOT_TELL, f"Gate undecided: {why}."
    unseen = " ".join(
        filter(
            None,
            (
                _unchecked_notice(unchecked, run.total, in_part),
                _left_notice(faults),
                _old_domain_notice(run),
            ),
        )
    )
    message = " ".join(filter(None, (verdict, verdict and basis, unseen)))
    notice = unseen if status is Exit.OK else message
    known = frozenset(faults.known)
    return Gate(status, message, known, tuple(faults.of_changes), notice, tuple(faults.facts))


@dataclass
class _Faults:
    """What fails a run, and what the baseline excuses."""

    fail_on: str
    against_baseline: bool
    failing: Counter[tuple[str, str, str | None]] = field(default_factory=Counter)
    known: set[Key] = field(default_factory=set)
    in_baseline: int = 0
    outside_its_sample: int = 0
    of_changes: list[FindingRow] = field(default_factory=list)
    facts: list[Change] = field(default_factory=list)

    def gather(self, run: RunFile, changes: Iterable[Change]) -> None:
        new, unsampled = set(), set()  # of hashes, since one rule can bring a million findings
        errors: dict[tuple[str, str | None], list[str]] = {}
        for change in changes:
            key = hash((change.domain, change.check, change.subject))
            if row := change.as_finding():
                self.of_changes.append(row)
                if change.fails:
                    self._count(
                        Failing(
                            row.domain, row.check, row.subject, row.severity, row.cause, row.host
                        )
                    )
                if change.fails and row.severity == Severity.ERROR:
                    errors.setdefault((row.domain, row.host), []).append(row.check)
            elif change.is_new_fault:
                new.add(key)
            elif change.fails and not change.cause:
                unsampled.add(key)
            elif self.against_baseline and change.is_changed_fact:
                self.facts.append(change)
        if self.fail_on == "never" and not self.against_baseline:
            return
        for fault in outcomes.faults(run):
            identity = fault.domain, fault.check, fault.subject
            if self.against_baseline and hash(identity) not in new:
                self.known.add(identity)
                if fails_at(fault.severity, self.fail_on) and not fault.cause:
                    if hash(identity) in unsampled:
                        self.outside_its_sample += 1
                    else:
                        self.in_baseline += 1
            else:
                of_host = errors.get((fault.domain, fault.host), ())
                cause = fault.cause or CHECKS[fault.check].cause_among(of_host)
                self._count(fault._replace(cause=cause))

    def _count(self, fault: Failing) -> None:
        if fails_at(fault.severity, self.fail_on):
            self.failing[fault.domain, fault.check, fault.cause] += 1

    def summary(self) -> str:
        """Count the faults in words, as in "2 new findings at error; 5 more in the baseline"."""
        by_site: defaultdict[str, list[Group]] = defaultdict(list)
        for (domain, check, cause), findings in self.failing.items():
            by_site[domain].append(Group(check, self.fail_on, cause, count=findings))
        count = sum(root.count for groups in by_site.values() for root in fold(groups))
        folded = self.failing.total() - count
        text = f"{count:,}" if count else "no"
        text += " new" if self.against_baseline else ""
        text += " findings" if count > 1 else " finding"
        text += " at error" if self.fail_on == "error" else " at warning or worse"
        if folded:
            text += f", with {counted(folded, 'consequence')}"
        if self.in_baseline:
            text += f"; {self.in_baseline:,} more in the baseline"
        if self.outside_its_sample:
            pages = "pages that the baseline left outside its sample"
            text += f"; {self.outside_its_sample:,} on {pages}"
        return text


def _verdict(
    run: RunFile, faults: _Faults, unchecked: list[UncheckedSite], require_all: bool
) -> tuple[Exit, str]:
    if faults.failing:
        return Exit.GATE_FAILED, f"Gate failed: {faults.summary()}."
    if unchecked and len(unchecked) == run.total:
        if any(site.why in READ_IN_PART for site in unchecked):
            is_refused = unchecked[0].why == Unchecked.PAGES_UNREAD
            hint = _EXCLUDE if is_refused and totals.effort(Selection(run)).pages_unread else ""
            return Exit.COULD_NOT_TELL, f"Gate undecided: too much was left unread.{hint}"
        if unchecked[0].why == Unchecked.NEEDS_SCRIPT:
            return Exit.COULD_NOT_TELL, f"Gate undecided: no script was run. {_RENDER}"
        if unchecked[0].why == Unchecked.ROBOTS_UNREAD and _read_pages(run):
            return Exit.COULD_NOT_TELL, f"Gate undecided: robots.txt was not read. {_RULES}"
        message = "Gate undecided: too little could be read."
        return Exit.COULD_NOT_TELL, message + _hint(run)
    if unchecked and require_all:
        return Exit.COULD_NOT_TELL, "Gate undecided: --require-all asks for every site."
    return Exit.OK, "" if faults.fail_on == "never" else f"Gate passed: {faults.summary()}."


def _read_pages(run: RunFile) -> bool:
    return bool(totals.effort(Selection(run)).pages_examined)


def _basis(run: RunFile, effort: Effort, reasons: set[str]) -> str:
    """Say how many pages a verdict rests on. `reasons` are those why no site is conclusive."""
    if not (profile := run.scope.asked.profile).reads_pages:
        return f"It rests on 0 pages, since the {profile} profile reads only files."
    if reasons and reasons.issubset(NONE_READ) and effort.pages_examined:
        return ""
    known = counted(effort.pages_known, "known page")
    rests = f"It rests on {effort.pages_examined:,} of {known}"
    if reasons and effort.pages_examined == effort.pages_known:  # "9 of 9" would claim the whole
        rests = f"It rests on {counted(effort.pages_examined, 'page')}"
    if run.scope.asked.render:
        return f"{rests}, and on the scripts of {effort.pages_rendered:,}."
    shells = effort.pages_need_script
    return f"{rests}, {shells:,} of them empty without scripts." if shells else f"{rests}."


def _read_too_little(run: RunFile, effort: Effort, unchecked: list[UncheckedSite]) -> str | None:
    """Why a gate on whole sites cannot pass, although some site was checked."""
    allowed = MAY_STAY_UNREAD * effort.pages_known
    if sum(site.pages_not_examined for site in unchecked if site.why in READ_IN_PART) > allowed:
        return f"more than {MAY_STAY_UNREAD:.0%} of the known pages were not read"
    if outcomes.pages_outside_samples(run) > allowed:
        return f"{run.path} holds only a sample. To read every page, give a new file with -o"
    return None


def _reached_nothing(run: RunFile, faults: _Faults) -> bool:
    is_silent = run.total and not (run.scope.asked.site_dir or outcomes.reached_a_target(run))
    return bool(is_silent) and not _is_clearly_down(run, faults)


def _is_clearly_down(run: RunFile, faults: _Faults) -> bool:
    """Whether a run with no HTTP response still proves that a site is down.

    A refusal or a bad certificate comes from the server itself. That no name exists may be a typing
    error, or our resolver's fault, unless there is only one and it answered last time.
    """
    if run.total == 1 and any(check == STOPPED_ANSWERING for _, check, _ in faults.failing):
        return True
    existing = outcomes.existing_domains(run)
    down = (*DOWN, STOPPED_ANSWERING)
    return any(domain in existing and check in down for domain, check, _ in faults.failing)


def _hint(run: RunFile) -> str:
    if "http_401" in outcomes.robots_reasons(run):
        return " It asks for a login, or refused the one given: see --auth and --header."
    scope = run.scope.asked
    if not scope.owner:
        return " If robots.txt keeps us out of your own site, add --owner."
    if Reason.RULE_NOT_APPLIED in outcomes.robots_reasons(run):
        return " A rule for the static host takes every path; audit a deployed --preview."
    if (folder := scope.site_dir) and not Path(folder, "index.html").exists():
        inner = next(Path(folder).glob("*/index.html"), None)
        return f" {folder} has no index.html" + (
            f"; did you mean {inner.parent}?" if inner else "."
        )
    if scope.stands_in and (url := outcomes.a_listed_url(run)):
        return f" The site names {url[:200]}: build it for the target, or make that the target."
    return ""


def _unchecked_notice(unchecked: list[UncheckedSite], total: int, in_part: bool) -> str:
    if not unchecked:
        return ""
    named = [f"{site.domain} ({_why(site)})" for site in unchecked[:_SITES_NAMED]]
    if len(unchecked) > _SITES_NAMED:
        named.append(f"and {len(unchecked) - _SITES_NAMED:,} more, in --table domains")
    if in_part and total == 1:
        return f"Not all of this site could be checked: {named[0]}."
    which = f"{len(unchecked):,} of the {total:,} sites" if total > 1 else "This site"
    return f"{which} could not be checked: {', '.join(named)}."


def _left_notice(faults: _Faults) -> str:
    """Say that a comparison with a baseline did not cover all the URLs that left."""
    if not any(LEFT_UNCHECKED in one.message for one in faults.facts if one.fact == "sitemap_urls"):
        return ""
    return (
        "Some URLs left the sitemaps and were not checked; a new run with --baseline asks for them."
    )


def _old_domain_notice(run: RunFile) -> str:
    count = outcomes.moves_with(run, ON_THE_OLD_DOMAIN)
    return (
        f"The old domain still serves {counted(count, 'page')}, with no redirect." if count else ""
    )


def _why(site: UncheckedSite) -> str:
    if site.robots_reason and site.why != Unchecked.NO_SUCH_SITE:
        return f"robots.txt: {in_words(site.robots_reason)}"
    return Unchecked(site.why).label
