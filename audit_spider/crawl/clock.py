"""Time without the stretches in which this process was too busy to listen."""

import asyncio
import time
from collections import deque

_TICK = 0.1


class Clock:
    """Tells the time less the event loop's stalls, which it measures by ticks that come late."""

    def __init__(self) -> None:
        self._ticked = time.monotonic()
        self._stalled = 0.0
        self._stalls: deque[tuple[float, float]] = deque(maxlen=200)  # each one's end and length
        self._timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        if late := self._lateness():
            self._stalled += late
            self._stalls.append((time.monotonic(), late))
        self._ticked = time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(_TICK, self.start)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def now(self) -> float:
        return time.monotonic() - self._stalled - self._lateness()

    def stalls_since(self, moment: float) -> list[float]:
        """The lengths of the stalls that ended after this `time.monotonic()`."""
        return [self._lateness(), *(length for end, length in self._stalls if end > moment)]

    def _lateness(self) -> float:
        return max(time.monotonic() - self._ticked - 2 * _TICK, 0)


class Stopwatch:
    """Runs while at least one task is inside a `with` block of it."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._inside = 0
        self._since = 0.0
        self._earlier = 0.0

    def __enter__(self) -> None:
        if not self._inside:
            self._since = self._clock.now()
        self._inside += 1

    def __exit__(self, *_: object) -> None:
        self._earlier = self.elapsed()
        self._since = self._clock.now()
        self._inside -= 1

    def elapsed(self) -> float:
        return self._earlier + (self._clock.now() - self._since if self._inside else 0)
