"""Trying a request again: the one loop for it, and which answers are worth another try."""

from asyncio import sleep
from collections.abc import Awaitable, Callable
from typing import TypeVar

from audit_spider.core.certificates import HANDSHAKE_CUT_OFF
from audit_spider.core.model import Evidence, Exchange, Failure, Reason, Response
from audit_spider.formats import body, dates, walls

T = TypeVar("T")

SHORT_PAUSE = 0.5

_TRANSIENT = frozenset(
    {Reason.DNS_SERVFAIL, Reason.DNS_TIMEOUT, Reason.RESOLVER_UNREACHABLE}
    | {Reason.NETWORK_UNREACHABLE, Reason.PROXY, Reason.OVERLOADED, Reason.HOST_RESTING}
    | {Reason.REFUSED, Reason.RESET, Reason.TIMEOUT, Reason.TLS_HANDSHAKE}
)


async def retry(
    attempt: Callable[[int], Awaitable[T]], pause_after: Callable[[T, int], float | None]
) -> T:
    """Repeat an attempt until `pause_after` its outcome is None. Both get its number, from 1."""
    number = 1
    while (pause := pause_after(outcome := await attempt(number), number)) is not None:
        if pause:
            await sleep(pause)
        number += 1
    return outcome


def backoff(first_pause: float, failures: int) -> float:
    return first_pause * 2.0 ** (failures - 1)


def pause_before_retry(exchange: Exchange) -> float | None:
    """The seconds to wait before asking again, or None if that would bring the same."""
    response = exchange.outcome
    if isinstance(response, Failure):
        was_reset = response.reason is Reason.RESET or response == HANDSHAKE_CUT_OFF
        return SHORT_PAUSE if was_reset else None
    if not _is_transient_error(response):
        return None
    asked = response.header("retry-after").strip()
    if asked.isascii() and asked.isdigit():
        return float(asked)
    if until := dates.rfc822(asked):
        return max(until.start.timestamp() - exchange.at, 0)
    return None if response.status == 429 else SHORT_PAUSE


def is_too_long(pause: float, max_wait: float) -> bool:
    return pause > max(max_wait, SHORT_PAUSE)


def may_go_better_later(evidence: Evidence) -> bool:
    """Whether some fetch ended in a failure that is often transient."""
    for fetch in evidence.fetches.values():
        outcome = fetch.last.outcome
        if isinstance(outcome, Failure):
            if outcome.reason in _TRANSIENT:
                return True
        elif outcome.truncated in _TRANSIENT or _is_transient_error(outcome):
            return True
    return False


def _is_transient_error(response: Response) -> bool:
    is_error = response.status >= 500 or response.status == 429
    return is_error and not walls.detect(response, body.head_of(response))
