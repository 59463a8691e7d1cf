"""One domain's place among those that are audited at once."""

import asyncio

from audit_spider.crawl.turnstile import Turnstile


class DomainPlace:
    """Made for a domain that has entered `places`."""

    def __init__(self, places: Turnstile) -> None:
        self._places = places
        self._is_held = True
        self._returning = asyncio.Lock()

    def give_up(self) -> None:
        if self._is_held:
            self._is_held = False
            self._places.leave()

    async def take_back(self, address_slots: Turnstile | None) -> None:
        """Not while domains under way wait for its address, or that would get every place."""
        if self._is_held:
            return
        async with self._returning:
            while not self._is_held:
                await self._places.enter(first=True)
                if address_slots and address_slots.is_awaited_first:
                    self._places.leave()
                    await address_slots.enter()
                    address_slots.leave()
                else:
                    self._is_held = True
