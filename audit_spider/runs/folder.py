"""The folder of dated runs that `periodic` keeps."""

import contextlib
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from audit_spider.analysis import rejudge
from audit_spider.core import outputs
from audit_spider.core.errors import AuditError, InputError
from audit_spider.core.model import Reason
from audit_spider.store import outcomes
from audit_spider.store.runfile import RunFile

_DATED = "run-????-??-??-??????.sqlite"
_SERVER_FOUND = {Reason.REFUSED, Reason.RESET, Reason.TIMEOUT} | {
    Reason.TLS_CERTIFICATE,
    Reason.TLS_HANDSHAKE,
}


def day_of(path: Path) -> str:
    return path.name.removeprefix("run-")[:10]


def is_finished(run: RunFile) -> bool:
    """Whether a run is complete. One that found no server at all says more of our network."""
    if run.done < run.total:
        return False
    if outcomes.reached_a_target(run):
        return True
    reasons = outcomes.robots_reasons(run)
    return bool(reasons & _SERVER_FOUND) or (run.total == 1 and Reason.NXDOMAIN in reasons)


def next_run(folder: Path, identity: Mapping[str, object]) -> Path:
    """The latest run, if it is unfinished and has the same list and settings. Else a new name."""
    if latest := max(folder.glob(_DATED), default=None):
        with contextlib.suppress(InputError), RunFile.open(latest) as run:
            if not is_finished(run) and run.identity == identity:
                return latest
    while (path := folder / f"run-{datetime.now(UTC):%Y-%m-%d-%H%M%S}.sqlite").exists():
        time.sleep(0.2)
    return path


def finished_runs(folder: Path, but: Path, quiet: bool) -> list[Path]:
    """List the finished runs, the oldest first, and name the files that are left out."""
    finished = []
    for path in sorted(set(folder.glob(_DATED)) - {but}):
        try:
            with RunFile.open(path) as run:
                if is_finished(run):
                    finished.append(path)
                elif not quiet:
                    print(f"Left out of the report: {path} is unfinished.", file=sys.stderr)
        except InputError as error:
            print(f"Left out of the report: {error}.", file=sys.stderr)
    return finished


def reached_a_target(path: Path) -> bool:
    with RunFile.open(path) as run:
        return outcomes.reached_a_target(run)


def still_needed(runs: Sequence[Path], recent: int) -> list[Path]:
    """The `recent` latest, and for each site that none of them could read, the last that could."""
    needed = set(runs[-recent:])
    unread: set[tuple[str, str]] = set()
    for path in reversed(runs):
        with RunFile.open(path) as run:
            if path == runs[-1]:
                unread = outcomes.parts(run, read=False)
            elif read := unread & outcomes.parts(run, read=True):
                needed.add(path)
                unread -= read
        if not unread:
            break
    return sorted(needed)


def renew(runs: Sequence[Path]) -> None:
    """Judge outdated runs again in place, so that later calls need not.

    One that is in use or read-only stays as it is, and is judged in a copy when it is read.
    """
    for path in runs:
        with RunFile.open(path) as run:
            if rejudge.is_current(run):
                continue
        with (
            contextlib.suppress(AuditError),
            outputs.locked(path),
            RunFile.open(path, write=True) as run,
        ):
            rejudge.rejudge(run)


@contextlib.contextmanager
def judged(runs: Sequence[Path]) -> Iterator[list[RunFile]]:
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(rejudge.judged_today(path)) for path in runs]


def prune(folder: Path, kept: Sequence[Path]) -> int:
    """Delete the other runs. A file that does not open as a run is not ours to delete."""
    deleted = 0
    spared = {path.resolve() for path in kept}
    for path in [path for path in folder.glob(_DATED) if path.resolve() not in spared]:
        with contextlib.suppress(InputError):
            RunFile.open(path).close()
            path.unlink()
            deleted += 1
    return deleted
