"""Working through a Job on this process's own event loop."""

import asyncio
import signal

from audit_spider.crawl.job import Job
from audit_spider.crawl.pool import audit_pending


def crawl(job: Job) -> None:
    """For runs outside `scrapy crawl`, into which no Scrapy component can be plugged.

    A signal that would raise KeyboardInterrupt anywhere does so only once the work has stopped.
    """
    stopping = [
        number
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) is signal.default_int_handler
    ]
    # Not uvloop: it stops watching a socket after an error, which turns resets into time-outs.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        loop = runner.get_loop()
        work = loop.create_task(audit_pending(job, wrap=None))
        try:
            for number in stopping:
                signal.signal(number, lambda *_: loop.call_soon_threadsafe(work.cancel))
            loop.run_until_complete(work)
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
        finally:
            for number in stopping:
                signal.signal(number, signal.default_int_handler)
