"""Opening a run file, reading it, and committing one domain."""

import contextlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from audit_spider.core.config import Config
from audit_spider.core.errors import AuditError, InputError, StoppedError
from audit_spider.core.model import Candidate, Evidence, Target
from audit_spider.core.tables import DERIVED, Row, Table
from audit_spider.store import evidence as evidence_rows
from audit_spider.store import schema

Rows = Mapping[str, Iterable[Row]]
"""Rows by table name, each without its first column, the domain."""

_COMMITS_A_CHECKPOINT = 400
_INSERTS = {
    table.name: f"INSERT INTO {table.name}_rows VALUES ({', '.join('?' * len(table.columns))})"
    for table in DERIVED
}


class BusyError(AuditError):
    """Another process is writing."""


def _check_header(path: Path) -> None:
    """By its bytes, so that SQLite never touches a file that is not ours."""
    try:
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise InputError(f"cannot open the run file {path}: {error.strerror}") from None
    ours = header[68:72] == schema.APPLICATION_ID.to_bytes(4)
    if not header.startswith(b"SQLite format 3\0") or not ours:
        raise InputError(f"{path} is not an audit-spider run file; it was left untouched")


class RunFile:
    def __init__(self, path: Path, db: sqlite3.Connection) -> None:
        self.path = path
        self.db = db
        self._commits_to_checkpoint = _COMMITS_A_CHECKPOINT

    @classmethod
    def create(cls, path: Path) -> Self:
        db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        schema.create(db)
        return cls(path, db)

    @classmethod
    def open(cls, name: str | Path, *, write: bool = False, wait: bool = True) -> Self:
        """With `wait` false, a commit raises BusyError where it would wait for another writer."""
        path = Path(name)
        # Closing any descriptor of a file drops all this process's locks on it, SQLite's too.
        if not path.with_name(f"{path.name}-wal").exists() or not path.exists():
            _check_header(path)
        try:
            db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            run = cls(path, db)
            run._bring_up_to_date()
            db.execute("PRAGMA synchronous = NORMAL" if write else "PRAGMA query_only = 1")
            if not wait:
                db.execute("PRAGMA busy_timeout = 0")
                db.execute("PRAGMA wal_autocheckpoint = 25000")  # reached only by big domains
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot read the run file {path}: {error}") from None
        return run

    def _bring_up_to_date(self) -> None:
        version = self.value("PRAGMA user_version")
        if self.value("PRAGMA application_id") != schema.APPLICATION_ID:
            raise InputError(f"{self.path} is not an audit-spider run file")
        if version > schema.FORMAT_VERSION:
            self.close()
            raise InputError(
                f"{self.path} is from a newer audit-spider (format {version}; this one reads up "
                f"to {schema.FORMAT_VERSION}). Upgrade to open it; it was left untouched"
            )
        self.value("SELECT count(*) FROM meta")
        for old in range(version, schema.FORMAT_VERSION):
            with self.transaction():
                schema.MIGRATIONS[old](self.db)
                self.db.execute(f"PRAGMA user_version = {old + 1}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    @contextlib.contextmanager
    def shared_with_workers(self) -> Iterator[None]:
        """Write-ahead logging while a run lasts; afterwards the run is one plain file again."""
        with self._storage_errors():
            self.db.execute("PRAGMA journal_mode = WAL")
            self.value("SELECT count(*) FROM meta")
        try:
            yield
        finally:
            self.db.execute("PRAGMA busy_timeout = 1000")
            with contextlib.suppress(sqlite3.OperationalError):  # someone is still reading
                self.db.execute("PRAGMA journal_mode = DELETE")

    @contextlib.contextmanager
    def _storage_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise BusyError(f"{self.path} is being written by another process") from None
            raise StoppedError(f"cannot write to {self.path}: {error}") from None

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with self._storage_errors():
            self.db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.db.execute("COMMIT")
            finally:
                if self.db.in_transaction:
                    self.db.execute("ROLLBACK")

    def value(self, query: str, *parameters: object) -> Any:
        row = self.db.execute(query, parameters).fetchone()
        return row[0] if row else None

    def query(self, query: str, *parameters: object) -> sqlite3.Cursor:
        """Rows that can be indexed by position or by column name."""
        cursor = self.db.execute(query, parameters)
        cursor.row_factory = sqlite3.Row
        return cursor

    def records(self, table: Table, domain: str | None = None) -> Iterator[dict[str, Any]]:
        """The rows of an exported table, ordered by domain."""
        where, parameters = ("WHERE domain = ?", (domain,)) if domain else ("", ())
        query = f"SELECT {schema.quoted_columns(table)} FROM {table.name} {where}"
        names, flags = table.names, [c.name for c in table.columns if c.kind == "bool"]
        for row in self.db.execute(query, parameters):
            record = dict(zip(names, row, strict=True))
            for name in flags:
                record[name] = None if record[name] is None else bool(record[name])
            yield record

    def meta(self, key: str) -> Any:
        return json.loads(self.value("SELECT value FROM meta WHERE key = ?", key) or "null")

    def set_meta(self, **values: object) -> None:
        rows = [(key, json.dumps(value)) for key, value in values.items()]
        with self._storage_errors():
            self.db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    @property
    def config(self) -> Config:
        return Config.from_json(self.meta("config"))

    @property
    def done(self) -> int:
        return int(self.value("SELECT count(*) FROM audits"))

    @property
    def total(self) -> int:
        return int(self.value("SELECT count(*) FROM entries WHERE rejected IS NULL"))

    def domains(self) -> Iterator[str]:
        """The audited domains, in pages, so that the caller may write meanwhile."""
        last = ""
        query = "SELECT domain FROM audits WHERE domain > ? ORDER BY domain LIMIT 1000"
        while page := [domain for (domain,) in self.db.execute(query, (last,))]:
            yield from page
            last = page[-1]

    def pending(self) -> Iterator[Target]:
        query = """
            SELECT rowid, domain, origin, bare FROM entries e
            WHERE rowid > ? AND rejected IS NULL
                AND NOT EXISTS (SELECT 1 FROM audits WHERE domain = e.domain)
            ORDER BY rowid LIMIT 1000"""
        last = 0
        while page := self.db.execute(query, (last,)).fetchall():
            yield from (Target(domain, origin, bool(bare)) for _, domain, origin, bare in page)
            last = page[-1][0]

    def pending_by_bucket(self) -> Iterator[Target]:
        """The hosts of one registrable domain come together."""
        query = """SELECT domain, origin, bare FROM entries e
            WHERE rejected IS NULL AND bucket >> 24 = ?
                AND NOT EXISTS (SELECT 1 FROM audits WHERE domain = e.domain) ORDER BY bucket"""
        for top_byte in range(256):
            page = self.db.execute(query, (top_byte,)).fetchall()
            yield from (Target(domain, origin, bool(bare)) for domain, origin, bare in page)

    def answered_targets(self, count: int) -> list[Target]:
        query = "SELECT domain, origin, bare FROM audits WHERE answered ORDER BY id DESC LIMIT ?"
        return [Target(d, o, bool(bare)) for d, o, bare in self.db.execute(query, (count,))]

    def given_siblings(self, domain: str) -> list[Candidate]:
        query = "SELECT host, origin, source FROM given_siblings WHERE domain = ?"
        return [Candidate(*row) for row in self.db.execute(query, (domain,))]

    def load(self, domain: str) -> Evidence:
        return evidence_rows.load(self.db, domain)

    def commit(self, evidence: Evidence, rows: Rows) -> None:
        """A domain is recorded whole or not at all, and never twice."""
        with self.transaction():
            if not self.value("SELECT 1 FROM audits WHERE domain = ?", evidence.target.domain):
                self._insert(evidence_rows.save(self.db, evidence), rows)
        self._commits_to_checkpoint -= 1
        if not self._commits_to_checkpoint:
            # With two writers SQLite's own checkpoints never catch up, and then sync every commit.
            with self._storage_errors():
                busy = self.value("PRAGMA wal_checkpoint(RESTART)")
            self._commits_to_checkpoint = 20 if busy else _COMMITS_A_CHECKPOINT

    def replace_rows(self, domain: str, rows: Rows) -> None:
        """Inside a transaction."""
        audit = self.value("SELECT id FROM audits WHERE domain = ?", domain)
        for table in DERIVED:
            self.db.execute(f"DELETE FROM {table.name}_rows WHERE audit = ?", (audit,))
        self._insert(audit, rows)

    def _insert(self, audit: int, rows: Rows) -> None:
        for name, table_rows in rows.items():
            self.db.executemany(_INSERTS[name], ((audit, *row) for row in table_rows))

    def forget(self, domains: Sequence[str]) -> None:
        """Make domains pending again. Inside a transaction."""
        for domain in domains:
            self.replace_rows(domain, {})
            audit = self.value("SELECT id FROM audits WHERE domain = ?", domain)
            self.db.execute("DELETE FROM exchanges WHERE audit = ?", (audit,))
            self.db.execute("DELETE FROM audits WHERE id = ?", (audit,))
