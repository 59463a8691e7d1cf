"""The bodies of responses, each stored once under its digest."""

import sqlite3
from functools import partial

from audit_spider.core.spool import Body


def save(db: sqlite3.Connection, body: Body) -> None:
    # Equal bodies can be cut into blocks differently, so never mix two copies.
    if not db.execute("SELECT 1 FROM bodies WHERE digest = ?", (body.digest,)).fetchone():
        parts = ((body.digest, part, load()) for part, load in enumerate(body.blocks))
        db.executemany("INSERT INTO bodies VALUES (?, ?, ?)", parts)


def load(db: sqlite3.Connection, digest: str, size: int) -> Body:
    parts = db.execute("SELECT part FROM bodies WHERE digest = ? ORDER BY part", (digest,))
    return Body(digest, size, [partial(_block, db, digest, part) for (part,) in parts])


def _block(db: sqlite3.Connection, digest: str, part: int) -> bytes:
    query = "SELECT zlib FROM bodies WHERE digest = ? AND part = ?"
    return bytes(db.execute(query, (digest, part)).fetchone()[0])
