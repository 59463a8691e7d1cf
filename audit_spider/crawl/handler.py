"""Scrapy's download handler for http and https, and the Fetcher that goes through its engine."""

import contextlib
from typing import Any

import scrapy
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.core.engine import ExecutionEngine
from scrapy.exceptions import DownloadFailedError
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from audit_spider.collect.source import Ask
from audit_spider.core.model import Failure, Response
from audit_spider.crawl.fetcher import Fetcher


class CurlDownloadHandler(BaseDownloadHandler):
    """Hands a request to its domain's libcurl session.

    A body can be 64 MB, so it stays spooled in `meta["outcome"]` and is not copied into Scrapy's.
    """

    async def download_request(self, request: scrapy.Request) -> scrapy.http.Response:
        outcome = request.meta["outcome"] = await request.meta["session"].fetch(request.meta["ask"])
        if isinstance(outcome, Failure):
            raise DownloadFailedError(outcome.reason)
        return scrapy.http.Response(request.url, status=outcome.status)


class DirectDownloader(Downloader):
    """Without slots and their queues: the pace is set per host before a request gets here."""

    def fetch(self, request: scrapy.Request) -> Deferred[Any]:  # type: ignore[override]
        return deferred_from_coro(self.handlers.download_request_async(request))


class EngineFetcher:
    def __init__(self, engine: ExecutionEngine, session: Fetcher) -> None:
        self._engine = engine
        self._session = session

    async def lookup(self, host: str) -> Failure | None:
        return await self._session.lookup(host)

    async def fetch(self, ask: Ask) -> Response | Failure:
        meta = {"session": self._session, "ask": ask, "verbatim_url": True}
        request = scrapy.Request(str(ask.url), meta=meta)
        with contextlib.suppress(DownloadFailedError):
            await self._engine.download_async(request)
        outcome: Response | Failure = request.meta.pop("outcome")
        del request.meta["session"]  # Scrapy's request lingers in a reference cycle
        return outcome
