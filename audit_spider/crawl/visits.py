"""Opening a Visit on the real network."""

import time
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from audit_spider.collect.fetcher import Fetcher
from audit_spider.collect.pacing import Pacer
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.model import Evidence, Target
from audit_spider.crawl import standin
from audit_spider.crawl.network import Network, Session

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
        fetcher: Fetcher = session
        if config.site_dir:
            fetcher = standin.Folder(config.site_dir, target.domain, evidence.spool)
        elif config.preview:
            production = target.origin + config.base_path
            fetcher = standin.Preview(config.preview, production, session, evidence.spool)
        if config.base_path != "/":
            fetcher = standin.Mounted(fetcher, config.base_path, evidence.spool)
        fetcher = self._wrap(fetcher) if self._wrap else fetcher
        result = await work(Visit(evidence, config, fetcher, self._pacer))
        session.close()
        return result
