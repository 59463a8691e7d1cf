"""The work of one search that is under way."""

import asyncio
from collections import Counter
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class Tasks:
    def __init__(self, group: asyncio.TaskGroup) -> None:
        self._group = group
        self._news = asyncio.Event()
        self.running: Counter[str] = Counter()  # by kind

    def start(self, kind: str, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        def ended(_: object) -> None:
            self.running[kind] -= 1
            self.wake()

        self.running[kind] += 1
        task = self._group.create_task(work)
        task.add_done_callback(ended)
        return task

    def wake(self) -> None:
        self._news.set()

    async def news(self) -> None:
        """Wait until a task has ended, or has something new."""
        await self._news.wait()
        self._news.clear()
