"""Worker processes. Each takes its own part of the pending domains and commits to the one file."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading

from audit_spider.core.config import Config
from audit_spider.core.errors import AuditError, StoppedError
from audit_spider.crawl.job import Job


def run(job: Job, count: int, stop: threading.Event) -> None:
    # -P keeps the current folder, which may hold anything, off the workers' import path.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    with contextlib.ExitStack() as stack:  # leaving closes each worker's input and waits for it
        processes = []
        for number in range(count):
            process = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            assert process.stdin
            print(
                json.dumps([job.path, job.config.to_json(), number, count]),
                file=process.stdin,
                flush=True,
            )
            processes.append(process)
        while not stop.wait(0.02):
            for process in processes:
                if process.poll() and process.stdout:
                    said = process.stdout.read().strip()
                    raise StoppedError(said or f"a worker ended with status {process.returncode}")
            if all(process.returncode == 0 for process in processes):
                return


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    path, config, worker, workers = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from audit_spider.crawl.spider import crawl

    try:
        crawl(Job(path, Config.from_json(config), worker, workers))
    except (AuditError, OSError) as error:
        print(error)
        sys.exit(error.exit if isinstance(error, AuditError) else 3)


def _end_with_parent() -> None:
    """Input closes when the parent stops or is killed. Commits are atomic, so just leave."""
    while os.read(0, 1024):
        pass
    os._exit(0)
