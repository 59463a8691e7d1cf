"""Writing a run's input: the entries of its list and the siblings given for them."""

import json
import zlib
from collections.abc import Callable, Iterable

from audit_spider.core import urls
from audit_spider.core.model import Candidate
from audit_spider.core.tables import Row
from audit_spider.store import schema
from audit_spider.store.runfile import RunFile
from audit_spider.targets import ListEntry


def entry_row(position: int, entry: ListEntry) -> Row:
    """The bucket keeps the hosts of one registrable domain in one shard."""
    target = entry.target
    attributes = json.dumps(entry.attributes, ensure_ascii=False) if entry.attributes else ""
    named = (target.domain, target.origin, int(target.bare)) if target else (None, None, None)
    bucket = zlib.crc32((urls.registrable(target.domain) if target else str(position)).encode())
    rejected = "" if target else "invalid"
    return (
        position,
        entry.line,
        entry.input,
        *named,
        entry.rank,
        attributes,
        bucket,
        rejected,
        entry.reason or "",
    )


def bucket_of(row: Row) -> int:
    return int(row[8])


def add_entries(run: RunFile, list_id: str, rows: Iterable[Row]) -> None:
    # Python binds None and bool several times more slowly than text, so "" stands for null.
    query = """INSERT OR IGNORE INTO entries
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, nullif(?, ''), nullif(?, ''))"""
    run.db.executemany(query, ((list_id, *row) for row in rows))
    mark_duplicates(run)


def mark_duplicates(run: RunFile) -> None:
    run.db.execute(schema.ENTRIES_INDEX)
    run.db.execute("""
        UPDATE entries SET rejected = 'duplicate', reason = 'same host as line ' || (
            SELECT line FROM entries e WHERE e.domain = entries.domain ORDER BY rowid LIMIT 1)
        WHERE rejected IS NULL
            AND EXISTS (SELECT 1 FROM entries e WHERE e.domain = entries.domain
                        AND e.rowid < entries.rowid)""")


def add_siblings(run: RunFile, of: Callable[[str], Iterable[Candidate]]) -> None:
    """The first source to give a host keeps it."""
    domains = run.db.execute("SELECT domain FROM entries WHERE rejected IS NULL")
    rows = [(domain, c.host, c.origin, c.source) for (domain,) in domains for c in of(domain)]
    run.db.executemany("INSERT OR IGNORE INTO given_siblings VALUES (?, ?, ?, ?)", rows)
