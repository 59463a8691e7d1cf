"""A workbook for a developer: the findings, pages and moves of some sites."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from audit_spider.analysis.sections import SitePages
from audit_spider.analysis.summary import Summary
from audit_spider.report import sheets, verdict, wording
from audit_spider.report.sheets import Cell, Sheet
from audit_spider.report.text import visible

MOST_ROWS = 1_048_575  # what Excel takes below a heading
_LONGEST_CELL = 32_000
_SECTIONS = 1000
_WIDE = {"title", "subject", "message", "advice", "listed_in", "linked_from", "document", "url"}
_WIDE |= {"redirects_to", "final", "suggested", "detail", "basis", "check"}
_SITES = Sheet("sites", ("domain", "verdict", "basis"))


def write(summary: Summary, path: Path) -> dict[str, int]:
    """Write the workbook. Return how many rows of each sheet did not fit."""
    book = Workbook(write_only=True)
    tabs = [_Tab(book, one) for one in (sheets.FINDINGS, sheets.PAGES, sheets.MOVES, _SITES)]
    findings, pages, moves, sites = tabs
    for note in filter(None, [summary.run.meta("note")]):
        sites.add([(None, None, note)])
    for site in summary.worst_first():
        groups = summary.findings.of_site(site.domain, MOST_ROWS)
        of_site = SitePages(summary.selection, site.domain, _SECTIONS)
        findings.add(sheets.findings(groups, of_site))
        findings.left_out += sum(one.left_out for g in groups for one in (g, *g.consequences))
        if summary.scope.profile.reads_pages:
            pages.add(sheets.pages(of_site))
            moves.add(sheets.moves(of_site))
        # An empty sheet of findings is no all-clear, so each site says what was read.
        why = f"Could not be checked: {wording.why_unchecked(site)}" if site.unchecked else None
        sites.add([(site.domain, why or "Checked", verdict.basis([site], summary.scope))])
    for tab in tabs:
        tab.finish()
    book.save(path)
    return {tab.name: tab.left_out for tab in tabs if tab.left_out}


class _Tab:
    def __init__(self, book: Workbook, sheet: Sheet) -> None:
        self.name = sheet.name
        self.left_out = 0
        self._rows = 0
        self._last_column = get_column_letter(len(sheet.columns))
        self._sheet = book.create_sheet(sheet.name)
        self._sheet.freeze_panes = "A2"
        for number, name in enumerate(sheet.columns, 1):
            width = 50 if name in _WIDE else 24 if name in ("domain", "host", "verdict") else 13
            self._sheet.column_dimensions[get_column_letter(number)].width = width
        headings = [WriteOnlyCell(self._sheet, name) for name in sheet.columns]
        for heading in headings:
            heading.font, heading.alignment = Font(bold=True), Alignment(vertical="top")
        self._sheet.append(headings)

    def add(self, rows: Iterable[tuple[Cell, ...]]) -> None:
        for row in rows:
            if self._rows < MOST_ROWS:
                self._rows += 1
                self._sheet.append(list(map(self._cell, row)))
            else:
                self.left_out += 1

    def _cell(self, value: Cell) -> Any:
        if value is None or isinstance(value, int):
            return value
        text = "\n".join(map(visible, value.split("\n") if isinstance(value, str) else value))
        if len(text) > _LONGEST_CELL:
            text = text[:_LONGEST_CELL].rsplit("\n", 1)[0] + "\n… (cut: a cell holds no more)"
        if not text.startswith(("=", "#")):
            return text
        cell = WriteOnlyCell(self._sheet, text)
        cell.data_type = "s"  # openpyxl would take it for a formula or an error
        return cell

    def finish(self) -> None:
        self._sheet.auto_filter.ref = f"A1:{self._last_column}{self._rows + 1}"
