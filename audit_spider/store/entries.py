"""Writing a run's input: the entries of its list and the siblings given for them."""

import itertools
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, cast

from audit_spider.core.model import Candidate
from audit_spider.core.tables import Row
from audit_spider.store import schema
from audit_spider.store.runfile import RunFile
from audit_spider.targets import ListEntry, PlainRows, Siblings
from audit_spider.targets.suffixes import quick_below_suffix

_ROWS_A_STATEMENT = 250
_FROM_ROW = """SELECT ?, column1, column2, column3, column4, column5, column6, column7,
    nullif(column8, ''), column9, nullif(column10, ''), nullif(column11, '')
    FROM given WHERE column9 % {of:d} = {part:d}"""
_FROM_PLAIN = """SELECT ?, column1, column2, column3, column3, 'https://' || column3, 1,
    nullif(column4, 0), NULL, column5, NULL, NULL FROM given WHERE column5 % {of:d} = {part:d}"""


class EntryRow(NamedTuple):
    """A row of a list. Python binds None several times more slowly than text, so "" is null."""

    position: int
    line: int
    input: str
    domain: str | None
    origin: str | None
    bare: int | None
    rank: int | None
    attributes: str
    bucket: int  # keeps the hosts of one registrable domain in one shard
    rejected: str
    reason: str


def entry_row(position: int, entry: ListEntry) -> EntryRow:
    line, text, target, rank, attributes, reason = entry
    kept = json.dumps(attributes, ensure_ascii=False) if attributes else ""
    if target is None:
        bucket = _bucket(str(position))
        return EntryRow(
            position, line, text, None, None, None, rank, kept, bucket, "invalid", reason or ""
        )
    domain, origin, bare = target.domain, target.origin, int(target.bare)
    bucket = _bucket(quick_below_suffix(domain) or domain)
    return EntryRow(position, line, text, domain, origin, bare, rank, kept, bucket, "", "")


class PlainEntries(NamedTuple):
    """Plain rows of a list, by column."""

    first_position: int
    rows: PlainRows
    buckets: list[int]


def plain_entries(first_position: int, rows: PlainRows, domains: list[str | None]) -> PlainEntries:
    """`domains` has what `quick_below_suffix` gives for each name."""
    buckets = [_bucket(domain or name) for domain, name in zip(domains, rows.names, strict=True)]
    return PlainEntries(first_position, rows, buckets)


def _bucket(name: str) -> int:
    return zlib.crc32(name.encode())


def add_entries(
    run: RunFile,
    list_id: str,
    rows: Iterable[EntryRow | PlainEntries],
    shard: tuple[int, int] | None = None,
) -> None:
    """With a `shard`, as (part, of), the rows of other shards are passed over."""
    part, of = shard or (0, 1)
    for kind, group in itertools.groupby(rows, type):
        if kind is PlainEntries:
            plain = cast(Iterator[PlainEntries], group)
            values = itertools.chain.from_iterable(map(_plain_values, plain))
            _insert(run, list_id, _FROM_PLAIN.format(part=part, of=of), values)
        else:
            _insert(run, list_id, _FROM_ROW.format(part=part, of=of), group)
    mark_duplicates(run)


def _plain_values(plain: PlainEntries) -> Iterator[Row]:
    return zip(
        itertools.count(plain.first_position),
        itertools.count(plain.rows.first_line),
        plain.rows.names,
        plain.rows.ranks or itertools.repeat(0),
        plain.buckets,
    )


def _insert(run: RunFile, list_id: str, selection: str, rows: Iterator[Row]) -> None:
    """Many rows to a statement, which is three times as fast as `executemany`."""
    while batch := list(itertools.islice(rows, _ROWS_A_STATEMENT)):
        marks = ", ".join([f"({', '.join('?' * len(batch[0]))})"] * len(batch))
        query = f"WITH given AS (VALUES {marks}) INSERT OR IGNORE INTO entries {selection}"
        run.db.execute(query, [*itertools.chain.from_iterable(batch), list_id])


def mark_duplicates(run: RunFile) -> None:
    run.db.execute(schema.ENTRIES_INDEX)
    run.db.execute("""
        UPDATE entries SET rejected = 'duplicate', reason = 'same host as line ' || (
            SELECT line FROM entries e WHERE e.domain = entries.domain ORDER BY rowid LIMIT 1)
        WHERE domain IN (SELECT domain FROM entries GROUP BY domain HAVING count(*) > 1)
            AND rejected IS NULL
            AND rowid > (SELECT min(rowid) FROM entries e WHERE e.domain = entries.domain)""")


def reject(run: RunFile, domains: Iterable[str], reason: str) -> None:
    query = """UPDATE entries SET domain = NULL, origin = NULL, bare = NULL,
        rejected = 'invalid', reason = ? WHERE domain = ?"""
    run.db.executemany(query, ((reason, domain) for domain in domains))


def listed_domains(run: RunFile) -> Iterator[str]:
    query = "SELECT domain FROM entries WHERE rejected IS NULL"
    return (domain for (domain,) in run.db.execute(query))


def add_siblings(run: RunFile, of: Callable[[str], Iterable[Candidate]]) -> None:
    """The first source to give a host keeps it."""
    _insert_siblings(run, listed_domains(run), of)


def add_sibling_list(run: RunFile, siblings: Siblings) -> None:
    """As `add_siblings`, without asking the list about each of a million targets."""
    query = """SELECT domain FROM entries
        WHERE rejected IS NULL AND bucket IN (SELECT value FROM json_each(?))"""
    buckets = json.dumps([_bucket(domain) for domain in siblings.registrable_domains()])
    domains = (domain for (domain,) in run.db.execute(query, (buckets,)))
    _insert_siblings(run, domains, siblings.for_domain)


def _insert_siblings(
    run: RunFile, domains: Iterable[str], of: Callable[[str], Iterable[Candidate]]
) -> None:
    rows = [(domain, c.host, c.origin, c.source) for domain in domains for c in of(domain)]
    run.db.executemany("INSERT OR IGNORE INTO given_siblings VALUES (?, ?, ?, ?)", rows)


def sibling_count(run: RunFile) -> int:
    return int(run.value("SELECT count(*) FROM given_siblings"))


def unused_hosts(run: RunFile, hosts: set[str]) -> int:
    """How many of these are neither a target nor a target's sibling."""
    query = """SELECT count(*) FROM json_each(?)
        WHERE value NOT IN (SELECT host FROM given_siblings)
            AND NOT EXISTS (SELECT 1 FROM entries WHERE domain = value)"""
    return int(run.value(query, json.dumps(list(hosts))))
