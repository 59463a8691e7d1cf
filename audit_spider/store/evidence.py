"""One domain's evidence, to and from its rows."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

from audit_spider.core.cuts import Cut
from audit_spider.core.model import (
    Candidate,
    Evidence,
    Exchange,
    Failure,
    Fetch,
    Purpose,
    Reason,
    Response,
    SourceOutcome,
    SourceState,
    Step,
    Target,
)
from audit_spider.core.scope import Scope
from audit_spider.core.spool import Body
from audit_spider.core.tables import Row

_compact = json.JSONEncoder(separators=(",", ":")).encode


def scope_id(db: sqlite3.Connection, scope: Scope) -> int:
    """Store a scope unless it is there already. Most audits of a run share one."""
    row = db.execute("SELECT id FROM main.scopes WHERE record = ?", (scope.record,)).fetchone()
    query = "INSERT INTO main.scopes (record) VALUES (?) RETURNING id"
    return int((row or db.execute(query, (scope.record,)).fetchone())[0])


@lru_cache(maxsize=16)
def parse_scope(record: str) -> Scope:
    return Scope.from_record(json.loads(record))


def save(db: sqlite3.Connection, evidence: Evidence) -> int:
    target = evidence.target
    notes = {
        "candidates": [(c.host, c.origin, c.source) for c in evidence.candidates],
        "lookups": evidence.lookups,
        "compared": evidence.compared,
        "sources": [(s.name, s.state, s.cause, s.named) for s in evidence.sources],
        "cuts": evidence.cuts,
        "network_in_doubt": evidence.network_in_doubt,
        "error": evidence.error,
    }
    kept = _compact({key: value for key, value in notes.items() if value})
    about = target.domain, target.origin, target.bare, evidence.started, evidence.answered, kept
    query = "INSERT INTO audits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
    audit = db.execute(query, (*about, scope_id(db, evidence.scope))).lastrowid
    assert audit
    rows, bodies = [], {}
    for number, fetch in enumerate(evidence.fetches.values()):
        for hop, e in enumerate(fetch.exchanges):
            wanted = None if fetch.url == e.url else fetch.url
            start = (audit, number, hop, fetch.purpose, wanted, fetch.parent, e.url, e.step, e.at)
            rows.append((*start, e.sent, *_outcome_columns(e.outcome)))
            if isinstance(e.outcome, Response):
                bodies[e.outcome.body.digest] = e.outcome.body.blocks
    db.executemany(f"INSERT INTO exchanges VALUES ({', '.join('?' * 18)})", rows)
    for digest, blocks in bodies.items():
        # Equal bodies can be cut into blocks differently, so never mix two copies.
        if not db.execute("SELECT 1 FROM bodies WHERE digest = ?", (digest,)).fetchone():
            parts = ((digest, part, load()) for part, load in enumerate(blocks))
            db.executemany("INSERT INTO bodies VALUES (?, ?, ?)", parts)
    return audit


def _outcome_columns(o: Response | Failure) -> Row:
    if isinstance(o, Failure):
        return None, o.reason, o.detail or None, None, None, None, None, None
    names = " ".join(o.certificate_names) or None
    return (
        o.status,
        o.truncated,
        None,
        _compact(o.headers),
        o.body.digest,
        o.body.size,
        o.peer,
        names,
    )


def load(db: sqlite3.Connection, domain: str) -> Evidence:
    query = """SELECT audits.id, origin, bare, started, notes, record
        FROM audits JOIN scopes ON scope = scopes.id WHERE domain = ?"""
    audit, origin, bare, started, text, scope = db.execute(query, (domain,)).fetchone()
    notes = json.loads(text)
    evidence = Evidence(
        Target(domain, origin, bool(bare)),
        started,
        parse_scope(scope),
        candidates=[Candidate(*parts) for parts in notes.get("candidates", ())],
        lookups={h: Reason(r) if r else None for h, r in notes.get("lookups", {}).items()},
        compared=[(Purpose(purpose), url) for purpose, url in notes.get("compared", ())],
        sources=[
            SourceOutcome(name, SourceState(state), cause, named)
            for name, state, cause, named in notes.get("sources", ())
        ],
        cuts=Counter({Cut(cut): count for cut, count in notes.get("cuts", {}).items()}),
        network_in_doubt=notes.get("network_in_doubt", False),
        error=notes.get("error"),
    )
    cursor = db.execute("SELECT * FROM exchanges WHERE audit = ? ORDER BY fetch, hop", (audit,))
    cursor.row_factory = sqlite3.Row
    outcomes: dict[Row, Response | Failure] = {}  # a reused answer is one object, parsed once

    def exchange(row: Any) -> Exchange:
        key = row["url"], row["at"], row["status"], row["reason"]
        outcome = outcomes.get(key) or outcomes.setdefault(key, _outcome(db, row))
        return Exchange(row["url"], row["at"], outcome, Step(row["step"]), bool(row["sent"]))

    for _, group in groupby(cursor.fetchall(), lambda row: row["fetch"]):
        hops = list(group)
        first = hops[0]
        wanted = first["wanted"] or first["url"]
        evidence.add(
            Fetch(Purpose(first["purpose"]), wanted, tuple(map(exchange, hops)), first["parent"])
        )
    return evidence


def _outcome(db: sqlite3.Connection, row: Any) -> Response | Failure:
    if row["status"] is None:
        return Failure(Reason(row["reason"]), row["detail"] or "")
    parts = db.execute("SELECT part FROM bodies WHERE digest = ? ORDER BY part", (row["digest"],))
    blocks: list[Callable[[], bytes]] = [partial(_block, db, row["digest"], n) for (n,) in parts]
    return Response(
        row["status"],
        tuple(map(tuple, json.loads(row["headers"]))),
        Body(row["digest"], row["size"], blocks),
        Reason(row["reason"]) if row["reason"] else None,
        row["peer"],
        tuple((row["certificate_names"] or "").split()),
    )


def _block(db: sqlite3.Connection, digest: str, part: int) -> bytes:
    query = "SELECT zlib FROM bodies WHERE digest = ? AND part = ?"
    return bytes(db.execute(query, (digest, part)).fetchone()[0])


def confirm_network(db: sqlite3.Connection) -> list[str]:
    """Note that our network did work, and name the domains where that was in doubt."""
    doubted = "NOT answered AND json_extract(notes, '$.network_in_doubt')"
    domains = [domain for (domain,) in db.execute(f"SELECT domain FROM audits WHERE {doubted}")]
    db.execute(
        f"UPDATE audits SET notes = json_remove(notes, '$.network_in_doubt') WHERE {doubted}"
    )
    return domains
