"""Findings in groups: by check for a whole run, and by check for one domain."""

import sqlite3
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from audit_spider.analysis.scope import Audited, Scope
from audit_spider.checks import CHECKS, Check

LEVELS = ("error", "warning", "info", "unknown", "ignored")
_LEVEL = "iif(ignored NOT NULL, 'ignored', iif(outcome = 'unknown', outcome, severity))"


class CheckTotal(NamedTuple):
    check: Check
    level: str
    findings: int
    sites: int


@dataclass
class FindingGroup:
    check: Check
    level: str
    count: int = 0
    examples: list[sqlite3.Row] = field(default_factory=list)

    @property
    def shared_fix(self) -> str | None:
        """None where each example has a fix of its own."""
        fixes = {example["fix"] or self.check.fix for example in self.examples}
        return fixes.pop() if len(fixes) == 1 else None


def by_check(scope: Scope) -> list[CheckTotal]:
    rows = scope.query(
        f"""SELECT "check", {_LEVEL}, count(*), count(DISTINCT audit)
        FROM {scope.rows("findings")} GROUP BY 1, 2"""
    )
    totals = [CheckTotal(CHECKS[check], *rest) for check, *rest in rows]
    return sorted(totals, key=lambda total: (LEVELS.index(total.level), -total.sites))


def by_level(totals: list[CheckTotal]) -> Counter[str]:
    levels: Counter[str] = Counter()
    for total in totals:
        levels[total.level] += total.findings
    return levels


def worst_first(scope: Scope) -> list[Audited]:
    """By the most serious finding of each site, and then by rank."""
    worst: dict[int, int] = {}
    for audit, level in scope.query(
        f"SELECT DISTINCT audit, {_LEVEL} FROM {scope.rows('findings')}"
    ):
        worst[audit] = min(LEVELS.index(level), worst.get(audit, len(LEVELS)))
    return sorted(
        scope.sites, key=lambda s: (worst.get(s.id, len(LEVELS)), s.rank is None, s.rank, s.domain)
    )


def of_site(scope: Scope, site: Audited, examples: int) -> list[FindingGroup]:
    groups: dict[tuple[str, str], FindingGroup] = {}
    query = f"SELECT *, {_LEVEL} AS level FROM {scope.rows('findings')} WHERE audit = {site.id}"
    for row in scope.query(query):
        key = row["check"], row["level"]
        group = groups.get(key) or groups.setdefault(key, FindingGroup(CHECKS[key[0]], key[1]))
        group.count += 1
        if len(group.examples) < examples:
            group.examples.append(row)
    return sorted(groups.values(), key=lambda group: (LEVELS.index(group.level), group.check.id))
