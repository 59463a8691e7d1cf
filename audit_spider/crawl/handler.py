"""Scrapy's download handler for http and https: libcurl, behind the address guard."""

import contextlib
import functools
import logging
import time
from dataclasses import dataclass
from typing import Any

import scrapy
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadFailedError
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from audit_spider.collect.source import Ask
from audit_spider.core.model import Failure, Response
from audit_spider.core.network import MIB, NetworkSettings
from audit_spider.core.spool import Spool
from audit_spider.crawl import messages, settings
from audit_spider.crawl.fetcher import Fetcher
from audit_spider.crawl.network import Network, Session
from audit_spider.formats import sitemap

logger = logging.getLogger(__name__)

ERRAND = "audit_errand"
"""The key in `Request.meta` that marks a request as part of an audit."""

_MOST_IN_MEMORY = 4 * MIB


@dataclass
class Errand:
    """An audit's request on its way through Scrapy, and what came of it."""

    ask: Ask
    fetcher: Fetcher
    outcome: Response | Failure | None = None
    response: scrapy.http.Response | None = None  # as it was handed to the middlewares


class CurlDownloadHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._stack = contextlib.AsyncExitStack()
        self._network: Network | None = None

    async def download_request(self, request: scrapy.Request) -> scrapy.http.Response:
        if request.meta.get("proxy"):
            _warn_once('meta["proxy"] has no effect here; use -a proxy=URL')
        if request.cookies:
            _warn_once('request.cookies has no effect here; set request.headers["Cookie"]')
        if errand := request.meta.get(ERRAND):
            return await self._for_an_audit(request, errand)
        return await self._on_its_own(request)

    async def close(self) -> None:
        await self._stack.aclose()

    async def _for_an_audit(self, request: scrapy.Request, errand: Errand) -> scrapy.http.Response:
        ask = messages.as_changed(errand.ask, request)
        began = time.monotonic()
        errand.outcome = await errand.fetcher.fetch(ask)
        request.meta["download_latency"] = time.monotonic() - began
        received = _or_raise(errand.outcome)
        errand.response = messages.for_scrapy(received, request, ask.max_bytes, _MOST_IN_MEMORY)
        return errand.response

    async def _on_its_own(self, request: scrapy.Request) -> scrapy.http.Response:
        """A request of `scrapy fetch`, of the shell, or of a user's own component."""
        if self._network is None:
            self._network = await self._stack.enter_async_context(Network(self._settings()))
        url, limit = messages.url_of(request), sitemap.READ_BYTES
        typed = [] if request.meta.get("redirect_times") else [url.host]
        session = Session(self._network, Spool(), typed)
        outcome = await session.fetch(messages.as_changed(Ask(url, limit), request))
        session.close()
        return messages.for_scrapy(_or_raise(outcome), request, limit, limit)

    def _settings(self) -> NetworkSettings:
        job = getattr(self.crawler.spider, "job", None)
        return job.network if job else settings.network_from(self.crawler.settings)


@functools.cache
def _warn_once(message: str) -> None:
    logger.warning(message)


def _or_raise(outcome: Response | Failure) -> Response:
    if isinstance(outcome, Failure):
        raise DownloadFailedError(": ".join(filter(None, (outcome.reason, outcome.detail))))
    return outcome


class DirectDownloader(Downloader):
    """An audit's request skips the slots and their queues: its pace was set before it got here."""

    def fetch(self, request: scrapy.Request) -> Deferred[Any]:  # type: ignore[override]
        if ERRAND not in request.meta:
            return super().fetch(request)
        download = self.handlers.download_request_async
        return deferred_from_coro(self.middleware.download_async(download, request))
