"""A semaphore whose limit can change, and at which some go first."""

import asyncio
import heapq
import itertools

_arrivals = itertools.count()


class Turnstile:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.inside = 0
        self._line: list[tuple[bool, int, asyncio.Future[None]]] = []

    @property
    def is_full(self) -> bool:
        return self.inside >= self.limit

    @property
    def is_awaited_first(self) -> bool:
        """Whether someone waits who entered the line with `first`."""
        return bool(self._line) and not self._line[0][0]

    async def enter(self, *, first: bool = False) -> None:
        """With `first`, pass those who wait without it."""
        if not self.is_full:
            self.inside += 1
            return
        admitted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._line, (not first, next(_arrivals), admitted))
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():  # we were let in at the same moment
                self.leave()
            raise

    def leave(self) -> None:
        self.inside -= 1
        self._admit()

    def resize(self, limit: int) -> None:
        """Those who are inside stay there."""
        self.limit = limit
        self._admit()

    def _admit(self) -> None:
        while self._line and not self.is_full:
            _, _, admitted = heapq.heappop(self._line)
            if not admitted.cancelled():
                self.inside += 1
                admitted.set_result(None)
