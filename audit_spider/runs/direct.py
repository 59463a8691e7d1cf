"""Short jobs that need the network but no run file, and so no crawl either."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from audit_spider.collect import edge
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.config import Config
from audit_spider.core.model import Purpose, Target
from audit_spider.crawl.network import Network
from audit_spider.crawl.visits import Visitor
from audit_spider.site.edge import Comparison

T = TypeVar("T")
_AT_ONCE = 32


def visit_each(
    config: Config, jobs: Sequence[tuple[Target, Callable[[Visit], Awaitable[T]]]]
) -> list[T]:
    """Blocks until every job is done. It also works where an event loop already runs."""

    async def all_jobs() -> list[T]:
        room = asyncio.Semaphore(_AT_ONCE)

        async def one(target: Target, work: Callable[[Visit], Awaitable[T]]) -> T:
            async with room:
                return await visitor.visit(target, work)

        async with Network(config) as network:
            visitor = Visitor(network)
            return await asyncio.gather(*(one(*job) for job in jobs))

    def in_own_loop() -> list[T]:
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return runner.run(all_jobs())

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(in_own_loop).result()
    return in_own_loop()


def compare_url(config: Config, url: urls.Url) -> Comparison:
    async def work(visit: Visit) -> Comparison:
        name = url.path.rpartition("/")[2].lower()
        if name == "robots.txt":
            return await edge.compare(visit, await visit.get(Purpose.ROBOTS, str(url)))
        plain = await visit.get(Purpose.SITEMAP, str(url))
        if not visit.artifacts.as_sitemap(plain).document:  # then compare it line by line
            plain = await visit.get(Purpose.PAGE, str(url))
        return await edge.compare(visit, plain)

    return visit_each(config, [(Target(url.host, url.origin, bare=False), work)])[0]
