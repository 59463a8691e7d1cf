"""What a gate needs to know of a run: what failed, and what was not seen."""

from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.core.rows.sites import PARTS
from audit_spider.store.runfile import RunFile


class Failing(NamedTuple):
    """A finding that fails and is not ignored."""

    domain: str
    check: str
    subject: str
    severity: str
    cause: str | None


class UncheckedSite(NamedTuple):
    domain: str
    why: str  # a value of site.coverage.Unchecked
    robots_reason: str | None


def faults(run: RunFile) -> Iterator[Failing]:
    query = """SELECT domain, "check", subject, severity, cause
        FROM findings_rows JOIN audits ON audit = id WHERE outcome = 'fail' AND ignored IS NULL"""
    return map(Failing._make, run.db.execute(query))


def unchecked(run: RunFile) -> list[UncheckedSite]:
    query = """SELECT domain, unchecked, iif(robots = 'absent', NULL, robots_reason)
        FROM domains WHERE NOT conclusive"""
    return list(map(UncheckedSite._make, run.db.execute(query)))


def reached_a_target(run: RunFile) -> bool:
    """Whether some target itself sent a response. One from a sibling host does not count."""
    return bool(run.value("SELECT 1 FROM domains_rows WHERE reached LIMIT 1"))


def existing_domains(run: RunFile) -> set[str]:
    query = "SELECT domain FROM domains WHERE robots != 'no_site'"
    return {domain for (domain,) in run.db.execute(query)}


def robots_reasons(run: RunFile) -> set[str | None]:
    query = "SELECT DISTINCT robots_reason FROM domains_rows"
    return {reason for (reason,) in run.db.execute(query)}


def parts(run: RunFile, *, read: bool) -> set[tuple[str, str]]:
    """Each domain with each part of it that was read, or that was asked for and not read."""
    queries = (f"SELECT domain, '{part}' FROM domains WHERE {part} = {read:d}" for part in PARTS)
    return {pair for query in queries for pair in run.db.execute(query)}


def a_listed_url(run: RunFile) -> str | None:
    """One that a sitemap lists, or else one that a robots.txt declares."""
    query = """SELECT url FROM urls_rows WHERE source = 'sitemap'
        UNION ALL SELECT url FROM declarations_rows LIMIT 1"""
    url: str | None = run.value(query)
    return url
