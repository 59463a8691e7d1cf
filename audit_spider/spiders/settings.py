"""The Scrapy project's settings. Outside a checkout, name this in SCRAPY_SETTINGS_MODULE.

A project of your own starts its settings with `from audit_spider.spiders.settings import *`.
"""

from audit_spider.core.network import NetworkSettings

_HANDLER = "audit_spider.crawl.handler.CurlDownloadHandler"

BOT_NAME = "audit-spider"
LOG_LEVEL = "WARNING"
LOG_VERSIONS: list[str] = []
SPIDER_MODULES = ["audit_spider.spiders.robots_audit"]
COMMANDS_MODULE = "audit_spider.spiders.commands"
USER_AGENT = NetworkSettings().full_user_agent
DEFAULT_REQUEST_HEADERS: dict[str, str] = {}

TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = "asyncio.SelectorEventLoop"
DOWNLOADER = "audit_spider.crawl.handler.DirectDownloader"
DOWNLOAD_HANDLERS = {"http": _HANDLER, "https": _HANDLER} | dict.fromkeys(
    ("data", "file", "ftp", "s3")
)
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"

# Both of these would listen on a port.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# An audit handles redirects, retries and robots.txt itself, since each of them is evidence.
DOWNLOADER_MIDDLEWARES_BASE = {
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    # This one is for `scrapy fetch` and the shell.
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 600,
    "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
}
SPIDER_MIDDLEWARES_BASE = {"scrapy.spidermiddlewares.referer.RefererMiddleware": 700}
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.logcount.LogCount": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.logstats.LogStats": 0,
}
EXTENSIONS: dict[str, int | None] = {}
