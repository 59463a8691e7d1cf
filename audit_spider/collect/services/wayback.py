"""The Wayback Machine's CDX API: every URL that it has stored under a domain."""

import re
from collections.abc import AsyncIterator
from urllib.parse import quote, urlencode

from audit_spider.collect.services.client import Client, Limits, Reply
from audit_spider.collect.services.service import IncompleteError, Inquiry, Mention
from audit_spider.collect.visit import Visit
from audit_spider.core import urls

ARCHIVE = "https://web.archive.org"
PAGE_ROWS = 10_000
MAX_PAGES = 8
_LIMITS = Limits(pause=2.5, seconds=60)  # the Archive asks for at most 24 searches a minute
_CAPTURE = re.compile(r"\S+ (?P<time>\d{14}) (?P<url>\S+) \S+ (?P<status>\S+)")
_REVISIT = "-"  # the status of a capture that equals an earlier one


class Wayback:
    name = "wayback"

    async def ask(self, visit: Visit, inquiry: Inquiry) -> AsyncIterator[list[Mention]]:
        client = Client(visit, _LIMITS)
        keys: list[str | None] = [None]
        while len(keys) <= MAX_PAGES:
            reply = await client.get(_query(inquiry.domain, keys[-1]))
            mentions, key = _read(reply)
            yield mentions
            reply.require_whole()
            if key is None:
                if len(reply.lines) >= PAGE_ROWS:
                    raise IncompleteError("it sent a full page, and no key to the next")
                if mentions and not _CAPTURE.match(reply.text.strip().rpartition("\n")[2]):
                    raise IncompleteError("its answer ends in a broken row")
                return
            if key in keys:
                raise IncompleteError("it sent the same page again")
            keys.append(key)
        # The list is in the order of its URLs, so one large host can hide all the others.
        reply = await client.get(_query(inquiry.domain, narrowed_to=_likely(inquiry.words)))
        if reply.status == 200:
            yield _read(reply)[0]
        raise IncompleteError(f"it has more than the {MAX_PAGES} pages of URLs that are read")


def _query(domain: str, key: str | None = None, narrowed_to: str | None = None) -> str:
    parameters = [
        ("url", domain),
        ("matchType", "domain"),
        ("collapse", "urlkey"),
        ("filter", "statuscode:200"),
        ("limit", str(PAGE_ROWS)),
        ("showResumeKey", "true"),
    ]
    if narrowed_to:
        parameters.append(("filter", f"urlkey:{narrowed_to}"))
    if key:
        parameters.append(("resumeKey", key))
    return f"{ARCHIVE}/cdx/search/cdx?{urlencode(parameters, safe=':')}"


def _likely(words: tuple[str, ...]) -> str:
    """A pattern for the keys of front pages, and of URLs with one of the longest words."""
    longest = sorted(words, key=len, reverse=True)[:3]
    return "|".join([r".*\)/", *(f".*{re.escape(quote(word).lower())}.*" for word in longest)])


def _read(reply: Reply) -> tuple[list[Mention], str | None]:
    """The captures, and the key to the next page, which follows them after a blank line."""
    error = reply.response.header("x-archive-wayback-runtime-error") or reply.text
    if reply.status == 403 and "AccessControlException" in error:
        raise IncompleteError("the site is excluded from the archive (HTTP 403)")
    reply.require_ok()
    rows, key = reply.lines, None
    while rows and not rows[-1]:
        rows.pop()
    if len(rows) >= 2 and not rows[-2]:
        rows, key = rows[:-2], rows[-1]
    captures = [match for row in rows if (match := _CAPTURE.match(row))]
    if rows and not captures:
        raise IncompleteError("its answer is not a list of captures")
    mentions = []
    for capture in captures:
        url = urls.parse(capture["url"])
        if url and capture["status"] in ("200", _REVISIT):
            copy = f"{ARCHIVE}/web/{capture['time']}/{url}"
            mentions.append(Mention(url.host, str(url), copy))
    return mentions, key
