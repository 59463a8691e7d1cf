"""The Scrapy project's settings. Outside a checkout, name this in SCRAPY_SETTINGS_MODULE."""

from audit_spider.crawl.settings import SETTINGS

globals().update(SETTINGS)

SPIDER_MODULES = ["audit_spider.spiders.robots_audit"]
COMMANDS_MODULE = "audit_spider.spiders.commands"
EXTENSIONS = {"scrapy.extensions.feedexport.FeedExporter": 0}
