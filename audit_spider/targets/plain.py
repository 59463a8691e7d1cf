"""A short cut for rankings of millions: thousands of rows such as `7,example.com` are read at once.

Only rows that the table reader would read in the same way are taken from it. It gets all others.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, NamedTuple

from audit_spider.targets.delimited import MAX_LINES_IN_CELL, SAMPLE_ROWS, Line
from audit_spider.targets.records import Record

TableReader = Callable[[Iterator[Line]], Iterator[Record]]

_HEAD_LINES = 3 * SAMPLE_ROWS  # the table reader settles its layout on these
_BLOCK_CHARACTERS = 1 << 18
_NAME = r"(?=.{4,253}\n)(?:[a-z0-9][a-z0-9-]{0,62}+(?<!-)\.)++[a-z]{2,63}+\n"
_ROWS = {"ranked": rf"[1-9][0-9]{{0,14}}+,{_NAME}", "names": _NAME}


class PlainRows(NamedTuple):
    """Valid names on consecutive lines, each as it is audited."""

    first_line: int
    names: list[str]
    ranks: list[int] | None


def read(text: IO[str], read_table: TableReader) -> Iterator[Record | PlainRows]:
    head = list(islice(enumerate(iter(text.readline, ""), 1), _HEAD_LINES))
    shape = _shape(head, read_table) if len(head) == _HEAD_LINES else None
    skipped: deque[PlainRows] = deque()

    def other_lines() -> Iterator[Line]:
        yield from head
        if shape is None:
            yield from enumerate(text, len(head) + 1)
            return
        for piece in _pieces(text, len(head) + 1, shape):
            if isinstance(piece, PlainRows):
                skipped.append(piece)
            else:
                yield piece

    for record in read_table(other_lines()):
        while skipped and skipped[0].first_line < record.line:
            yield skipped.popleft()
        yield record
    yield from skipped


def _shape(head: list[Line], read_table: TableReader) -> str | None:
    """The kind of plain row that the head ends in, if the table reader reads it as we would."""
    records = {record.line: record for record in read_table(iter(head))}
    for number, line in head[: -SAMPLE_ROWS // 10 : -1]:
        for shape, row in _ROWS.items():
            if re.fullmatch(row, line):
                _, (name,), ranks = _parsed(number, line, shape)
                expected = Record(number, name, ranks[0] if ranks else None, {})
                return shape if records.get(number) == expected else None
    return None


def _pieces(text: IO[str], number: int, shape: str) -> Iterator[PlainRows | Line]:
    stretch_or_line = re.compile(rf"((?:{_ROWS[shape]})++)|.*\n|.+")
    while block := text.read(_BLOCK_CHARACTERS) + text.readline():
        for match in stretch_or_line.finditer(block):
            rest = match[0]
            if match[1] and rest.count("\n") > MAX_LINES_IN_CELL:  # so not inside a quoted cell
                # The table reader gets the last row, whose record is the sign to hand these on.
                last_row = rest.rindex("\n", 0, -1) + 1
                rows, rest = _parsed(number, rest[:last_row], shape), rest[last_row:]
                yield rows
                number += len(rows.names)
            for line in rest.splitlines(keepends=True) if match[1] else [rest]:
                yield number, line
                number += 1


def _parsed(first_line: int, rows: str, shape: str) -> PlainRows:
    cells = rows.replace(",", "\n").split()
    if shape == "names":
        return PlainRows(first_line, cells, None)
    return PlainRows(first_line, cells[1::2], list(map(int, cells[::2])))
