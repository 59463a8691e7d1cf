"""Tells a list's format from its first bytes and hands it to the right reader."""

import re
from collections.abc import Iterator
from pathlib import Path

from audit_spider.core.model import Target
from audit_spider.targets import dns_lists, json_lists, plain, tabular
from audit_spider.targets.delimited import Line, Row, delimited_rows
from audit_spider.targets.files import decoded
from audit_spider.targets.limits import LONG_LINE, UnreadableError
from audit_spider.targets.names import target_or_reason
from audit_spider.targets.plain import PlainRows
from audit_spider.targets.records import Record
from audit_spider.targets.unpack import Unpacked, unpacked
from audit_spider.targets.workbook import workbook_rows

_HEAD_CHARACTERS = 1 << 15
_MARKUP = re.compile(r"\s*(?:<(?:!doctype|html|head|\?xml)[\s>]|\{\\rtf)", re.IGNORECASE)


def bundled(name: str) -> str:
    """A wheel has the data folder inside the package, and a checkout has it beside."""
    package = Path(__file__).resolve().parent.parent
    installed = package / "data" / name
    return str(installed if installed.exists() else package.parent / "data" / name)


class ListFile:
    def __init__(
        self,
        path: str,
        *,
        reversed_names: bool,
        column: str | None = None,
        siblings: bool = False,
        encoding: str | None = None,
    ) -> None:
        self._path = path
        self._reversed_names = reversed_names
        self._column = column
        self._siblings = siblings
        self._encoding = encoding

    def records(self) -> Iterator[Record | PlainRows]:
        with unpacked(self._path, "sibling list" if self._siblings else "domain list") as content:
            records = self._read(content)
            if (first := next(records, None)) is None:
                raise UnreadableError("it is empty, or has only a header and comments")
            yield first
            yield from records

    def _read(self, content: Unpacked) -> Iterator[Record | PlainRows]:
        if content.is_workbook:
            return self._from_workbook(content)
        text = decoded(content, self._encoding)
        head = text.read(_HEAD_CHARACTERS)
        text.seek(0)
        if _MARKUP.match(head):
            raise UnreadableError("it is HTML, XML or rich text, not a list")
        if json_lists.is_json(head):
            return json_lists.json_records(text, head, self._find_site, self._column)
        if content.measures.has_long_line:
            raise UnreadableError(LONG_LINE)
        if dns_lists.is_amass(head):
            return dns_lists.amass_records(text)
        if dns_lists.is_zone(head):
            return dns_lists.zone_records(text, self._path)
        if self._siblings or self._reversed_names:
            return self._from_lines(enumerate(text, 1))
        return plain.read(text, self._from_lines)

    def _from_lines(self, lines: Iterator[Line]) -> Iterator[Record]:
        return self._from_rows(delimited_rows(lines, self._find_site))

    def _from_workbook(self, content: Unpacked) -> Iterator[Record]:
        unread: list[str] = []
        yield from self._from_rows(workbook_rows(content.stream, self._find_site, unread))
        for title in unread:
            fault = "a further sheet with domains; only the first is read"
            yield Record(1, f"sheet {title}", None, {}, None, fault)

    def _from_rows(self, rows: Iterator[Row]) -> Iterator[Record]:
        if self._siblings:
            return tabular.sibling_records(rows, self._find_site)
        return tabular.domain_records(rows, self._find_site, self._column)

    def _find_site(self, text: str) -> Target | None:
        found = target_or_reason(text, self._reversed_names) if text else None
        return found if isinstance(found, Target) else None
