"""The Scrapy door: `scrapy crawl robots_audit`."""
