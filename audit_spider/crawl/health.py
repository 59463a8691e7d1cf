"""Telling dead sites from a dead network of our own."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable

from audit_spider.core.errors import StoppedError
from audit_spider.core.evidence import Evidence
from audit_spider.core.model import Failure, Reason, Target
from audit_spider.crawl.frontier import Frontier, Requeue

STREAK = 25
"""Silent domains, with none answering since, after which we suspect ourselves."""
FIRST_STREAK = 250
"""The same while no site has answered yet, since a list may well begin with dead names."""
PATIENCE = 20.0
"""Seconds to wait for the network to come back before the run stops."""

_POINT_AT_US = frozenset(
    {Reason.DNS_TIMEOUT, Reason.RESOLVER_UNREACHABLE, Reason.NETWORK_UNREACHABLE, Reason.PROXY}
)
_MAY_POINT_AT_US = _POINT_AT_US | {Reason.DNS_SERVFAIL}


def _cause(evidence: Evidence) -> Reason | None:
    outcome = next(iter(evidence.fetches.values())).last.outcome
    return outcome.reason if isinstance(outcome, Failure) else None


class Health:
    """Holds back silent domains until one that was asked later shows that the network works."""

    def __init__(
        self,
        frontier: Frontier,
        known_good: Iterable[Target],
        site_answers: Callable[[Target], Awaitable[bool]],
        resolver_works: Callable[[], Awaitable[bool]],
        on_recovery: Callable[[], None],
    ) -> None:
        self._frontier = frontier
        self._good = deque(known_good, maxlen=3)
        self._site_answers = site_answers
        self._resolver_works = resolver_works
        self._on_recovery = on_recovery
        self._held: deque[tuple[float, Evidence]] = deque()  # each after the time of its failure
        self._streak = 0
        self._recovered_at = 0.0
        self._checking = asyncio.Lock()

    @property
    def paused(self) -> bool:
        return self._checking.locked()

    async def wait(self) -> None:
        if self.paused:
            async with self._checking:
                pass

    async def review(self, evidence: Evidence) -> list[Evidence]:
        """Take one domain's result, and return all that may now be recorded."""
        if not evidence.fetches:
            return [evidence]
        if evidence.answered:
            if not _was_asked(evidence):  # a shared answer says nothing of the network now
                return [evidence]
            self._good.append(evidence.target)
            self._streak = 0
            return [evidence, *([] if self.paused else self._release(evidence.started))]
        if evidence.started < self._recovered_at:
            self._frontier.requeue(evidence.target, Requeue.OUTAGE)
            return []
        self._held.append((time.time(), evidence))
        self._streak += 1
        if self.paused or self._streak < (STREAK if self._good else FIRST_STREAK):
            return []
        async with self._checking:
            ready = await self._investigate()
        self._streak = 0
        return ready

    async def finish(self) -> list[Evidence]:
        """Decide on the domains still held at the list's end, where none can vouch for them."""
        suspect = sum(_cause(evidence) in _MAY_POINT_AT_US for _, evidence in self._held)
        if suspect >= (3 if self._good else STREAK):
            return await self._investigate()
        return self._release(math.inf)

    def _release(self, failed_before: float) -> list[Evidence]:
        ready = []
        while self._held and self._held[0][0] <= failed_before:
            _, evidence = self._held.popleft()
            evidence.network_in_doubt = not self._good
            ready.append(evidence)
        return ready

    async def _investigate(self) -> list[Evidence]:
        began, cause = time.time(), _cause(self._held[-1][1])
        if not self._good:
            if await self._has_no_network():
                raise StoppedError(
                    f"no network: the first {len(self._held)} domains all failed ({cause})"
                )
            return self._release(began)
        if await self._any_good_site_answers():
            return self._release(math.inf)
        give_up_at = time.time() + PATIENCE
        while time.time() < give_up_at:
            await asyncio.sleep(2)
            if await self._any_good_site_answers():
                self._recovered_at = time.time()
                self._on_recovery()
                for evidence in self._release(math.inf):
                    self._frontier.requeue(evidence.target, Requeue.OUTAGE)
                return []
        raise StoppedError(
            f"the network or resolver failed ({cause}): sites that answered before no longer do"
        )

    async def _has_no_network(self) -> bool:
        causes = {_cause(evidence) for _, evidence in self._held}
        if causes == {Reason.DNS_TIMEOUT}:  # their own name servers may be dead
            return not await self._resolver_works() and not self._good
        return causes <= _POINT_AT_US

    async def _any_good_site_answers(self) -> bool:
        for target in reversed(list(self._good)):
            if await self._site_answers(target):
                return True
        return False


def _was_asked(evidence: Evidence) -> bool:
    return any(e.sent for fetch in evidence.fetches.values() for e in fetch.exchanges)
