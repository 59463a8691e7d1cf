"""How large a user's file may be. It is measured first, so that a refusal is quick and cheap."""

import re
from typing import IO, NamedTuple

MIB = 1 << 20
LIST_BYTES = 1024 * MIB  # after unpacking
WHOLE_FILE_BYTES = 64 * MIB  # for what is held in memory at once
LINE_BYTES = 1 * MIB
JSON_LINE_BYTES = WHOLE_FILE_BYTES  # crt.sh answers with one line
LONG_LINE = (
    f"a line is longer than the limit of {LINE_BYTES // MIB} MiB "
    f"({JSON_LINE_BYTES // MIB} MiB in JSON)"
)

_SAMPLE_BYTES = 1 << 14  # as much as chardet's statistics look at
_CONTEXT_LINES = 10
_LINE_END = re.compile(rb"[\r\n]")


class UnreadableError(Exception):
    """Why a file cannot be read. `unpacked` adds which file it is."""


class Measures(NamedTuple):
    has_long_line: bool = False
    sample: bytes = b""  # what the encoding is detected from


def refuse_over(size: int, limit: int) -> None:
    if size > limit:
        raise UnreadableError(f"unpacked, it is larger than the limit of {limit // MIB:,} MiB")


def measure(stream: IO[bytes], max_bytes: int) -> Measures:
    """Read the stream to its end, a block at a time, and go back to its start."""
    size = open_line = longest_line = 0
    sample = b""
    while block := stream.read(LINE_BYTES):  # so a line inside one block is short enough
        size += len(block)
        refuse_over(size, max_bytes)
        if first_end := _LINE_END.search(block):
            longest_line = max(longest_line, open_line + first_end.start())
            open_line = len(block) - 1 - max(block.rfind(b"\n"), block.rfind(b"\r"))
        else:
            open_line += len(block)
        longest_line = max(longest_line, open_line)
        if longest_line > JSON_LINE_BYTES:
            raise UnreadableError(LONG_LINE)
        if len(sample) < _SAMPLE_BYTES and not block.isascii():
            sample += _sample_lines(block)
    stream.seek(0)
    sample = sample or stream.read(_SAMPLE_BYTES)
    stream.seek(0)
    return Measures(longest_line > LINE_BYTES, sample)


def _sample_lines(block: bytes) -> bytes:
    """The lines that are not ASCII, after a few first lines: more would outweigh the accents."""
    if b"\0" in block:  # UTF-16 and UTF-32 cannot be cut at a byte
        return block
    lines = block.splitlines(keepends=True)
    context = min(_CONTEXT_LINES, sum(not line.isascii() for line in lines))
    return b"".join(lines[:context] + [line for line in lines[context:] if not line.isascii()])
