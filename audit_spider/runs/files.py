"""Locking a run file, and writing files so that a failure leaves nothing half done."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import filelock

from audit_spider.core.errors import InputError, StoppedError


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, so a kill leaves nothing to clean up."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a run file")
    lock = filelock.FileLock(f"{path}.lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"{path} is in use by another run of audit-spider") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def refuse_run_file(path: Path) -> None:
    """An export or a report must never replace a database."""
    if path.is_file():
        with contextlib.suppress(OSError), path.open("rb") as file:
            if file.read(16) == b"SQLite format 3\0":
                raise InputError(f"{path} is a run file or another database; it was left untouched")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `path` only if all goes well."""
    refuse_run_file(path)
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    scratch = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.write_bytes(b"")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        Path(f"{scratch}-journal").unlink(missing_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise StoppedError(f"cannot write {path}: {os.strerror(error.errno or 0)}") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def is_new(path: Path) -> bool:
    """Missing or empty. What a deleted run left beside it must not be applied to the next."""
    if path.exists() and path.stat().st_size:
        return False
    for ending in ("-wal", "-shm", "-journal"):
        Path(f"{path}{ending}").unlink(missing_ok=True)
    return True
