"""The network and the Scrapy side. Only `handler` and `spider` import Scrapy."""
