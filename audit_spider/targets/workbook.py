"""Rows of an xlsx workbook, with each cell as text."""

import datetime
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from audit_spider.targets.delimited import SAMPLE_ROWS, Recogniser, Row, holds_data
from audit_spider.targets.limits import UnreadableError
from audit_spider.targets.passwords import without_logins


def workbook_rows(
    stream: IO[bytes], recognise: Recogniser = bool, unread: list[str] | None = None
) -> Iterator[Row]:
    """The first visible sheet with a recognised cell, so that a cover sheet is passed over.

    The titles of further such sheets are added to `unread`.
    """
    import openpyxl  # slow to load, and seldom needed

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        first, *others = [sheet for sheet in sheets if _has(sheet, recognise)] or sheets[:1]
        if unread is not None:
            unread += [sheet.title for sheet in others]
        yield from _rows(first)
    except Exception as error:  # openpyxl lets through whatever its XML and zip readers raise
        raise UnreadableError(f"the workbook is damaged ({error})") from None


def _has(sheet: Any, recognise: Recogniser) -> bool:
    return any(any(map(recognise, cells)) for _, cells in islice(_rows(sheet), SAMPLE_ROWS))


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some exporters state a wrong size
    width = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value) for value in values]
        if holds_data(cells):
            width = max(width, len(cells))  # a workbook leaves out empty cells at a row's end
            yield number, cells + [""] * (width - len(cells))


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else without_logins(str(value).strip())
