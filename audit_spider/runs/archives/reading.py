"""The first half of an import: one piece of the archive into a database of its own."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from audit_spider.core import urls
from audit_spider.core.captures import Capture
from audit_spider.core.errors import InputError, StoppedError
from audit_spider.runs.archives import folder, warc
from audit_spider.runs.archives.download import MissingError, download
from audit_spider.runs.archives.sources import ArchiveFile, short_hash
from audit_spider.runs.request import ImportRequest
from audit_spider.runs.workers import Coordinator
from audit_spider.store.captures import Account, CaptureFile

_SMALL_FILES_A_PIECE = 2000


@dataclasses.dataclass(frozen=True)
class Piece:
    """One WARC file, or many files of one host each: what is read whole or not at all."""

    files: list[ArchiveFile]
    request: ImportRequest

    @property
    def key(self) -> str:
        return short_hash(self.files[0].place)


def pieces(files: list[ArchiveFile], request: ImportRequest) -> list[Piece]:
    small = [file for file in files if not file.is_warc]
    starts = range(0, len(small), _SMALL_FILES_A_PIECE)
    groups = [small[start : start + _SMALL_FILES_A_PIECE] for start in starts]
    groups += [[file] for file in files if file.is_warc]
    request = dataclasses.replace(
        request, archives=(), hosts=()
    )  # else thousands travel with each piece
    return [Piece(group, request) for group in groups]


def read(scratch: Path, piece: Piece) -> Path:
    path = scratch / f"{piece.key}.captures"
    for left_by_a_kill in (path, Path(f"{path}-journal")):
        left_by_a_kill.unlink(missing_ok=True)
    downloaded, account = path.with_suffix(".download"), Account()
    with CaptureFile(path, lasting=False) as part:
        part.add(piece.key, _captures(piece, downloaded, account), account)
    downloaded.unlink(missing_ok=True)
    return path


def _captures(piece: Piece, downloaded: Path, account: Account) -> Iterator[Capture]:
    first, request = piece.files[0], piece.request
    if not first.is_warc:
        paths = (Path(file.place) for file in piece.files)
        yield from folder.captures(paths, request.timestamp, account)
    elif first.is_remote:
        url = urls.split(first.place)
        name = url.origin + url.path  # a query may be a signature, which is never stored
        try:
            download(url, downloaded, request.network)
        except StoppedError as error:
            if not (request.skip_failed or isinstance(error, MissingError)):
                raise
            account.damaged[name] = str(error).replace(f" {name}:", ":")
        else:
            yield from warc.captures(downloaded, name, request.timestamp, account)
    else:
        try:
            yield from warc.captures(Path(first.place), first.place, request.timestamp, account)
        except (FileNotFoundError, PermissionError) as error:
            account.damaged[first.place] = f"cannot be read: {error.strerror}"


def read_elsewhere(coordinator: Coordinator, piece: Piece) -> bytes:
    """On a Dask worker, which shares no scratch folder with us."""
    with coordinator.workplace(piece.request.network) as (scratch, config):
        first = piece.files[0]
        if not first.is_remote and not Path(first.place).parent.exists():
            raise InputError(f"a worker cannot see {first.place}; use a shared folder, or URLs")
        request = dataclasses.replace(piece.request, network=config)
        return read(scratch, Piece(piece.files, request)).read_bytes()
