"""The bytes of a file or of standard input, with compression and archives taken off."""

import bz2
import gzip
import lzma
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from audit_spider.core.errors import InputError
from audit_spider.targets import limits
from audit_spider.targets.limits import Measures, UnreadableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_MAX_LAYERS = 4
_DAMAGE = (
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


class Unpacked(NamedTuple):
    stream: IO[bytes]  # seekable
    is_workbook: bool
    measures: Measures


def describe(path: str, what: str) -> str:
    return f"the {what.removeprefix('the ')} " + ("on standard input" if path == "-" else path)


@contextmanager
def unpacked(path: str, what: str, max_bytes: int = limits.LIST_BYTES) -> Iterator[Unpacked]:
    """Damage shows only while reading, so faults in the `with` body become InputError too."""
    try:
        with ExitStack() as stack:
            yield _unwrap(_open(path, stack, max_bytes), stack, max_bytes)
    except (UnreadableError, OSError, *_DAMAGE) as error:
        raise InputError(f"cannot read {describe(path, what)}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"it is damaged or cut off ({error})"


def _open(path: str, stack: ExitStack, max_bytes: int) -> IO[bytes]:
    stream = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))  # noqa: SIM115
    if path != "-" and stream.seekable():
        return stream
    # Telling formats apart, and reading a zip at all, needs to go back, which a pipe cannot.
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    while block := stream.read(limits.MIB):
        copy.write(block)
        limits.refuse_over(copy.tell(), max_bytes)
    copy.seek(0)
    return copy


def _unwrap(stream: IO[bytes], stack: ExitStack, max_bytes: int) -> Unpacked:
    for _ in range(_MAX_LAYERS):
        head = stream.read(512)
        stream.seek(0)
        if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            if "xl/workbook.xml" in archive.namelist():
                _refuse_large_workbook(archive, max_bytes)
                return Unpacked(stream, is_workbook=True, measures=Measures())
            inner: IO[bytes] | None = _zip_member(archive)
        elif head[257:263] in (b"ustar\0", b"ustar "):
            tar = stack.enter_context(tarfile.TarFile(fileobj=stream))
            inner = tar.extractfile(_only_file([member.name for member in tar if member.isfile()]))
        else:
            inner = _decompressor(head, stream)
        if inner is None:
            return Unpacked(stream, is_workbook=False, measures=limits.measure(stream, max_bytes))
        stream = stack.enter_context(inner)
    raise UnreadableError("it is packed too many times over")


def _refuse_large_workbook(archive: zipfile.ZipFile, max_bytes: int) -> None:
    """Only its sheets are streamed. The other parts, such as its strings, are held in memory."""
    parts = archive.infolist()
    held = [part for part in parts if not part.filename.startswith(("xl/worksheets/", "xl/media/"))]
    limits.refuse_over(sum(part.file_size for part in parts), max_bytes)
    limits.refuse_over(sum(part.file_size for part in held), limits.WHOLE_FILE_BYTES)


def _decompressor(head: bytes, stream: IO[bytes]) -> IO[bytes] | None:
    if head.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))
    if head.startswith(b"BZh") and head[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        return bz2.BZ2File(stream)
    if head.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(stream)
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        return cast(IO[bytes], zstd.ZstdFile(stream))
    return None


def _zip_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [member.filename for member in archive.infolist() if not member.is_dir()]
    if {"mimetype", "[Content_Types].xml", "Index/Document.iwa"}.intersection(names):
        raise UnreadableError("it is an office document other than xlsx; save it as xlsx or CSV")
    try:
        return archive.open(_only_file(names))
    except RuntimeError:
        raise UnreadableError("it has a password or an unusual packing; unzip it first") from None


def _only_file(names: list[str]) -> str:
    extras = (".", "readme", "license", "licence")  # macOS adds ._NAME beside each file
    files = [name for name in names if not PurePosixPath(name).name.lower().startswith(extras)]
    if not files:
        raise UnreadableError("the archive is empty")
    if len(files) > 1:
        shown = ", ".join(map(repr, files[:5]))
        raise UnreadableError(f"the archive holds {len(files)} files ({shown}); unpack one")
    return files[0]
