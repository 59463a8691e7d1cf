"""Opening a Visit on the real network."""

import time
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.model import Evidence, Target
from audit_spider.crawl import standin
from audit_spider.crawl.fetcher import Fetcher
from audit_spider.crawl.live import LiveSource
from audit_spider.crawl.network import Network, Session
from audit_spider.crawl.pacing import Pacer

T = TypeVar("T")


class Visitor:
    def __init__(self, network: Network, wrap: Callable[[Fetcher], Fetcher] | None = None) -> None:
        self.network = network
        self._config = network.config
        self._wrap = wrap
        self._pacer = Pacer(max(self._config.delay, self._config.max_wait))

    async def visit(
        self, target: Target, work: Callable[[Visit], Awaitable[T]], typed: Iterable[str] = ()
    ) -> T:
        """Run `work` on a new visit. `typed` are further hosts that the user wrote out."""
        config, evidence = self._config, Evidence(target, time.time())
        search = urls.host_of(config.certificate_search or "") or ""
        session = Session(self.network, evidence.spool, (target.domain, search, *typed))
        fetcher = standin.for_target(target, config, session, evidence.spool)
        fetcher = self._wrap(fetcher) if self._wrap else fetcher
        result = await work(Visit(evidence, config, LiveSource(fetcher, self._pacer, config)))
        session.close()
        return result
