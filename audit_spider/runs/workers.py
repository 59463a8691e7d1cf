"""Worker processes. Each takes its own part of the pending domains and commits to the one file."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from audit_spider.core.errors import AuditError, Exit, StoppedError
from audit_spider.crawl.job import Job

_Process = subprocess.Popen[bytes]


class Project(NamedTuple):
    """What a worker needs in order to run a Scrapy project's own components."""

    settings: Mapping[str, Any]
    import_path: list[str]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run(job: Job, stop: threading.Event, project: Project | None = None) -> Counter[str]:
    """Have other processes do the whole job. Returns the sums of their stats."""
    with _started(job, range(job.workers), project) as processes:
        return _wait_for(processes, stop)


def run_and_take_part(job: Job) -> None:
    """This process is one of the workers, which saves the start of another."""
    with _started(job, range(1, job.workers), None) as processes:
        from audit_spider.crawl.process import crawl

        crawl(job)
        _wait_for(processes, threading.Event())


@contextlib.contextmanager
def _started(job: Job, numbers: range, project: Project | None) -> Iterator[list[_Process]]:
    """Leaving closes each worker's input, which ends it, and waits for it."""
    # -P keeps the current folder, which may hold anything, off the workers' import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    with contextlib.ExitStack() as stack:
        processes = []
        for number in numbers:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            processes.append(stack.enter_context(process))
            assert process.stdin
            pickle.dump(project.import_path if project else [], process.stdin)
            pickle.dump((job._replace(worker=number), project), process.stdin)
            process.stdin.flush()
        yield processes


def _wait_for(processes: list[_Process], stop: threading.Event) -> Counter[str]:
    stats: Counter[str] = Counter()
    running = list(processes)
    while running and not stop.wait(0.02):
        for process in [process for process in running if process.poll() is not None]:
            running.remove(process)
            stats.update(_stats_of(process))
    return stats


def _do(job: Job, project: Project | None) -> dict[str, int]:
    if project is None:
        from audit_spider.crawl import process

        process.crawl(job)
        return {}
    from audit_spider.crawl import spider

    stats = spider.crawl(job, project.settings)
    return {name: value for name, value in stats.items() if isinstance(value, int)}


def _stats_of(process: _Process) -> dict[str, int]:
    assert process.stdout
    said = process.stdout.read()
    result = pickle.loads(said) if said else f"a worker ended with status {process.returncode}"
    if isinstance(result, str):
        raise StoppedError(result)
    return dict(result)


def serve() -> None:
    """A worker. It reads its job from its input, and writes its stats or its error as output."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # for what a user's middleware prints
    sys.path += pickle.load(sys.stdin.buffer)
    job, project = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    result: dict[str, int] | str
    try:
        result = _do(job, project)
    except (AuditError, OSError) as error:
        result = str(error)
    except KeyboardInterrupt:
        result = "a worker was interrupted"
    with to_parent:
        pickle.dump(result, to_parent)


def _end_with_parent() -> None:
    """Input closes when the parent stops or is killed. Commits are atomic, so just leave."""
    while os.read(0, 1024):
        pass
    os._exit(Exit.COULD_NOT_TELL)
