"""What changed between two runs. A finding is fixed only if the new run looked and found none."""

import itertools
import sqlite3
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from audit_spider.analysis import facts
from audit_spider.analysis.changes import Change, Kind
from audit_spider.checks import CHECKS
from audit_spider.checks.coverage import Coverage
from audit_spider.core.config import Config
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.view import Site
from audit_spider.store.runfile import RunFile

_QUERIES = facts.QUERIES | {
    "audits": "SELECT domain, origin FROM audits",
    "findings": """SELECT domain, "check", subject, outcome, severity, message, document, ignored,
        fix FROM findings""",
}


def differing_settings(old: Config, new: Config) -> list[str]:
    """The settings under which the same site gives other findings."""
    same = {
        "profile": old.profile == new.profile,
        "--owner": old.owner == new.owner,
        "--agent": set(old.agents) == set(new.agents),
        "--contract": old.contract == new.contract,
    }
    return [name for name, equal in same.items() if not equal]


class _Stream:
    """One table, handed out a domain at a time in the order of their names."""

    def __init__(self, run: RunFile, query: str) -> None:
        rows = run.query(f"{query} ORDER BY domain")
        self._groups = itertools.groupby(rows, lambda row: row[0])
        self._group = next(self._groups, None)

    def take(self, domain: str) -> list[sqlite3.Row]:
        rows = []
        while self._group and self._group[0] <= domain:
            if self._group[0] == domain:
                rows = list(self._group[1])
            self._group = next(self._groups, None)
        return rows


@dataclass
class _Side:
    """One domain in one run."""

    name: str
    run: RunFile
    config: Config
    domain: str
    tables: facts.Tables

    @cached_property
    def findings(self) -> dict[tuple[str, str], sqlite3.Row]:
        return {(row["check"], row["subject"]): row for row in self.tables["findings"]}

    @cached_property
    def _site(self) -> Site:
        return Site(Artifacts(self.run.load(self.domain), self.config))

    def coverage(self, finding: sqlite3.Row) -> Coverage:
        if ("internal.error", self.domain) in self.findings:  # the check may have crashed
            return Coverage.UNKNOWN
        return CHECKS[finding["check"]].covers(self._site, finding["subject"], finding["document"])


def _sides(name: str, run: RunFile, domains: list[str]) -> Iterator[_Side]:
    config = run.config
    streams = {table: _Stream(run, query) for table, query in _QUERIES.items()}
    for domain in domains:
        tables = {table: stream.take(domain) for table, stream in streams.items()}
        yield _Side(name, run, config, domain, tables)


def compare(old: RunFile, new: RunFile, only: Collection[str] | None = None) -> Iterator[Change]:
    """In the order of the domains. Both runs must have been judged by today's checks."""
    audited = {*old.domains(), *new.domains()}
    domains = sorted(audited if only is None else audited.intersection(only))
    settings = differing_settings(old.config, new.config)
    differ = f"the runs differ in {' and '.join(settings)}" if settings else None
    for was, now in zip(_sides("old", old, domains), _sides("new", new, domains), strict=True):
        if was.tables == now.tables:
            continue
        domain = was.domain
        if obstacle := _not_the_same_site(was, now):
            yield Change(domain, None, domain, Kind.NOT_COMPARABLE, obstacle, None, "audited")
        yield from _finding_changes(was, now, obstacle or differ)
        if not obstacle:
            yield from facts.changes(domain, was.tables, now.tables, not settings)


def _not_the_same_site(was: _Side, now: _Side) -> str | None:
    for side in (was, now):
        if not side.tables["audits"]:
            return f"the {side.name} run did not audit this domain"
    before, after = (side.tables["audits"][0]["origin"] for side in (was, now))
    return None if before == after else f"the target was {before} and is now {after}"


def _finding_changes(was: _Side, now: _Side, obstacle: str | None) -> Iterator[Change]:
    for key in sorted(was.findings.keys() | now.findings.keys()):
        old, new = was.findings.get(key), now.findings.get(key)
        before, after = (row["outcome"] if row else None for row in (old, new))
        if before == after:
            continue
        finding = now.findings[key] if new else was.findings[key]
        why = obstacle or _obstacle_to(finding, was.config, now.config)
        if why:
            kind: Kind | None = Kind.NOT_COMPARABLE
        elif old and new:
            kind = Kind.BECAME_UNKNOWN if after == "unknown" else Kind.BECAME_KNOWN
        else:
            kind, why = _one_sided(finding, silent=was if new else now)
        if kind:
            message = finding["message"] if new else f"was: {finding['message']}"
            message = f"{why}; {message}" if why else message
            fix = finding["fix"] or CHECKS[key[0]].fix if after == "fail" else None
            yield Change(
                was.domain, *key, kind, message, finding["severity"], None, before, after, fix
            )


def _obstacle_to(finding: sqlite3.Row, old: Config, new: Config) -> str | None:
    if finding["ignored"]:
        return f"it is ignored ({finding['ignored']})"
    if finding["check"].startswith("edge.") and old.origins().keys() != new.origins().keys():
        return "the runs differ in --origin"  # some stale copies show only against the origin
    return None


def _one_sided(finding: sqlite3.Row, silent: _Side) -> tuple[Kind | None, str | None]:
    """The meaning of a finding that the `silent` run lacks depends on whether that run looked."""
    gone, fails = silent.name == "new", finding["outcome"] == "fail"
    coverage = silent.coverage(finding)
    if coverage is Coverage.OUTSIDE:
        return Kind.NOT_COMPARABLE, f"the {silent.name} run did not look at it"
    if coverage is Coverage.EXAMINED and fails:
        return Kind.FIXED if gone else Kind.NEW, None
    if coverage is Coverage.EXAMINED:
        return Kind.BECAME_KNOWN if gone else Kind.BECAME_UNKNOWN, None
    if not fails:  # unknown on both sides
        return None, None
    kind = Kind.BECAME_UNKNOWN if gone else Kind.BECAME_KNOWN
    return kind, f"the {silent.name} run could not tell"
