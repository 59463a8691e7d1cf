"""Requests to one outside service, within its limits."""

from typing import NamedTuple

from audit_spider.collect.services.service import IncompleteError
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.model import Failure, Purpose, Response
from audit_spider.core.network import MIB
from audit_spider.formats import body

_MAX_BYTES = 32 * MIB
_PAGING_SECONDS = 180  # so that a slow service leaves the domain time for its own files


class Limits(NamedTuple):
    pause: float  # between requests
    seconds: float  # for one answer
    purpose: Purpose = Purpose.SERVICE


class Reply(NamedTuple):
    response: Response
    text: str
    whole: bool

    @property
    def status(self) -> int:
        return self.response.status

    @property
    def lines(self) -> list[str]:
        """Without a last line that was cut off."""
        lines = self.text.splitlines()
        return lines if self.whole else lines[:-1]

    def require_ok(self) -> None:
        if self.status != 200:
            wait = self.response.header("retry-after")[:40]
            advice = f", with Retry-After: {wait}" if wait else ""
            raise IncompleteError(f"it answered HTTP {self.status}{advice}")

    def require_whole(self) -> None:
        if not self.whole:
            raise IncompleteError("its answer was cut off")


class Client:
    def __init__(self, visit: Visit, limits: Limits) -> None:
        self._visit = visit
        self._limits = limits
        self._times: list[float] = []

    async def get(self, url: str) -> Reply:
        if self._times and self._times[-1] - self._times[0] > _PAGING_SECONDS:
            raise IncompleteError(f"it had more pages after {_PAGING_SECONDS} seconds")
        limits = self._limits
        fetch = await self._visit.ask_service(
            limits.purpose, url, seconds=limits.seconds, max_bytes=_MAX_BYTES, pause=limits.pause
        )
        self._times.append(fetch.last.at)
        outcome = fetch.last.outcome
        if isinstance(outcome, Failure):
            cause = f"no answer from {urls.host_of(url)}: {outcome.reason.replace('_', ' ')}"
            raise IncompleteError(f"{cause} ({outcome.detail})" if outcome.detail else cause)
        content = body.Content(outcome, _MAX_BYTES)
        text = content.read().decode(errors="replace")
        return Reply(outcome, text, content.whole)
