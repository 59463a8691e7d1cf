"""A progress bar on a terminal, and plain lines elsewhere. It watches the run file."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

from audit_spider.store.runfile import RunFile

_PLAIN_EVERY = 10.0


@contextlib.contextmanager
def watching(path: Path) -> Iterator[None]:
    stop = threading.Event()
    with RunFile.open(path) as run, _display(run.total) as show:
        total, at_start, began = run.total, run.done, time.monotonic()

        def report(last: bool = False) -> None:
            done = run.done
            rate = (done - at_start) / max(time.monotonic() - began, 0.001)
            text = f"{done:,}/{total:,} domains, {rate:,.1f}/s"
            if rate and done < total:
                text += f", {timedelta(seconds=round((total - done) / rate))} left"
            show(done, text, last)

        def watch() -> None:
            while not stop.wait(0.5):
                report()

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            report(last=True)


@contextlib.contextmanager
def _display(total: int) -> Iterator[Callable[[int, str, bool], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn

        columns = SpinnerColumn(), BarColumn(), "{task.description}"
        with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
            task = bar.add_task("starting", total=total)
            yield lambda done, text, _: bar.update(task, completed=done, description=text)
        return
    printed = time.monotonic()

    def line(_: int, text: str, last: bool) -> None:
        nonlocal printed
        if last or time.monotonic() - printed >= _PLAIN_EVERY:
            printed = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    yield line
