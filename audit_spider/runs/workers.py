"""Worker processes. Each takes its own part of the pending domains and commits to the one file."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from audit_spider.core.errors import AuditError, Exit, StoppedError
from audit_spider.crawl.job import Job


class Project(NamedTuple):
    """What a worker needs in order to run a Scrapy project's own components."""

    settings: Mapping[str, Any]
    import_path: list[str]


def run(
    job: Job, count: int, stop: threading.Event, project: Project | None = None
) -> Counter[str]:
    """Work until the job is done or `stop` is set. Returns the sums of the workers' stats."""
    # -P keeps the current folder, which may hold anything, off the workers' import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    stats: Counter[str] = Counter()
    with contextlib.ExitStack() as stack:  # leaving closes each worker's input and waits for it
        running = [
            stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
            for _ in range(count)
        ]
        for number, process in enumerate(running):
            assert process.stdin
            pickle.dump(project.import_path if project else [], process.stdin)
            part = job._replace(worker=number, workers=count)
            pickle.dump((part, project.settings if project else {}), process.stdin)
            process.stdin.flush()
        while running and not stop.wait(0.02):
            for process in [process for process in running if process.poll() is not None]:
                running.remove(process)
                stats.update(_stats_of(process))
    return stats


def _stats_of(process: subprocess.Popen[bytes]) -> dict[str, int]:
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
    job, settings = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from audit_spider.crawl.spider import crawl

    result: dict[str, int] | str
    try:
        stats = crawl(job, settings)
        result = {name: value for name, value in stats.items() if isinstance(value, int)}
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
