"""Recent answers, so that targets which lead to the same URL ask for it once."""

import dataclasses
from functools import partial
from typing import NamedTuple

from cachetools import TTLCache

from audit_spider.collect.source import HttpRequest
from audit_spider.core.model import Exchange, Failure, Reason, Response
from audit_spider.core.network import MIB
from audit_spider.core.spool import Body

_SECONDS = 600
_ALL_BYTES = 24 * MIB
_LARGEST = 4 * MIB  # compressed, as all sizes here are
_OVERHEAD = 4000  # bytes for an answer's headers and objects
_FIRM_FAILURES = (Reason.REFUSED, Reason.RESET, Reason.TLS_CERTIFICATE, Reason.TLS_HANDSHAKE)


class _Kept(NamedTuple):
    exchange: Exchange
    size: int
    has_certificate: bool
    is_confirmed: bool


class Answers:
    """A cache of answers. A failure or server error is shared once it has come twice running."""

    def __init__(self) -> None:
        self._kept: TTLCache[tuple[object, ...], _Kept]
        self._kept = TTLCache(_ALL_BYTES, _SECONDS, getsizeof=lambda kept: kept.size)

    def get(self, request: HttpRequest) -> Exchange | None:
        kept = self._kept.get(_key(request))
        if kept and kept.is_confirmed and (kept.has_certificate or not request.certificate):
            return dataclasses.replace(kept.exchange, sent=False)
        return None

    def keep(self, request: HttpRequest, exchange: Exchange) -> None:
        outcome, size = exchange.outcome, _OVERHEAD
        if not _can_be_handed_on(outcome):
            return
        if isinstance(outcome, Response):
            if not (copy := _in_memory(outcome.body)):
                return
            body, packed_size = copy
            exchange = Exchange(exchange.url, exchange.at, dataclasses.replace(outcome, body=body))
            size += packed_size
        is_confirmed = not _may_pass(outcome)
        if not is_confirmed and (earlier := self._kept.get(_key(request))):
            is_confirmed = _may_pass(earlier.exchange.outcome)
        self._kept[_key(request)] = _Kept(exchange, size, request.certificate, is_confirmed)

    def clear(self) -> None:
        self._kept.clear()


def _key(request: HttpRequest) -> tuple[object, ...]:
    return request.url, request.max_bytes


def _can_be_handed_on(outcome: Response | Failure) -> bool:
    """Whether another target may get it. Time-outs and 429s must count against their host."""
    if isinstance(outcome, Failure):
        return outcome.reason in _FIRM_FAILURES
    return outcome.status != 429 and outcome.truncated in (None, Reason.TOO_LARGE)


def _may_pass(outcome: Response | Failure) -> bool:
    return isinstance(outcome, Failure) or outcome.status >= 500


def _in_memory(body: Body) -> tuple[Body, int] | None:
    """A copy and its size, unless it is too large. The original would hold its domain's spool."""
    blocks, size = [], 0
    for load in body.blocks:
        block = load()
        size += len(block)
        if size > _LARGEST:
            return None
        blocks.append(partial(bytes, block))
    return Body(body.digest, body.size, blocks), size
