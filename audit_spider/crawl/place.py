"""One domain's place among those that are audited at once."""

import asyncio

from audit_spider.crawl.gate import Gate


class Place:
    """Made for a domain that has entered `places`."""

    def __init__(self, places: Gate) -> None:
        self._places = places
        self._is_held = True
        self._returning = asyncio.Lock()

    def give_up(self) -> None:
        if self._is_held:
            self._is_held = False
            self._places.leave()

    async def take_back(self) -> None:
        if self._is_held:
            return
        async with self._returning:
            if not self._is_held:
                await self._places.enter(first=True)
                self._is_held = True
