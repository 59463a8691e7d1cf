"""Findings as every output shows them: in groups, each counted once, the worst first.

A finding that has a cause is folded under it. One on a sibling host that several domains share
stays with one of them.
"""

import bisect
import itertools
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any

from audit_spider.analysis.changes import errors_by_host
from audit_spider.analysis.folding import Gravity, Group, fold
from audit_spider.checks import CHECKS, Check, with_advice
from audit_spider.core.rows import FindingRow
from audit_spider.core.tables import Table
from audit_spider.store import totals
from audit_spider.store.selection import Selection
from audit_spider.store.totals import Key


def key_of(row: FindingRow) -> Key:
    return row.domain, row.check, row.subject


def level_of(row: FindingRow) -> str:
    if row.ignored:
        return "ignored"
    return "unknown" if row.outcome == "unknown" else row.severity


@dataclass
class FindingGroup(Group):
    """The findings of one check on one site."""

    check_id: str
    level: str
    examples: list[FindingRow] = field(default_factory=list)

    @property
    def check(self) -> Check:
        return CHECKS[self.check_id]

    @property
    def rank(self) -> tuple[Gravity, int, str]:
        """Its place among the groups of many sites, the worst first."""
        return self.gravity, -self.count, self.examples[0].domain

    @property
    def left_out(self) -> int:
        return self.count - len(self.examples)

    @property
    def shares_a_fix(self) -> bool:
        return len({example.fix for example in self.examples}) == 1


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
    """Group and fold one site's findings, and keep some examples of each group."""
    groups: dict[tuple[str | None, ...], FindingGroup] = {}
    for row in rows:
        cause = None if row.ignored else row.cause
        key = row.check, level_of(row), cause, row.host if cause else None
        if key not in groups:
            groups[key] = FindingGroup(row.check, level_of(row), cause, set())
        group = groups[key]
        group.places.add(row.host)
        group.count += 1
        group.traffic += row.traffic or 0
        if len(group.examples) < examples or row.traffic:
            bisect.insort(group.examples, row, key=lambda one: -(one.traffic or 0))
            del group.examples[examples:]
    return fold(groups.values())


def by_level(groups: Iterable[FindingGroup]) -> Counter[str]:
    levels: Counter[str] = Counter()
    for group in groups:
        levels[group.level] += group.count
    return levels


class Findings:
    """The stored findings of a selection, and the `changes` that only two runs can show."""

    def __init__(self, selection: Selection, changes: Iterable[FindingRow] = ()) -> None:
        self._selection = selection
        self._repeats = totals.repeats(selection)
        self._known: Collection[Key] = ()
        self._gravest: dict[int, tuple[Gravity, int]] = {}
        self._folded_on: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._changes: dict[str, list[FindingRow]] = {}
        for row in changes:
            self._changes.setdefault(row.domain, []).append(row)

    def without(self, known: Collection[Key]) -> "Findings":
        """These findings, less the `known` ones of a baseline."""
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
        rows = self._selection.records(FindingRow, domain)
        changes = self._changes.get(domain, [])
        if errors := errors_by_host(changes):
            rows = (
                row._replace(
                    cause=row.cause or CHECKS[row.check].cause_among(errors.get(row.host, ()))
                )
                for row in rows
            )
        return self._grouped(itertools.chain(changes, rows), examples)

    def by_site(self, examples: int) -> Iterator[tuple[int, list[FindingGroup]]]:
        """The id of each audit that has findings, with their groups."""
        changed = {self._selection.id_of(domain): domain for domain in self._changes}
        changed |= {self._selection.id_of(domain): domain for domain in self._selection.only or ()}
        stored = () if self._selection.only else totals.findings(self._selection)
        for audit, pairs in itertools.groupby(stored, itemgetter(0)):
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
                total.first = min(total.first, group, key=lambda one: one.gravity)
                total.findings += group.count
                total.folded += group.folded
                if audit not in total.sites[-1:]:
                    total.sites.append(audit)
            if groups:
                self._gravest[audit] = groups[0].gravity, -by_level(groups)[groups[0].level]
            folded = {(one.check_id, one.level) for group in groups for one in group.consequences}
            for key in folded - {(group.check_id, group.level) for group in groups}:
                self._folded_on[key].append(audit)
        return sorted(
            totals.values(),
            key=lambda total: (total.first.gravity, -len(total.sites), -total.findings),
        )

    @property
    def gravest(self) -> Mapping[int, tuple[Gravity, int]]:
        """For each audit with findings, its place among them: the smaller, the worse."""
        return self._gravest if self.by_check else {}

    @property
    def folded_on(self) -> Mapping[tuple[str, str], list[int]]:
        """For each check and level, the audits in which it is only below other findings."""
        return self._folded_on if self.by_check else {}

    @property
    def checks(self) -> list[Check]:
        """Every check that has a finding, folded or not."""
        names = {total.check.id for total in self.by_check} | {name for name, _ in self.folded_on}
        return [CHECKS[name] for name in sorted(names)]

    @cached_property
    def levels(self) -> Counter[str]:
        levels: Counter[str] = Counter()
        for total in self.by_check:
            levels[total.level] += total.findings
        return levels

    @property
    def folded(self) -> int:
        return sum(total.folded for total in self.by_check)


def rows_of(selection: Selection, table: Table) -> Iterator[Any]:
    """The rows of any table for export. The findings of an older run get their title and advice."""
    rows = selection.records(table.record)
    if table.record is not FindingRow:
        return rows
    return (row if row.title else with_advice(row) for row in rows)
