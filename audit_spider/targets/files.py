"""Text from any file that a user names, whatever program saved it."""

import io
import re
from typing import IO

from audit_spider.targets import limits
from audit_spider.targets.limits import UnreadableError
from audit_spider.targets.unpack import Unpacked, unpacked

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_BINARY = re.compile(r"\A%PDF-|\0[\x01-\x08]|[\x01-\x08\x0e-\x1a]\0|\0\0\0[^\0]")


def read_text(path: str, what: str) -> str:
    """The whole file, decompressed and decoded, with every line end as a line feed."""
    with unpacked(path, what, limits.WHOLE_FILE_BYTES) as content:
        if content.is_workbook:
            raise UnreadableError("it is a spreadsheet, not text")
        return decoded(content).read().strip("\ufeff\x1a\0")  # marks that old tools leave


def decoded(content: Unpacked) -> IO[str]:
    import chardet  # slow to load, so not at start-up

    sample = content.measures.sample
    if sample.startswith(_OLD_EXCEL):
        raise UnreadableError("it is an old or password-protected Excel file; save it as xlsx")
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=limits.MIB)[
        "encoding"
    ]
    text = io.TextIOWrapper(content.stream, encoding or "utf-8", errors="replace")
    if _BINARY.search(text.read(4096)):
        raise UnreadableError("it is not a text file")
    text.seek(0)
    return text
