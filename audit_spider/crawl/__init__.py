"""The network: Scrapy, libcurl, DNS and scheduling."""
