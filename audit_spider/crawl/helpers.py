"""Worker processes that parse pages, so that a large site uses every core."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from audit_spider.core.executors import Processes

T = TypeVar("T")
_Job = Callable[[], T]

_LARGEST_BATCH = 24


class HelperProcesses(Generic[T]):
    """Sends jobs in batches, since a trip to another process costs about as much as a page."""

    def __init__(self, processes: Processes) -> None:
        self._processes = processes
        self._waiting: list[tuple[_Job[T], asyncio.Future[T]]] = []
        self._room = 2 * processes.capacity  # each has its next batch at hand

    async def run(self, job: _Job[T]) -> T:
        loop = asyncio.get_running_loop()
        result: asyncio.Future[T] = loop.create_future()
        self._waiting.append((job, result))
        if len(self._waiting) == 1:
            loop.call_soon(self._send)
        return await result

    def _send(self) -> None:
        while self._waiting and self._room:
            batch, self._waiting = self._waiting[:_LARGEST_BATCH], self._waiting[_LARGEST_BATCH:]
            self._room -= 1
            sent = self._processes.submit(partial(_each, [job for job, _ in batch]))
            done = asyncio.wrap_future(sent)
            done.add_done_callback(partial(self._receive, [result for _, result in batch]))

    def _receive(self, results: list[asyncio.Future[T]], done: asyncio.Future[list[T]]) -> None:
        self._room += 1
        if done.cancelled():
            return
        error = done.exception()
        for place, result in enumerate(results):
            if error and not result.done():
                result.set_exception(error)
            elif not result.done():
                result.set_result(done.result()[place])
        self._waiting = [pair for pair in self._waiting if not pair[1].done()]
        self._send()


def _each(jobs: list[_Job[T]]) -> list[T]:
    return [job() for job in jobs]
