"""Short jobs that need the network but no run file, and so no crawl either."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from audit_spider.collect import edge
from audit_spider.collect.source import HttpRequest
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.model import NO_SUCH_HOST, Failure, Purpose, Response, Target
from audit_spider.core.network import NetworkSettings
from audit_spider.core.spool import Spool
from audit_spider.crawl.network import Network, Session
from audit_spider.crawl.visits import Visitor
from audit_spider.runs.request import Request
from audit_spider.site.edge import Comparison

T = TypeVar("T")
_AT_ONCE = 32


def visit_each(
    request: Request,
    jobs: Sequence[tuple[Target, Callable[[Visit], Awaitable[T]]]],
    typed: Sequence[str] = (),
) -> list[T]:
    """Do each job on a visit to its target. `typed` are further hosts that the user wrote out."""
    settings = request.with_login_for([target.domain for target, _ in jobs]).network

    async def all_jobs() -> list[T]:
        room = asyncio.Semaphore(_AT_ONCE)

        async def one(target: Target, work: Callable[[Visit], Awaitable[T]]) -> T:
            async with room:
                return await visitor.visit(target, request.scope, work, typed)

        async with Network(settings) as network:
            visitor = Visitor(network)
            return await asyncio.gather(*(one(*job) for job in jobs))

    return wait_for(all_jobs)


async def fetch_once(settings: NetworkSettings, request: HttpRequest) -> Response | Failure:
    """Send one guarded request to a host that the user named: no robots.txt, redirect or retry."""
    async with Network(settings) as network:
        with contextlib.closing(Session(network, Spool(), [request.url.host])) as session:
            return await session.fetch(request)


def wait_for(work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Run a coroutine to its end, also where an event loop already runs, as in a notebook."""

    def in_own_loop() -> T:
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return runner.run(work())

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(in_own_loop).result()
    return in_own_loop()


def compare_url(request: Request, url: urls.Url) -> Comparison:
    async def work(visit: Visit) -> Comparison:
        name = url.path.rpartition("/")[2].lower()
        if name == "robots.txt":
            return await edge.compare(visit, await visit.get(Purpose.ROBOTS, str(url)))
        plain = await visit.get(Purpose.SITEMAP, str(url))
        if not visit.artifacts.as_sitemap(plain).document:  # then compare it line by line
            plain = await visit.get(Purpose.PAGE, str(url))
        return await edge.compare(visit, plain)

    return visit_each(request, [(Target(url.host, url.origin, bare=False), work)])[0]


def addressless(request: Request, hosts: list[str]) -> set[str]:
    """Those hosts that clearly have no address, such as co.uk as against gov.uk."""
    if request.network.proxy or request.scope.stands_in:  # then our own resolver does not decide
        return set()

    async def has_none(visit: Visit) -> bool:
        return await visit.lookup(visit.evidence.target.domain) in NO_SUCH_HOST

    answers = visit_each(request, [(Target(host, f"https://{host}"), has_none) for host in hosts])
    return {host for host, none in zip(hosts, answers, strict=True) if none}
