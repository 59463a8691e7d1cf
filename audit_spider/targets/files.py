"""Text from any file that a user names, whatever program saved it."""

import codecs
import io
import json
import re
from typing import IO

from audit_spider.targets import limits
from audit_spider.targets.limits import UnreadableError
from audit_spider.targets.unpack import Unpacked, unpacked

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_BINARY = re.compile(r"\A%PDF-|\0[\x01-\x08]|[\x01-\x08\x0e-\x1a]\0|\0\0\0[^\0]")


def read_text(path: str, what: str, *, encoding: str | None = None) -> str:
    """The whole file, decompressed and decoded, with every line end as a line feed."""
    with unpacked(path, what, limits.WHOLE_FILE_BYTES) as content:
        if content.is_workbook:
            raise UnreadableError("it is a spreadsheet, not text")
        return decoded(content, encoding).read().strip("\ufeff\x1a\0")  # marks that old tools leave


def decoded(content: Unpacked, encoding: str | None = None) -> IO[str]:
    """The content as text, in the stated encoding or else in the detected one."""
    sample = content.measures.sample
    if sample.startswith(_OLD_EXCEL):
        raise UnreadableError("it is an old or password-protected Excel file; save it as xlsx")
    if encoding is None:
        encoding = _detect_encoding(sample)
    else:
        if sample.startswith(_BYTE_ORDER_MARKS):  # a mark overrules the name, as in a browser
            encoding = json.detect_encoding(sample)
        _refuse_invalid_bytes(content.stream, encoding)
    text = io.TextIOWrapper(content.stream, encoding, errors="replace")
    if _BINARY.search(text.read(4096)):
        raise UnreadableError("it is not a text file")
    text.seek(0)
    return text


def _detect_encoding(sample: bytes) -> str:
    import chardet  # slow to load, so not at start-up

    if sample[:2].isalpha():  # else "BMW" passes for a bitmap's signature, and "OTTO" for a font's
        sample = b"    " + sample
    name = chardet.detect(
        sample,
        max_bytes=2 * limits.MIB,  # all of the sample
        encoding_era=chardet.EncodingEra.MODERN_WEB,  # short lists pass for Mac, DOS or EBCDIC
        exclude_encodings=["shift_jis_2004"],  # unlike cp932, it reads ~ as an overline
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    # chardet has one name for every Big5. The one of Windows differs in some punctuation.
    return "cp950" if name == "big5hkscs" else name or "utf-8"


def _refuse_invalid_bytes(stream: IO[bytes], encoding: str) -> None:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        while block := stream.read(limits.MIB):
            line += decoder.decode(block).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise UnreadableError(f"line {line} is not valid {encoding}; check --encoding") from None
    stream.seek(0)
