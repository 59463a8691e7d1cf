"""The Python contenders. Each fetches a file of URLs and prints how many gave a 200.

python peers.py scrapy|advertools|pycurl|crawl URLS

`crawl` also follows links on the URLs' hosts, and counts only HTML pages.
"""

import os
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

TIMEOUT = 15
BROAD_CRAWL = {  # Scrapy's guide to broad crawls, with certificates verified as ours are
    "CONCURRENT_REQUESTS": 100,
    "REACTOR_THREADPOOL_MAXSIZE": 20,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "DOWNLOAD_TIMEOUT": TIMEOUT,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "LOG_LEVEL": "CRITICAL",
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}


def stock_scrapy(urls: list[str]) -> int:
    import scrapy
    from scrapy.crawler import AsyncCrawlerProcess

    answered = []

    class Fetch(scrapy.Spider):
        name = "fetch"

        async def start(self) -> AsyncIterator[Any]:
            for url in urls:
                yield scrapy.Request(url, dont_filter=True)

        def parse(self, response: Any) -> None:
            answered.append(response.status)

    process = AsyncCrawlerProcess(BROAD_CRAWL)
    process.crawl(Fetch)
    process.start()
    return answered.count(200)


def stock_crawl_spider(urls: list[str]) -> int:
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.http import HtmlResponse
    from scrapy.linkextractors import LinkExtractor
    from scrapy.spiders import CrawlSpider, Rule

    pages = set()

    class Follow(CrawlSpider):
        name = "follow"
        rules = (Rule(LinkExtractor(), callback="parse_start_url", follow=True),)

        def parse_start_url(self, response: Any, **_: Any) -> None:
            if isinstance(response, HtmlResponse):
                pages.add(response.url)

    process = AsyncCrawlerProcess()
    process.crawl(Follow, start_urls=urls, allowed_domains=[urlsplit(url).hostname for url in urls])
    process.start()
    return len(pages)


def with_advertools(urls: list[str]) -> int:
    import advertools
    import pandas as pd

    if urls[1].endswith("/robots.txt"):
        rows = advertools.robotstxt_to_df(urls)
        return int(rows.dropna(subset="directive")["robotstxt_url"].nunique())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # it runs `scrapy`, which would take up our project's settings
        advertools.crawl(urls, f"{folder}/pages.jl", custom_settings=BROAD_CRAWL)
        return int((pd.read_json(f"{folder}/pages.jl", lines=True)["status"] == 200).sum())


def bare_pycurl(urls: list[str]) -> int:
    import pycurl

    multi, waiting, answered = pycurl.CurlMulti(), urls[::-1], 0
    running: set[Any] = set()
    while waiting or running:
        while waiting and len(running) < 300:
            curl = pycurl.Curl()
            curl.setopt(pycurl.URL, waiting.pop())
            curl.setopt(pycurl.TIMEOUT, TIMEOUT)
            curl.setopt(pycurl.FOLLOWLOCATION, 1)
            curl.setopt(pycurl.CAINFO, os.environ["SSL_CERT_FILE"])
            curl.setopt(pycurl.CAPATH, None)
            curl.setopt(pycurl.WRITEFUNCTION, len)
            curl.setopt(pycurl.FORBID_REUSE, urls[1].endswith("/robots.txt"))
            running.add(curl)
            multi.add_handle(curl)
        multi.select(0.01)
        multi.perform()
        _, good, bad = multi.info_read()
        answered += sum(curl.getinfo(pycurl.RESPONSE_CODE) == 200 for curl in good)
        for curl in (*good, *(failure[0] for failure in bad)):
            multi.remove_handle(curl)
            running.remove(curl)
            curl.close()
    return answered


PEERS = {
    "scrapy": stock_scrapy,
    "advertools": with_advertools,
    "pycurl": bare_pycurl,
    "crawl": stock_crawl_spider,
}

if __name__ == "__main__":
    print(PEERS[sys.argv[1]](Path(sys.argv[2]).read_text().split()))
