"""Scrapy's settings. Redirects, retries, cookies and robots.txt are `collect`'s job, not its."""

from typing import Any

from scrapy.settings import BaseSettings

from audit_spider.core.config import Config
from audit_spider.core.errors import InputError

_HANDLER = "audit_spider.crawl.handler.CurlDownloadHandler"

SETTINGS: dict[str, Any] = {
    "BOT_NAME": "audit-spider",
    "TWISTED_REACTOR_ENABLED": False,
    # Not uvloop: it stops watching a socket after an error, which turns resets into time-outs.
    "ASYNCIO_EVENT_LOOP": "asyncio.SelectorEventLoop",
    # Both of these would listen on a port.
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "DOWNLOAD_HANDLERS": {"http": _HANDLER, "https": _HANDLER}
    | dict.fromkeys(("data", "file", "ftp", "s3")),
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
    "EXTENSIONS_BASE": {},
    "DOWNLOADER": "audit_spider.crawl.handler.DirectDownloader",
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "LOG_LEVEL": "WARNING",
    "LOG_VERSIONS": [],
}

OPTIONS = "AUDIT_SPIDER_OPTIONS"
"""The setting that holds network options for requests outside an audit."""


def is_given(settings: BaseSettings, name: str) -> bool:
    """Whether anyone set it, as against Scrapy's default."""
    return bool(settings.getpriority(name))


def config_from(settings: BaseSettings) -> Config:
    options = settings.getdict(OPTIONS)
    if is_given(settings, "DOWNLOAD_TIMEOUT"):
        options.setdefault("timeout", settings.getfloat("DOWNLOAD_TIMEOUT"))
    try:
        return Config(**options)
    except TypeError as error:
        raise InputError(f"{OPTIONS}: {error}") from None
