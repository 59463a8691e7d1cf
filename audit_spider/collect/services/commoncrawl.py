"""Common Crawl's index: the URLs under a domain that its latest crawl fetched."""

import json
from collections.abc import AsyncIterator

from audit_spider.collect.services.client import Client, Limits, Reply
from audit_spider.collect.services.service import IncompleteError, Inquiry, Mention
from audit_spider.collect.visit import Visit
from audit_spider.core import urls

CRAWLS = "https://index.commoncrawl.org/collinfo.json"
MAX_PAGES = 8
_LIMITS = Limits(pause=1, seconds=60)  # it publishes no rate, and asks for pauses
_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class CommonCrawl:
    name = "commoncrawl"

    async def ask(self, visit: Visit, inquiry: Inquiry) -> AsyncIterator[list[Mention]]:
        client = Client(visit, _LIMITS)
        index = _latest_index(await client.get(CRAWLS))
        earlier = None
        for page in range(MAX_PAGES):
            query = f"url=*.{inquiry.domain}&output=json&page={page}"
            reply = await client.get(urls.with_parameter(index, query))
            if _is_past_the_end(reply, page):
                return
            reply.require_ok()
            if reply.text == earlier:
                raise IncompleteError("it sent the same page again")
            earlier = reply.text
            yield _mentions(reply)
            reply.require_whole()
        raise IncompleteError(f"only its first {MAX_PAGES} pages of URLs are read")


def _latest_index(reply: Reply) -> str:
    reply.require_ok()
    try:
        return str(urls.split(json.loads(reply.text)[0]["cdx-api"]))
    except _UNREADABLE:
        raise IncompleteError("its list of crawls could not be read") from None


def _is_past_the_end(reply: Reply, page: int) -> bool:
    """Any other 404 comes from something in front of the index, and proves nothing."""
    if reply.status == 404:
        return "no captures found" in reply.text.lower()
    if reply.status == 200:
        return reply.whole and not reply.text.strip()
    return reply.status == 400 and page > 0


def _mentions(reply: Reply) -> list[Mention]:
    try:
        captures = [json.loads(line) for line in reply.lines if line.strip()]
        fetched = [urls.parse(one["url"]) for one in captures if one.get("status", "200") == "200"]
    except _UNREADABLE:
        raise IncompleteError("its answer is not a list of captures") from None
    return [Mention(url.host, str(url)) for url in fetched if url]
