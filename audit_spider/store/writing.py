"""Writes, replaces and removes one domain. Each of these belongs inside a transaction."""

import sqlite3
from collections.abc import Iterable
from typing import Any

from audit_spider.core import rows
from audit_spider.core.model import State, Verdict
from audit_spider.core.rows import PARTS
from audit_spider.core.tables import DERIVED, Judged, Row, Rows
from audit_spider.store import evidence, packing, pages


def audit_of(db: sqlite3.Connection, domain: str) -> int | None:
    found = db.execute("SELECT id FROM main.audits WHERE domain = ?", (domain,)).fetchone()
    return int(found[0]) if found else None


def insert(db: sqlite3.Connection, judged: Judged) -> None:
    insert_rows(db, evidence.save(db, judged.evidence), judged.rows)


def replace(db: sqlite3.Connection, earlier: int, judged: Judged) -> None:
    """Replace an audit. The earlier one is deleted last, so that its id is not used again."""
    db.execute("UPDATE main.audits SET domain = NULL WHERE id = ?", (earlier,))
    insert(db, judged)
    delete(db, earlier)


def insert_rows(db: sqlite3.Connection, audit: int, rows: Rows) -> None:
    for record, of_table in rows.items():
        if of_table:
            packing.insert(db, audit, record, of_table)


def delete_rows(db: sqlite3.Connection, audit: int) -> None:
    for table in DERIVED:
        db.execute(f"DELETE FROM main.{table.name}_stored WHERE audit = ?", (audit,))


def delete(db: sqlite3.Connection, audit: int) -> None:
    delete_rows(db, audit)
    if crawl := pages.of_audit(db, audit):
        pages.delete(db, crawl)
    db.execute("DELETE FROM main.exchanges WHERE audit = ?", (audit,))
    db.execute("DELETE FROM main.audits WHERE id = ?", (audit,))


def is_at_least_as_good(new: Rows, old: Rows) -> bool:
    """Whether the new audit leaves nothing unknown that the old one could tell."""
    before, after = _what_is_known(old), _what_is_known(new)
    return not any(known and after.get(subject) is False for subject, known in before.items())


def _what_is_known(tables: Rows) -> dict[tuple[str, ...], bool]:
    """For each thing that an audit asked about, whether it could tell."""

    def of(record: type[Row]) -> Iterable[Any]:
        return tables.get(record, ())

    known: dict[tuple[str, ...], bool] = {}
    for site in of(rows.DomainRow):
        known |= {(part,): bool(getattr(site, part)) for part in PARTS}
    for host in of(rows.HostRow):
        known["robots", host.host] = State(host.robots).settled
    for sitemap in of(rows.SitemapRow):
        known["sitemap", sitemap.url] = State(sitemap.state).settled
        known["whole", sitemap.url] = bool(sitemap.complete) or sitemap.kind is None
    for page in of(rows.PageRow):
        known["page", page.url] = page.liveness != "unknown"
    for copy in of(rows.EdgeRow):
        known["edge", copy.url] = copy.verdict != Verdict.INCONCLUSIVE
    for finding in of(rows.FindingRow):
        known["finding", finding.check, finding.subject] = finding.outcome == "fail"
    return known
