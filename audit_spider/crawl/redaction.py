"""Keeps the secrets that we were given out of the evidence, even when a server echoes them."""

import dataclasses
import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import quote, quote_plus

from audit_spider.collect.source import HttpRequest
from audit_spider.core import secrets, urls
from audit_spider.core.model import Failure, Reason, Response
from audit_spider.core.secrets import Secret
from audit_spider.core.spool import Body, Spool
from audit_spider.crawl.network import Fetcher
from audit_spider.formats import body

_SHORTEST = 6  # a shorter text turns up in any page by chance
_PLACEHOLDER = re.compile(rf"{secrets.REDACTED}-(?:[0-9a-f]{{6}}|\d+)")
_ABOUT_THE_BYTES = ("content-encoding", "content-length")


class Redacting:
    """A Fetcher whose answers have placeholders for secrets.

    A URL with a placeholder is asked with the secret again, but only on a site that has it already.
    """

    def __init__(self, inner: Fetcher, given: Sequence[Secret], target: str, spool: Spool) -> None:
        names = target, urls.www_twin(target)
        self._inner = inner
        self._spool = spool
        self._secrets = {secret.placeholder: secret for secret in given}
        self._known_to: defaultdict[str, set[str]] = defaultdict(set)  # by registrable domain
        self._spellings: dict[bytes, tuple[str, str]] = {}  # to a prefix and a placeholder
        for secret in reversed(given):
            if secret.host is not None:
                self._known_to[urls.registrable(secret.host or target)].add(secret.placeholder)
            prefix = secret.prefix if len(secret.text) < _SHORTEST else ""
            names_the_site = any(secret.text in f"https://{name}/" for name in names)
            if (prefix or len(secret.text) >= _SHORTEST) and not names_the_site:
                spellings = _spellings(prefix + secret.text)
                self._spellings |= dict.fromkeys(spellings, (prefix, secret.placeholder))
        longest_first = sorted(self._spellings, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(_pattern, longest_first)) or b"(?!)")

    async def lookup(self, host: str) -> Failure | None:
        return await self._inner.lookup(host)

    async def fetch(self, request: HttpRequest) -> Response | Failure:
        known = self._known_to[urls.registrable(request.url.host)]

        def restore(match: re.Match[str]) -> str:
            if match[0] not in known:
                return match[0]
            secret = self._secrets[match[0]]
            return quote(secret.text, safe="%+/=" if secret.prefix else "")

        def redact(match: re.Match[bytes]) -> bytes:
            prefix, placeholder = self._spellings[match[0]]
            known.add(placeholder)
            return (prefix + placeholder).encode()

        def in_text(text: str) -> str:
            return self._pattern.sub(redact, text.encode(errors="replace")).decode()

        url = request.url._replace(target=_PLACEHOLDER.sub(restore, request.url.target))
        answer = await self._inner.fetch(request._replace(url=url))
        if isinstance(answer, Failure):
            return Failure(answer.reason, in_text(answer.detail))
        headers = tuple((name, in_text(value)) for name, value in answer.headers)
        content = body.Content(answer, request.max_bytes)
        if not self._is_echoed_in(content):
            return dataclasses.replace(answer, headers=headers)
        data = self._pattern.sub(redact, content.read())
        cut = Reason.TOO_LARGE if content.over_limit else Reason.BAD_RESPONSE
        return dataclasses.replace(
            answer,
            headers=tuple(pair for pair in headers if pair[0] not in _ABOUT_THE_BYTES),
            body=Body.of(data, request.spool(self._spool)),
            truncated=None if content.whole else answer.truncated or cut,
        )

    def _is_echoed_in(self, chunks: Iterable[bytes]) -> bool:
        """Search a body piece by piece, so that a large one with no secret never fills memory."""
        overlap, window = max(map(len, self._spellings), default=1), b""
        for chunk in chunks:
            window = window[-overlap:] + chunk
            if any(one in window for one in self._spellings) and self._pattern.search(window):
                return True
        return False


def _spellings(text: str) -> set[bytes]:
    """A text as it may stand in a header, a URL, a page or JSON."""
    in_json = json.dumps(text)[1:-1]
    in_urls = quote(text), quote(text, safe=""), quote_plus(text)
    in_pages = html.escape(text), html.escape(text, quote=False)
    all_of_them = text, *in_urls, *in_pages, in_json, in_json.replace("/", r"\/")
    return {one.encode(errors="replace") for one in all_of_them}


def _pattern(spelling: bytes) -> bytes:
    """Match a secret. A mere word or number is none inside another word, a path or a host name."""
    text = re.escape(spelling)
    if spelling.isalpha() or spelling.isdigit():
        return rb"%s(?<![\w./-]%s)(?![\w/-]|\.\w)" % (text, text)
    return text
