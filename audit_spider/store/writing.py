"""Writing and removing one domain. Each of these belongs inside a transaction."""

import sqlite3

from audit_spider.core.tables import DERIVED, Judged, Rows
from audit_spider.store import evidence, packing


def audit_of(db: sqlite3.Connection, domain: str) -> int | None:
    found = db.execute("SELECT id FROM main.audits WHERE domain = ?", (domain,)).fetchone()
    return int(found[0]) if found else None


def insert(db: sqlite3.Connection, judged: Judged) -> None:
    insert_rows(db, evidence.save(db, judged.evidence), judged.rows)


def replace(db: sqlite3.Connection, earlier: int, judged: Judged) -> None:
    """The earlier audit goes last, so that its id is not used again."""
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
    db.execute("DELETE FROM main.exchanges WHERE audit = ?", (audit,))
    db.execute("DELETE FROM main.audits WHERE id = ?", (audit,))
