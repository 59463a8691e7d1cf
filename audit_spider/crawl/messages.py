"""Between Scrapy's requests and responses and our own."""

import dataclasses
import ipaddress

import scrapy
from scrapy.exceptions import NotSupported
from scrapy.http import Headers
from scrapy.responsetypes import responsetypes

from audit_spider.collect.source import HttpRequest
from audit_spider.core import secrets, urls
from audit_spider.core.model import Response
from audit_spider.core.spool import Body
from audit_spider.formats import body

SPOOLED = "spooled"
"""The flag of a response whose body is too large to be copied into it."""

_ABOUT_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding")


def url_of(request: scrapy.Request) -> urls.Url:
    if request.method != "GET":
        raise NotSupported(f"audit-spider sends only GET requests, not {request.method}")
    if url := urls.parse(request.url):
        return url
    raise NotSupported(f"{request.url!r} is not an http(s) URL")


def as_changed(wanted: HttpRequest, request: scrapy.Request) -> HttpRequest:
    """What to send, after the middlewares have had their say."""
    url = url_of(request)
    if url.origin != wanted.url.origin:
        wanted = wanted._replace(credentials=(), origin=None)
    return wanted._replace(url=url, headers=tuple(f"{n}: {v}" for n, v in _pairs(request.headers)))


def for_scrapy(
    response: Response, request: scrapy.Request, limit: int, most_in_memory: int
) -> scrapy.http.Response:
    """Make Scrapy's response from ours, with its body decompressed as Scrapy's would be."""
    request.meta["body_chunks"] = body.Content(response, limit)
    start = body.Content(response, most_in_memory)
    data = start.read()
    headers = Headers()
    for name, value in response.headers:
        if name != "content-encoding":
            headers.appendlist(name, value)
    flags = ["partial"] if response.truncated else []
    if start.over_limit and most_in_memory < limit:
        data = b""
        flags.append(SPOOLED)
    kind = responsetypes.from_args(headers=headers, url=request.url, body=data)
    return kind(
        request.url,
        status=response.status,
        headers=headers,
        body=data,
        flags=flags,
        ip_address=ipaddress.ip_address(response.peer) if response.peer else None,
    )


def from_scrapy(given: scrapy.http.Response, received: Response | None) -> Response:
    """The evidence for a response that a middleware made, or made out of the `received` one."""
    pairs = [(name.lower(), value) for name, value in _pairs(given.headers)]
    headers = [secrets.stored_header(n, v) for n, v in pairs if n not in _ABOUT_THE_WIRE]
    if received is None:
        return Response(given.status, tuple(headers), Body.of(given.body))
    content = Body.of(given.body)
    if SPOOLED in given.flags and not given.body:
        content = received.body
        headers += [pair for pair in received.headers if pair[0] in _ABOUT_THE_WIRE]
    return dataclasses.replace(received, status=given.status, headers=tuple(headers), body=content)


def _pairs(headers: Headers) -> list[tuple[str, str]]:
    return [
        (name.decode("latin-1"), value.decode(errors="replace"))
        for name, values in headers.items()
        for value in values
    ]
