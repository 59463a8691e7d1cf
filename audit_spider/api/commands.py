"""Commands that need a process of their own, as functions."""

import datetime
import os
import subprocess
import sys
import warnings
from collections.abc import Iterable

from audit_spider.analysis.imported import damaged_files
from audit_spider.api.run import PathLike, Run, as_path
from audit_spider.core.errors import AuditError, InputError
from audit_spider.store.runfile import RunFile


def demo_run(output: PathLike, *, week: int = 1) -> Run:
    """Audit the made-up web of `audit-spider demo` as it is in week 1, 2 or 3. Needs no network."""
    _call("demo", "--quiet", f"--week={week}", f"--output={as_path(output)}")
    return Run(output)


def import_archives(
    sources: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    hosts: PathLike | Iterable[str] | None = None,
    date: datetime.date | str | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> Run:
    """Make a survey of archived files, as `audit-spider import` does.

    `hosts` are the only ones to keep, or the path of their list. A damaged file gives a warning.
    """
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    places = [os.path.expanduser(source) for source in listed]  # noqa: PTH111 - it may be a URL
    options = {"date": date, "sample": sample, "seed": seed}
    words = [f"--{name}={value}" for name, value in options.items() if value is not None]
    names = ""
    if isinstance(hosts, str | os.PathLike):
        words.append(f"--list={as_path(hosts)}")
    elif hosts is not None:
        words.append("--list=-")
        names = "\n".join(hosts)
    _call("import", "--quiet", f"--output={as_path(output)}", *words, "--", *places, given=names)
    with RunFile.open(as_path(output)) as run:
        for line in damaged_files(run):
            warnings.warn(line, stacklevel=2)
    return Run(output)


def _call(*words: str, given: str = "") -> None:
    command = [sys.executable, "-P", "-m", "audit_spider", *words]
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    if done.returncode:
        error = InputError if done.returncode == InputError.exit else AuditError
        raise error(done.stderr.rpartition("Error: ")[2].strip())
