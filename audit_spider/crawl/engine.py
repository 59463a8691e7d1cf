"""Sending an audit's requests through Scrapy's engine, so that middlewares see each one."""

import asyncio
import contextlib
import logging

import scrapy
from scrapy.core.engine import ExecutionEngine
from scrapy.exceptions import IgnoreRequest

from audit_spider.collect.source import Ask
from audit_spider.core.model import Failure, Reason, Response
from audit_spider.crawl import messages
from audit_spider.crawl.fetcher import Fetcher
from audit_spider.crawl.handler import ERRAND, Errand

logger = logging.getLogger(__name__)

# Redirects and retries are evidence, so they are not left to Scrapy's middlewares.
_META = {"verbatim_url": True, "dont_redirect": True, "dont_retry": True}


class EngineFetcher:
    def __init__(
        self,
        engine: ExecutionEngine,
        user_agent: str,
        in_flight: asyncio.Semaphore | None,
        inner: Fetcher,
    ) -> None:
        self._engine = engine
        self._headers = {"User-Agent": user_agent}
        self._in_flight = in_flight or contextlib.nullcontext()
        self._inner = inner

    async def lookup(self, host: str) -> Failure | None:
        return await self._inner.lookup(host)

    async def fetch(self, ask: Ask) -> Response | Failure:
        errand = Errand(ask, self._inner)
        request = scrapy.Request(str(ask.url), headers=self._headers, meta=_META | {ERRAND: errand})
        try:
            async with self._in_flight:
                response = await self._engine.download_async(request)
        except IgnoreRequest as error:
            return Failure(Reason.DECLINED, str(error)[:200])
        except Exception as error:
            if isinstance(errand.outcome, Failure):
                return errand.outcome
            if isinstance(error, OSError):  # our own disk
                raise
            logger.exception("A downloader middleware failed on %s", request.url)
            return Failure(Reason.DECLINED, f"it raised {error!r}"[:200])
        finally:
            request.meta.pop(ERRAND, None)  # Scrapy's request lingers in a reference cycle
        received = errand.outcome if isinstance(errand.outcome, Response) else None
        if received and response is errand.response:
            return received
        return messages.from_scrapy(response, received)
