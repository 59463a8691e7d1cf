"""Text and rows from any file that a user names, whatever program saved it."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from audit_spider.targets.delimited import Row, delimited_rows
from audit_spider.targets.unpack import UnreadableError, unpacked
from audit_spider.targets.workbook import workbook_rows

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # begins like the UTF-16 mark, so it comes first
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1a]")  # a stray NUL alone does not make a binary
_OR_WINDOWS_1252 = "audit_spider.windows_1252"


def read_text(path: str, what: str) -> str:
    """The whole file, decompressed and decoded, with every line end as a line feed."""
    with unpacked(path, what) as content:
        if content.is_workbook:
            raise UnreadableError("it is a spreadsheet, not text")
        return decoded(content.stream).read()


def read_rows(path: str, what: str) -> Iterator[Row]:
    """The line number and stripped cells of each row that is neither blank nor a comment."""
    with unpacked(path, what) as content:
        if content.is_workbook:
            yield from workbook_rows(content.stream)
        else:
            yield from delimited_rows(decoded(content.stream))


def decoded(stream: IO[bytes]) -> IO[str]:
    encoding = _encoding(stream.read(4096))
    stream.seek(0)
    errors = _OR_WINDOWS_1252 if encoding == "utf-8-sig" else "replace"
    return io.TextIOWrapper(stream, encoding, errors)


def _encoding(head: bytes) -> str:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableError("it is an old or password-protected Excel file; save it as xlsx")
    # Without a mark, UTF-16 shows as a zero in every other byte.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    if head.startswith(b"%PDF-") or (b"\0" in head and _CONTROL_BYTE.search(head)):
        raise UnreadableError("it is not a text file")
    return "utf-8-sig"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Decides byte by byte, since the first accent may come after a million plain rows."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_OR_WINDOWS_1252, _as_windows_1252)
