"""`scrapy crawl` with audit-spider's exit codes. Scrapy's own exits 0 whatever happens."""

import argparse
import signal
from pathlib import Path

from scrapy.commands import crawl

from audit_spider.cli import plain_errors
from audit_spider.core.errors import InputError, StoppedError
from audit_spider.runs import files
from audit_spider.runs.session import RunSession
from audit_spider.spiders import robots_audit


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != [robots_audit.RobotsAuditSpider.name]:
            super().run(args, opts)
            return
        assert self.crawler_process and self.settings
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        feeds = [str(uri) for uri in self.settings.getdict("FEEDS")]
        with plain_errors():
            request = robots_audit.request_from(opts.spargs)
            for feed in feeds:
                files.refuse_run_file(Path(feed))
                if request.output and Path(feed).resolve() == Path(request.output).resolve():
                    raise InputError(f"{feed} cannot be both the run file and the feed")
            with RunSession(request) as audit:
                crawler = self._create_crawler(args[0])
                self.crawler_process.crawl(crawler, audit=audit)
                self.crawler_process.start()
                error = getattr(crawler.spider, "error", None)
                self.exitcode = audit.finish(error, summary_to_stderr="stdout:" in feeds)
                stored = [
                    k for k in crawler.stats.get_stats() if k.startswith("feedexport/success")
                ]
                failed = [k for k in crawler.stats.get_stats() if k.startswith("feedexport/failed")]
                if feeds and (failed or not stored) and not self.exitcode:
                    raise StoppedError(f"the feed was not written; the results are in {audit.path}")
