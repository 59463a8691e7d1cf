"""The spider of `scrapy crawl robots_audit`, with its settings and its command."""
