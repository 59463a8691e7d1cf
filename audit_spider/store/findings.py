"""The findings of a selection, for summing up."""

from collections.abc import Iterator

from audit_spider.core.rows import FindingRow
from audit_spider.core.tables import TABLES
from audit_spider.store.schema import quoted_columns
from audit_spider.store.selection import Selection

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
