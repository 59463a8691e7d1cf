"""The whole lists of a report, packed into its file for its script to show."""

import base64
import gzip
import itertools
import json
from collections.abc import Callable
from typing import NamedTuple

from audit_spider.report.sheets import Cell, Rows, Sheet

MOST_BYTES = 9_000_000  # for all lists of a report
MOST_ROWS = 200_000  # of one list


class Packed(NamedTuple):
    name: str
    rows: int
    total: int  # with those that did not fit
    data: str  # JSON, compressed with gzip, in base64


def pack(sheet: Sheet, rows: Rows, total: int, room: int, shown: Callable[[str], str]) -> Packed:
    """Pack the first rows that fit into `room` bytes. `shown` makes a text fit for the reader."""

    def clean(cell: Cell) -> Cell:
        if isinstance(cell, list):
            return list(map(shown, cell))
        return shown(cell) if isinstance(cell, str) else cell

    kept = [list(map(clean, row)) for row in itertools.islice(rows, MOST_ROWS)]
    while True:
        # Column by column, since like values side by side compress far better.
        columns = dict(zip(sheet.columns, zip(*kept, strict=True), strict=False))
        text = json.dumps(columns, ensure_ascii=False, separators=(",", ":"))
        data = base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
        if len(data) <= room or not kept:
            return Packed(sheet.name, len(kept), total, data)
        del kept[int(0.9 * len(kept) * room / len(data)) :]
