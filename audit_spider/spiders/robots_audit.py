"""The spider. Its arguments are the options of `audit-spider run`, with underscores."""

import asyncio
import sys
import threading
from collections.abc import Iterable
from typing import Any, Self

from scrapy.crawler import Crawler

from audit_spider.core.tables import TABLES
from audit_spider.crawl import spider
from audit_spider.crawl.settings import is_given
from audit_spider.runs.session import RunSession
from audit_spider.runs.workers import Project
from audit_spider.spiders.arguments import request_from
from audit_spider.store.outcomes import Commits
from audit_spider.store.runfile import RunFile

_LOOK_EVERY = 0.2

# Items flow in this process alone, and it alone prints the stats.
_IN_WORKERS = {"FEEDS": {}, "ITEM_PIPELINES": {}, "STATS_DUMP": False, "LOG_FILE_APPEND": True}


class RobotsAuditSpider(spider.JobSpider):
    name = "robots_audit"

    def __init__(self, session: RunSession, owns_session: bool = False) -> None:
        super().__init__()
        self._session = session
        self._owns_session = owns_session
        self.job = session.job

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        """Make the spider, with a session of its own unless our crawl command brings one."""
        if "session" in kwargs:
            return super().from_crawler(crawler, **kwargs)
        session = RunSession(request_from(kwargs, crawler.settings)).__enter__()
        return super().from_crawler(crawler, session=session, owns_session=True)

    async def work(self) -> None:
        """Audit, and hand out items from the run file, whichever process committed them."""
        with RunFile.open(self.job.path) as run:
            commits = Commits(run, self.job.retry_up_to, self.job.has_second_pass)
            done = asyncio.Event()
            try:
                async with asyncio.TaskGroup() as group:
                    group.create_task(self._audit()).add_done_callback(lambda _: done.set())
                    while not done.is_set():
                        await self._hand_out(run, commits.settled())
                        await asyncio.sleep(_LOOK_EVERY)
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None
            await self._hand_out(run, commits.rest())

    async def _hand_out(self, run: RunFile, domains: Iterable[str]) -> None:
        scraper = self.crawler.engine.scraper
        for domain in domains:
            for table in self._session.request.items:
                for row in run.rows(TABLES[table].record, domain):
                    await scraper.start_itemproc_async(row._asdict(), response=None)

    async def _audit(self) -> None:
        if not self._session.pending:
            return
        with self._session.working():
            if self._session.in_process:
                await super().work()
            else:
                await self._delegate()

    async def _delegate(self) -> None:
        given = self.settings.copy_to_dict().items()
        settings = {name: value for name, value in given if is_given(self.settings, name)}
        project = Project(settings | _IN_WORKERS, sys.path)
        stop = threading.Event()
        try:
            stats = await asyncio.to_thread(self._session.delegate, stop, project)
        finally:
            stop.set()
        for name, count in stats.items():
            self.crawler.stats.inc_value(name, count)

    def closed(self, reason: str) -> None:
        if self._owns_session:
            try:
                self._session.finish(self.outcome)
            finally:
                self._session.__exit__()
