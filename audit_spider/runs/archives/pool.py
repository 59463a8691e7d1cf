"""Spreading tasks over processes or a cluster, with only a few results waiting at a time."""

import contextlib
import gc
import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from audit_spider.core.errors import AuditError, StoppedError

Task = TypeVar("Task")
Result = TypeVar("Result")


def results(
    executor: futures.Executor | None,
    work: Callable[[Task], Result],
    tasks: Iterable[Task],
    at_once: int,
) -> Iterator[Result]:
    """In the order in which they finish. With no executor, the work is done here."""
    if executor is None:
        yield from map(work, tasks)
        return
    waiting = iter(tasks)
    running = {executor.submit(work, task) for task in itertools.islice(waiting, at_once)}
    while running:
        done, running = futures.wait(running, return_when=futures.FIRST_COMPLETED)
        for future in done:
            result = future.result()
            running.update(executor.submit(work, task) for task in itertools.islice(waiting, 1))
            yield result


def on_cluster(
    client: Any, work: Callable[[Task], Result], tasks: Iterable[Task], at_once: int
) -> Iterator[Result]:
    """Dask itself repeats the task of a worker that is lost."""
    try:
        yield from results(client.get_executor(pure=False), work, tasks, at_once)
    except AuditError:
        raise
    except Exception as error:
        raise StoppedError(f"a task failed on the cluster: {error!r}") from None


@contextlib.contextmanager
def processes(count: int) -> Iterator[futures.Executor | None]:
    """None for one process. The workers start when they are first needed, and end with us."""
    if count == 1:
        yield None
        return
    # A fork would share our lock and our databases' connections.
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with futures.ProcessPoolExecutor(count, context, _serve_until_closed, (theirs,)) as executor:
        try:
            yield executor
        except futures.BrokenExecutor:
            raise StoppedError("a worker process ended abruptly") from None
        except BaseException:
            ours.close()
            raise


def _serve_until_closed(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle

    gc.set_threshold(50_000)  # rows are many and short-lived, so look for cycles less often

    def leave() -> None:
        pipe.poll(None)  # the other end closes when the parent stops or is killed
        os._exit(0)

    threading.Thread(target=leave, daemon=True).start()
