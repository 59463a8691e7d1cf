"""The spider that works through a Job, and the process that runs it."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import scrapy
from scrapy.crawler import AsyncCrawlerProcess

from audit_spider.crawl.handler import EngineFetcher
from audit_spider.crawl.job import Job
from audit_spider.crawl.pool import audit_pending
from audit_spider.crawl.settings import SETTINGS


class JobSpider(scrapy.Spider):
    name = "audit_job"
    job: Job
    error: Exception | None = None  # Scrapy would only log it, and exit 0

    async def work(self) -> None:
        await audit_pending(self.job, partial(EngineFetcher, self.crawler.engine))

    async def start(self) -> AsyncIterator[Any]:
        try:
            await self.work()
        except Exception as error:
            self.error = error
        for item in self.items():
            yield item

    def items(self) -> Any:
        return ()


def crawl(job: Job) -> None:
    """Return when the job is done or interrupted. A process can do this only once."""
    process = AsyncCrawlerProcess(SETTINGS)
    crawler = process.create_crawler(JobSpider)
    task = process.crawl(crawler, job=job)
    process.start()
    if not task.cancelled():
        task.result()
    if isinstance(crawler.spider, JobSpider) and crawler.spider.error:
        raise crawler.spider.error
