"""What summaries read of a selection: its counts, its findings and the few rows that they name."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.core.rows import FindingRow
from audit_spider.core.tables import TABLES
from audit_spider.store.runfile import RunFile
from audit_spider.store.schema import quoted_columns
from audit_spider.store.selection import Selection


class Effort(NamedTuple):
    first: str | None  # when the first audit began
    last: str | None
    requests: int
    pages_examined: int
    pages_known: int
    pages_unread: int


class Rejected(NamedTuple):
    """The rows of the list that are invalid, or duplicates, and the first of them."""

    state: str
    rows: int
    line: int
    input: str
    reason: str


class CutTotal(NamedTuple):
    what: str
    things: int
    sites: int


class SitemapLine(NamedTuple):
    audit: int
    relation: str
    sitemap_host: str | None
    kind: str | None
    provider: str | None
    dangling: int | None


class LiveSibling(NamedTuple):
    audit: int
    host: str
    sitemap: str
    reach: str
    invisible: int | None


class ComparedFile(NamedTuple):
    audit: int
    url: str
    cdn: str | None
    verdict: str


def effort(selection: Selection) -> Effort:
    query = f"""SELECT min(checked_at), max(checked_at), coalesce(sum(requests), 0),
        coalesce(sum(pages_examined), 0), coalesce(sum(pages_known), 0),
        coalesce(sum(pages_unread), 0)
        FROM {selection.rows("domains")}"""
    return Effort._make(selection.run.db.execute(query).fetchone())


def rejected(run: RunFile) -> list[Rejected]:
    query = """SELECT rejected, count(*), min(line), input, reason FROM entries
        WHERE rejected NOT NULL GROUP BY 1 ORDER BY 1 DESC"""
    return list(map(Rejected._make, run.db.execute(query)))


def cuts(selection: Selection) -> list[CutTotal]:
    query = f"""SELECT what, sum(count), count(*) FROM {selection.rows("cuts")}
        GROUP BY 1 ORDER BY 2 DESC"""
    return list(map(CutTotal._make, selection.run.db.execute(query)))


def standings(selection: Selection) -> Counter[str]:
    """Each candidate host counts once, however many targets lead to it."""
    query = f"SELECT standing, count(DISTINCT host) FROM {selection.rows('siblings')} GROUP BY 1"
    return Counter(dict(selection.run.db.execute(query)))


def mistyped_siblings(selection: Selection) -> list[str]:
    """Hosts that the user listed, and that serve no site."""
    query = f"""SELECT DISTINCT host FROM {selection.rows("siblings")}
        WHERE standing = 'no_site' AND source = 'user'"""
    return [host for (host,) in selection.run.db.execute(query)]


def declarations(selection: Selection) -> Iterator[SitemapLine]:
    query = f"SELECT {', '.join(SitemapLine._fields)} FROM {selection.target_rows('declarations')}"
    return map(SitemapLine._make, selection.run.db.execute(query))


def live_siblings(selection: Selection) -> Iterator[LiveSibling]:
    query = f"""SELECT {", ".join(LiveSibling._fields)} FROM {selection.rows("siblings")}
        WHERE standing = 'live'"""
    return map(LiveSibling._make, selection.run.db.execute(query))


def copies(selection: Selection) -> Iterator[ComparedFile]:
    query = f"SELECT {', '.join(ComparedFile._fields)} FROM {selection.rows('edge')}"
    return map(ComparedFile._make, selection.run.db.execute(query))


def dangling_hosts(selection: Selection) -> Counter[str]:
    """Declared hosts whose name does not exist, with the number of sites that declare each."""
    query = f"""SELECT sitemap_host, count(DISTINCT audit)
        FROM {selection.target_rows("declarations")} WHERE dangling GROUP BY 1"""
    return Counter(dict(selection.run.db.execute(query)))


def closed_to_unnamed(selection: Selection) -> list[int]:
    """The audits of the sites that shut out every crawler that they do not name."""
    query = f"SELECT audit FROM {selection.target_rows('agents')} WHERE agent = '*' AND shut_out"
    return [audit for (audit,) in selection.run.db.execute(query)]


Key = tuple[str, str, str]  # domain, check, subject

_SIBLING = """coalesce(host, iif("check" LIKE 'sibling.%', subject, NULL))"""


def each(selection: Selection) -> Iterator[tuple[int, FindingRow]]:
    """With the id of their audit. Those of one audit come together."""
    query = f"""SELECT audit, {quoted_columns(TABLES["findings"])}
        FROM {selection.rows("findings")} r CROSS JOIN audits ON id = audit
        ORDER BY audit, r.position"""
    for audit, *values in selection.run.db.execute(query):
        yield audit, FindingRow._make(values)


def repeats(selection: Selection) -> dict[Key, str]:
    """Findings on a sibling host that another domain has too, with the domain that keeps them.

    That is the host itself if it was audited, else a domain for which they count most.
    """
    query = f"""
        WITH found AS (
            SELECT domain, "check", subject, outcome, severity, ignored, {_SIBLING} AS sibling
            FROM {selection.rows("findings")} CROSS JOIN audits ON id = audit
        ), ranked AS (
            SELECT domain, "check", subject, first_value(domain) OVER (
                PARTITION BY coalesce(sibling, domain), "check", subject
                ORDER BY sibling NOT NULL, ignored NOT NULL, outcome = 'unknown',
                    severity = 'info', severity = 'warning', domain
            ) AS keeper
            FROM found WHERE coalesce(sibling, domain) IN (SELECT sibling FROM found)
        )
        SELECT * FROM ranked WHERE keeper != domain"""
    rows = selection.run.db.execute(query)
    return {(domain, check, subject): keeper for domain, check, subject, keeper in rows}


def ignore_reasons(selection: Selection) -> set[str]:
    query = f"SELECT DISTINCT ignored FROM {selection.rows('findings')} WHERE ignored NOT NULL"
    return {reason for (reason,) in selection.run.db.execute(query)}
