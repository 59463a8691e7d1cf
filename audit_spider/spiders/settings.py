"""The Scrapy project's settings. Outside a checkout, name this in SCRAPY_SETTINGS_MODULE.

A project of your own starts its settings with `from audit_spider.spiders.settings import *`.
"""

from audit_spider.core.config import Config
from audit_spider.crawl.settings import SETTINGS

globals().update(SETTINGS)
SPIDER_MODULES = ["audit_spider.spiders.robots_audit"]
COMMANDS_MODULE = "audit_spider.spiders.commands"
USER_AGENT = Config().full_user_agent
DEFAULT_REQUEST_HEADERS: dict[str, str] = {}
DOWNLOADER_MIDDLEWARES_BASE = {
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    # For `scrapy fetch` and the shell. An audit follows its redirects itself.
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
