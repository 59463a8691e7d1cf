"""The whole records of a WARC file, and what is wrong with the rest of it.

FastWARC takes a file that is cut off for a finished one, and gives up at the first damage.
"""

import contextlib
import gzip
import mmap
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar

from fastwarc.warc import ArchiveIterator, WarcRecord

T = TypeVar("T")

_GZIP_MEMBER = b"\x1f\x8b\x08"
_PLAIN_RECORD = b"WARC/1."
_LONGEST_HEADERS = 1 << 20


class CutOffError(OSError):
    """The file ends inside a record."""


class WarcFile(Generic[T]):
    """Iterating gives what `read` makes of each whole record. Afterwards `fault` is known.

    `read` must take in the record's whole block, and raise CutOffError if it is too short.
    """

    def __init__(self, path: Path, read: Callable[[WarcRecord], T]) -> None:
        self._path = path
        self._read = read
        self._records = 0
        self._damaged_places = 0
        self._cut_off = False
        self._last_start = 0  # of the last record that was begun

    @property
    def fault(self) -> str | None:
        whole = f"{self._records:,} whole record{'' if self._records == 1 else 's'}"
        if self._damaged_places and not self._records:
            return "not a WARC file, or damaged from its start"
        if self._damaged_places:
            return f"damaged in part; {whole} could be read"
        return f"cut off after {whole}" if self._cut_off else None

    def __iter__(self) -> Iterator[T]:
        with self._path.open("rb") as file:
            head = file.read(len(_PLAIN_RECORD))
            mark = _GZIP_MEMBER if head.startswith(_GZIP_MEMBER) else _PLAIN_RECORD
            start = 0
            while start >= 0:
                try:
                    yield from self._from(file, start)
                except CutOffError:
                    self._cut_off = True
                    return
                except OSError:
                    self._damaged_places += 1
                    start = _find(file, mark, after=max(start, self._last_start))
                else:
                    self._cut_off = not self._ends_well(file, mark)
                    return

    def _from(self, file: BinaryIO, start: int) -> Iterator[T]:
        file.seek(start)
        for record in ArchiveIterator(file, parse_http=False, max_header_len=_LONGEST_HEADERS):
            self._last_start = record.stream_pos
            if "Content-Length" not in record.headers:
                raise CutOffError
            found = self._read(record)
            self._records += 1
            yield found

    def _ends_well(self, file: BinaryIO, mark: bytes) -> bool:
        """A cut between a block and the next header shows only in the file's last bytes."""
        if not self._records:
            return False
        if mark == _PLAIN_RECORD:
            file.seek(-1, 2)
            return file.read() == b"\n"
        file.seek(self._last_start)
        # In a file that is gzipped as one stream, no member starts where a record does.
        file.seek(self._last_start if file.read(len(mark)) == mark else 0)
        with contextlib.suppress(EOFError, OSError, zlib.error), gzip.open(file) as rest:
            while rest.read(1 << 20):
                pass
            return True
        return False


def _find(file: BinaryIO, mark: bytes, after: int) -> int:
    """Where the next record may start, or -1."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(mark, after + 1)
