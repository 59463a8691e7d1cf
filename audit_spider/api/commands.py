"""Commands that need a process of their own, as functions."""

import datetime
import os
import subprocess
import sys
from collections.abc import Iterable

from audit_spider.api.run import PathLike, Run, as_path
from audit_spider.core.errors import AuditError, InputError


def demo_run(output: PathLike, *, week: int = 1) -> Run:
    """Audit the made-up web of `audit-spider demo` as it is in week 1, 2 or 3. Needs no network."""
    _call("demo", "--quiet", f"--week={week}", f"--output={as_path(output)}")
    return Run(output)


def import_archives(
    sources: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    hosts: PathLike | None = None,
    date: datetime.date | str | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> Run:
    """Make a survey of archived files, as `audit-spider import` does. `hosts` is its --list."""
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    places = [os.path.expanduser(source) for source in listed]  # noqa: PTH111 - it may be a URL
    options = {"list": hosts and as_path(hosts), "date": date, "sample": sample, "seed": seed}
    words = [f"--{name}={value}" for name, value in options.items() if value is not None]
    _call("import", "--quiet", f"--output={as_path(output)}", *words, "--", *places)
    return Run(output)


def _call(*words: str) -> None:
    command = [sys.executable, "-P", "-m", "audit_spider", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        error = InputError if done.returncode == InputError.exit else AuditError
        raise error(done.stderr.rpartition("Error: ")[2].strip())
