"""One request at a time to each host, with a pause between, across all the domains of a process."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field


@dataclass(slots=True)
class Turn:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    ended: float = float("-inf")
    not_before: float = float("-inf")

    def hold_off(self, seconds: float) -> None:
        self.not_before = time.monotonic() + seconds


class Pacer:
    def __init__(self, longest_pause: float) -> None:
        self._longest_pause = longest_pause
        self._hosts: OrderedDict[str, Turn] = OrderedDict()

    @asynccontextmanager
    async def turn(self, host: str, pause: float) -> AsyncIterator[Turn]:
        self._forget_rested_hosts()
        turn = self._hosts.get(host) or self._hosts.setdefault(host, Turn())
        self._hosts.move_to_end(host)
        turn.users += 1
        try:
            async with turn.lock:
                while (wait := max(turn.ended + pause, turn.not_before) - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                try:
                    yield turn
                finally:
                    turn.ended = time.monotonic()
        finally:
            turn.users -= 1

    def _forget_rested_hosts(self) -> None:
        horizon = time.monotonic() - self._longest_pause
        for _ in range(min(2, len(self._hosts))):
            host, turn = next(iter(self._hosts.items()))
            if turn.users:
                self._hosts.move_to_end(host)
            elif turn.ended < horizon:
                del self._hosts[host]
