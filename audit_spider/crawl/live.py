"""The network as a source of evidence: each request in its turn, and stamped with its time."""

import time
from collections import Counter

from audit_spider.collect import retries
from audit_spider.collect.source import Ask
from audit_spider.core.config import Config
from audit_spider.core.model import NO_SUCH_HOST, NOT_ASKED, Exchange, Failure, Reason
from audit_spider.crawl.fetcher import Fetcher
from audit_spider.crawl.pacing import Pacer

_STRIKES = 3  # time-outs or 429s in a row, after which a host is left alone
_NEVER_SENT = NO_SUCH_HOST | NOT_ASKED | {Reason.PRIVATE_ADDRESS}
_RESTING = Failure(Reason.HOST_RESTING, "it kept timing out, or asked us to slow down")


class LiveSource:
    def __init__(self, fetcher: Fetcher, pacer: Pacer, config: Config) -> None:
        self._fetcher = fetcher
        self._pacer = pacer
        self._config = config
        self._began = time.monotonic()
        self._strikes: Counter[str] = Counter()

    def elapsed(self) -> float:
        return time.monotonic() - self._began

    async def lookup(self, host: str) -> Failure | None:
        return await self._fetcher.lookup(host)

    async def fetch(self, ask: Ask) -> Exchange:
        url, config = ask.url, self._config
        if self._strikes[url.origin] >= _STRIKES:
            return Exchange(str(url), time.time(), _RESTING, sent=False)
        async with self._pacer.turn(url.host, max(config.delay, ask.crawl_delay)) as turn:
            at = time.time()
            outcome = await self._fetcher.fetch(ask)
            if isinstance(outcome, Failure):
                sent, strike = outcome.reason not in _NEVER_SENT, outcome.reason is Reason.TIMEOUT
            else:
                sent, strike = True, outcome.status == 429
            exchange = Exchange(str(url), at, outcome, sent=sent)
            if not ask.origin:
                self._strikes[url.origin] = self._strikes[url.origin] + 1 if strike else 0
            if (pause := retries.pause_before_retry(exchange)) is not None:
                turn.hold_off(min(pause, config.max_wait))
                if retries.is_too_long(pause, config.max_wait):
                    self._strikes[url.origin] = _STRIKES
        return exchange
