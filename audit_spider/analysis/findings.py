"""Findings as every output shows them: in groups, each counted once, the worst first.

A finding that has a cause is folded under it. One on a sibling host that several domains share
stays with one of them.
"""

import itertools
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from audit_spider.checks import CHECKS, Check
from audit_spider.checks.changes import explaining
from audit_spider.core.rows import FindingRow
from audit_spider.store import findings as stored
from audit_spider.store.findings import Key
from audit_spider.store.selection import Selection

LEVELS = ("error", "warning", "info", "unknown", "ignored")
_WHOLE_SITE = (  # each can cost a site all its visitors, so it goes before others of its level
    "site.down",
    "site.certificate",
    "site.wrong-base-url",
    "robots.server-error",
    "robots.all-blocked",
    "agreement.home-noindex",
    "change.stopped-answering",
    "change.crawler-blocked",
    "site.twin-differs",
)

Gravity = tuple[int, int, bool]  # the smaller, the worse
_Cause = tuple[str, str | None]  # a check, and the sibling host if it is not the target


def key_of(row: FindingRow) -> Key:
    return row.domain, row.check, row.subject


def level_of(row: FindingRow) -> str:
    if row.ignored:
        return "ignored"
    return "unknown" if row.outcome == "unknown" else row.severity


class Fix(NamedTuple):
    prose: str
    paste: str | None  # lines to copy

    @classmethod
    def of(cls, check: str, fix: str | None, paste: str | None) -> "Fix":
        """A stored fix ends with its lines to paste, and may leave the words to the check."""
        return cls((fix or "").removesuffix(paste or "").strip() or CHECKS[check].fix, paste)


def fix_of(row: FindingRow) -> Fix:
    return Fix.of(row.check, row.fix, row.paste)


@dataclass
class FindingGroup:
    """The findings of one check on one site."""

    check: Check
    level: str
    count: int = 0
    examples: list[FindingRow] = field(default_factory=list)
    consequences: list["FindingGroup"] = field(default_factory=list)

    @property
    def fails(self) -> bool:
        return self.level not in ("unknown", "ignored")

    @property
    def folded(self) -> int:
        return sum(group.count for group in self.consequences)

    @property
    def left_out(self) -> int:
        return self.count - len(self.examples)

    @property
    def shares_a_fix(self) -> bool:
        return len({example.fix for example in self.examples}) == 1

    @property
    def gravity(self) -> Gravity:
        name = self.check.id
        place = _WHOLE_SITE.index(name) if name in _WHOLE_SITE else len(_WHOLE_SITE)
        return LEVELS.index(self.level), place, not self.consequences


@dataclass
class CheckTotal:
    """The findings of one check, at one level, on all sites."""

    first: FindingGroup
    findings: int = 0
    folded: int = 0
    sites: "array[int]" = field(default_factory=lambda: array("I"))

    @property
    def check(self) -> Check:
        return self.first.check

    @property
    def level(self) -> str:
        return self.first.level


def grouped(rows: Iterable[FindingRow], examples: int) -> list[FindingGroup]:
    """One site's findings. A consequence whose cause is not among them stands on its own."""
    groups: dict[tuple[str, str, _Cause | None], FindingGroup] = {}
    possible_causes: dict[_Cause, FindingGroup] = {}
    for row in rows:
        level = level_of(row)
        cause = (row.cause, row.host) if row.cause and not row.ignored else None
        key = row.check, level, cause
        if key not in groups:
            groups[key] = FindingGroup(CHECKS[row.check], level)
        group = groups[key]
        group.count += 1
        if len(group.examples) < examples:
            group.examples.append(row)
        if not cause and group.fails:
            possible_causes.setdefault((row.check, row.host), group)

    alone = []
    for (_, _, cause), group in groups.items():
        if cause and (found := possible_causes.get(cause) or possible_causes.get((cause[0], None))):
            found.consequences = _worst_first([*found.consequences, group])
        else:
            alone.append(group)
    return _worst_first(alone)


def _worst_first(groups: Iterable[FindingGroup]) -> list[FindingGroup]:
    return sorted(groups, key=lambda group: (group.gravity, -group.count, group.check.id))


def by_level(groups: Iterable[FindingGroup]) -> Counter[str]:
    levels: Counter[str] = Counter()
    for group in groups:
        levels[group.level] += group.count
    return levels


class Findings:
    """The stored findings of a selection, and the `changes` that only two runs can show."""

    def __init__(self, selection: Selection, changes: Iterable[FindingRow] = ()) -> None:
        self._selection = selection
        self._repeats = stored.repeats(selection)
        self._known: Collection[Key] = ()
        self._changes: dict[str, list[FindingRow]] = {}
        for row in changes:
            self._changes.setdefault(row.domain, []).append(row)

    def without(self, known: Collection[Key]) -> "Findings":
        """Only those that a baseline does not have."""
        if not known:
            return self
        fewer = Findings(self._selection, itertools.chain(*self._changes.values()))
        fewer._known = known
        return fewer

    def _grouped(self, rows: Iterable[FindingRow], examples: int) -> list[FindingGroup]:
        keyed = ((key_of(row), row) for row in rows)
        counted = (row for key, row in keyed if key not in self._repeats and key not in self._known)
        return grouped(counted, examples)

    def of_site(self, domain: str, examples: int) -> list[FindingGroup]:
        rows = self._selection.run.rows(FindingRow, domain)
        changes = self._changes.get(domain, [])
        if errors := [row.check for row in changes if level_of(row) == "error"]:
            rows = (row._replace(cause=row.cause or explaining(row.check, errors)) for row in rows)
        return self._grouped(itertools.chain(changes, rows), examples)

    def by_site(self, examples: int) -> Iterator[tuple[int, list[FindingGroup]]]:
        """Each audit that has findings, by its id."""
        changed = {self._selection.id_of(domain): domain for domain in self._changes}
        for audit, pairs in itertools.groupby(stored.each(self._selection), lambda pair: pair[0]):
            if audit not in changed:
                yield audit, self._grouped((row for _, row in pairs), examples)
        for changed_audit, domain in changed.items():
            if changed_audit is not None:
                yield changed_audit, self.of_site(domain, examples)

    @cached_property
    def listed_elsewhere(self) -> dict[str, Counter[str]]:
        """For each domain, how many of its findings on shared hosts each other domain lists."""
        keepers: dict[str, Counter[str]] = {}
        for (domain, _, _), keeper in self._repeats.items():
            keepers.setdefault(domain, Counter())[keeper] += 1
        return keepers

    @cached_property
    def by_check(self) -> list[CheckTotal]:
        totals: dict[tuple[str, str], CheckTotal] = {}
        for audit, groups in self.by_site(examples=1):
            for group in groups:
                key = group.check.id, group.level
                if key not in totals:
                    totals[key] = CheckTotal(group)
                total = totals[key]
                total.findings += group.count
                total.folded += group.folded
                if audit not in total.sites[-1:]:
                    total.sites.append(audit)
        return sorted(
            totals.values(),
            key=lambda total: (total.first.gravity, -len(total.sites), -total.findings),
        )

    @cached_property
    def levels(self) -> Counter[str]:
        levels: Counter[str] = Counter()
        for total in self.by_check:
            levels[total.level] += total.findings
        return levels

    @property
    def folded(self) -> int:
        return sum(total.folded for total in self.by_check)
