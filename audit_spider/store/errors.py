"""SQLite's errors, as errors that a user can act on."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from audit_spider.core.errors import AuditError, InputError, StoppedError


class BusyError(AuditError):
    """Another process is writing."""


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn SQLite's errors in writing to `path` into BusyError or StoppedError."""
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise BusyError(f"{path} is being written by another process") from None
        raise StoppedError(f"cannot write to {path}: {error}") from None


@contextlib.contextmanager
def explained() -> Iterator[None]:
    """Turn SQLite's errors in the middle of reading into errors for the user."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise AuditError(f"cannot use the run file: {error}") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"the run file is damaged: {error}") from None
