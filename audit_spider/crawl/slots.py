"""Limits on how much runs at once: a semaphore that can be resized, and a domain's slot in one."""

import asyncio
import heapq
import itertools

_arrivals = itertools.count()


class Slots:
    """A semaphore whose limit can change, and at which some waiters go first."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.in_use = 0
        self._waiters: list[tuple[bool, int, asyncio.Future[None]]] = []

    @property
    def is_full(self) -> bool:
        return self.in_use >= self.limit

    @property
    def has_priority_waiters(self) -> bool:
        return bool(self._waiters) and not self._waiters[0][0]

    async def acquire(self, *, priority: bool = False) -> None:
        """Wait for a free slot. With `priority`, go before those who wait without it."""
        if not self.is_full:
            self.in_use += 1
            return
        admitted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiters, (not priority, next(_arrivals), admitted))
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():  # we were let in at the same moment
                self.release()
            raise

    def release(self) -> None:
        self.in_use -= 1
        self._admit()

    def resize(self, limit: int) -> None:
        """Change the limit. Slots that are in use stay so."""
        self.limit = limit
        self._admit()

    def _admit(self) -> None:
        while self._waiters and not self.is_full:
            _, _, admitted = heapq.heappop(self._waiters)
            if not admitted.cancelled():
                self.in_use += 1
                admitted.set_result(None)


class DomainSlot:
    """The slot that a domain holds among those audited at once. It may lend it while it waits."""

    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        self._is_held = True
        self._returning = asyncio.Lock()

    def release(self) -> None:
        if self._is_held:
            self._is_held = False
            self._slots.release()

    async def reacquire(self, address_slots: Slots | None) -> None:
        """Take a slot again, once no domain under way waits for the same address.

        Otherwise the domains of one busy address would end up holding every slot.
        """
        if self._is_held:
            return
        async with self._returning:
            while not self._is_held:
                await self._slots.acquire(priority=True)
                if address_slots and address_slots.has_priority_waiters:
                    self._slots.release()
                    await address_slots.acquire()
                    address_slots.release()
                else:
                    self._is_held = True
