"""Connecting to a run file. Reading never changes one, whatever its format or its folder."""

import contextlib
import functools
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

from audit_spider.core import outputs
from audit_spider.core.errors import InputError
from audit_spider.store import migrations, schema

_SIDE_FILES = ("-wal", "-journal")


def connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)


def to_read(path: Path) -> sqlite3.Connection:
    if _format_of(path) == schema.FORMAT_VERSION:
        with contextlib.suppress(sqlite3.OperationalError):  # its log needs a writable folder
            return _read_only(path)
    return _read_only(_private_copy(path))


def to_write(path: Path) -> sqlite3.Connection:
    """Connect for writing, after upgrading an older file in place. The caller holds its lock."""
    if (version := _format_of(path)) < schema.FORMAT_VERSION:
        with contextlib.closing(connect(path)) as old:
            old.execute("PRAGMA journal_mode = DELETE")  # no log may outlive the old file
        with outputs.replacing(path, database=True) as upgraded:
            migrations.upgrade(path, upgraded, version)
    db = connect(path)
    db.execute("PRAGMA synchronous = NORMAL")
    return db


def _read_only(path: Path) -> sqlite3.Connection:
    # Not mode=ro: the last connection to close must be able to fold a run's log into its file.
    db = connect(path)
    db.execute("PRAGMA query_only = 1")
    db.execute("SELECT count(*) FROM meta").fetchone()
    return db


def _format_of(path: Path) -> int:
    application, version = _application_and_format(path)
    if application != schema.APPLICATION_ID:
        raise InputError(f"{path} is not an audit-spider run file; it was left untouched")
    if version > schema.FORMAT_VERSION:
        raise InputError(
            f"{path} is from a newer audit-spider (format {version}; this one reads up "
            f"to {schema.FORMAT_VERSION}). Upgrade to open it; it was left untouched"
        )
    return version


def _application_and_format(path: Path) -> tuple[int, int]:
    """A file's application id and format, from its bytes, so that SQLite touches nothing."""
    if path.exists() and Path(f"{path.resolve()}-wal").exists():
        # A run may be under way, and closing any descriptor would drop this process's locks.
        query = "SELECT * FROM pragma_application_id, pragma_user_version"
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with (
            contextlib.suppress(sqlite3.OperationalError),
            contextlib.closing(sqlite3.connect(uri, uri=True)) as db,
        ):
            application, version = db.execute(query).fetchone()
            return application, version
    try:
        with path.open("rb") as file:
            header = file.read(100)
    except OSError as error:
        raise InputError(f"cannot open the run file {path}: {error.strerror}") from None
    if not header.startswith(b"SQLite format 3\0"):
        return 0, 0
    return int.from_bytes(header[68:72]), int.from_bytes(header[60:64])


def _private_copy(path: Path) -> Path:
    files = [Path(f"{path.resolve()}{ending}") for ending in ("", *_SIDE_FILES)]
    state = tuple((file, _changed(file.stat())) for file in files if file.exists())
    return Path(_copied(state).name, "run.sqlite")


def _changed(stat: os.stat_result) -> tuple[int, int, int]:
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


@functools.lru_cache(maxsize=64)  # one command, or one notebook, opens a file many times
def _copied(state: tuple[tuple[Path, object], ...]) -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="audit-spider-", ignore_cleanup_errors=True)
    original = str(state[0][0])
    copy = Path(folder.name, "run.sqlite")
    for file, _ in state:
        shutil.copyfile(file, f"{copy}{str(file).removeprefix(original)}")
    to_write(copy).close()
    return folder
