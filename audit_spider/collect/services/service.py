"""What every source offers, and how a question to one ends."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import NamedTuple, Protocol

from audit_spider.collect.visit import Visit
from audit_spider.core.model import SourceOutcome, SourceState


class Inquiry(NamedTuple):
    domain: str  # a registrable domain
    words: tuple[str, ...] = ()  # in the URLs that matter most, should there be too many
    max_seconds: float | None = None


class Mention(NamedTuple):
    """A host that a source names, by itself or in a URL."""

    host: str
    url: str | None = None
    archived: str | None = None  # the address of a stored copy of `url`
    origin: str | None = None  # where a list says that the host is served


class IncompleteError(Exception):
    """Why the source may know more than it has told."""


class Service(Protocol):
    name: str

    def ask(self, visit: Visit, inquiry: Inquiry) -> AsyncIterator[list[Mention]]:
        """Each page of the answer as it comes. Unless that was all, it raises IncompleteError."""


async def consult(
    service: Service, visit: Visit, inquiry: Inquiry, take: Callable[[list[Mention]], None]
) -> SourceOutcome:
    """Hand each page to `take`. Only a source that came to its end has answered."""
    named = 0
    try:
        async with asyncio.timeout(inquiry.max_seconds):
            async for mentions in service.ask(visit, inquiry):
                named += len(mentions)
                take(mentions)
        return SourceOutcome(service.name, SourceState.ANSWERED, None, named)
    except IncompleteError as error:
        cause = str(error)
    except TimeoutError:
        cause = "--max-seconds ran out before it had answered"
    state = SourceState.PARTIAL if named else SourceState.FAILED
    return SourceOutcome(service.name, state, cause, named)
