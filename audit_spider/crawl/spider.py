"""The spider that works through a Job, and the process that runs it."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from functools import partial
from typing import Any

import scrapy
from scrapy.crawler import AsyncCrawlerProcess, Crawler

from audit_spider.crawl.handler import EngineFetcher
from audit_spider.crawl.job import Job
from audit_spider.crawl.pool import audit_pending
from audit_spider.crawl.settings import is_given


class JobSpider(scrapy.Spider):
    name = "audit_job"
    job: Job
    finished = False
    error: Exception | None = None  # Scrapy would only log it, and exit 0

    async def work(self) -> None:
        network = self.job.network
        in_flight = None
        if is_given(self.settings, "CONCURRENT_REQUESTS") and network.concurrency:
            in_flight = asyncio.Semaphore(network.concurrency)
        wrap = partial(EngineFetcher, self.crawler.engine, network.full_user_agent, in_flight)
        await audit_pending(self.job, wrap)

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self.work()
            self.finished = True
        except Exception as error:
            self.error = error
        return
        yield  # it must be a generator, although `work` sends the requests itself

    @property
    def outcome(self) -> BaseException | None:
        """What kept the work from its end, if anything."""
        return None if self.finished else self.error or KeyboardInterrupt()


def crawl(job: Job, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Do a worker's job with a project's settings, and return Scrapy's stats."""
    process = AsyncCrawlerProcess(dict(settings))
    crawler = process.create_crawler(JobSpider)
    task = process.crawl(crawler, job=job)
    process.start()
    if not task.cancelled():
        task.result()
    if error := outcome_of(crawler):
        raise error
    return dict(crawler.stats.get_stats())


def outcome_of(crawler: Crawler) -> BaseException | None:
    began = crawler.spider
    return began.outcome if isinstance(began, JobSpider) else KeyboardInterrupt()
