"""The rows of a domain list, each with its target or the reason why it has none."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from audit_spider.core.model import Target
from audit_spider.targets.list_file import ListFile, bundled
from audit_spider.targets.names import target_or_reason
from audit_spider.targets.passwords import without_secrets
from audit_spider.targets.plain import PlainRows
from audit_spider.targets.records import Record


class ListEntry(NamedTuple):
    line: int
    input: str
    target: Target | None
    rank: int | None
    attributes: dict[str, str]
    reason: str | None  # why there is no target


def read_domains(
    path: str,
    column: str | None = None,
    *,
    reversed_names: bool = False,
    encoding: str | None = None,
) -> Iterator[ListEntry]:
    """Every row of data, invalid and repeated ones too. Faults are raised while iterating."""
    return one_by_one(read_in_bulk(path, column, reversed_names=reversed_names, encoding=encoding))


def read_in_bulk(
    path: str,
    column: str | None = None,
    *,
    reversed_names: bool = False,
    encoding: str | None = None,
) -> Iterator[ListEntry | PlainRows]:
    """As `read_domains`, but long stretches of plain rows stay together."""
    file = ListFile(path, reversed_names=reversed_names, column=column, encoding=encoding)
    for found in file.records():
        if isinstance(found, PlainRows):
            yield found
        elif reversed_names:  # the number beside such a name is a node's id
            yield _entry(found._replace(rank=None), reversed_names=True)
        else:
            yield _entry(found, reversed_names=False)


def one_by_one(pieces: Iterable[ListEntry | PlainRows]) -> Iterator[ListEntry]:
    for piece in pieces:
        if isinstance(piece, ListEntry):
            yield piece
            continue
        for offset, name in enumerate(piece.names):
            rank = piece.ranks[offset] if piece.ranks else None
            target = Target(name, f"https://{name}")
            yield ListEntry(piece.first_line + offset, name, target, rank, {}, None)


def from_arguments(texts: Iterable[str]) -> Iterator[ListEntry]:
    for position, text in enumerate(texts, 1):
        yield _entry(Record(position, text, None, {}), reversed_names=False)


def starter_domains() -> Iterator[ListEntry]:
    return read_domains(bundled("domains.txt"))


def _entry(record: Record, reversed_names: bool) -> ListEntry:
    line, text, rank, attributes, _, fault = record
    found = fault or target_or_reason(text, reversed_names)
    if isinstance(found, str):
        return ListEntry(line, without_secrets(text), None, rank, attributes, found)
    return ListEntry(line, without_secrets(text), found, rank, attributes, None)
