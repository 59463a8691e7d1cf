"""The HTTP answer in a WARC record, with what each archive's writer did to it undone."""

import io
import re
from functools import lru_cache

from fastwarc.stream_io import ChunkedReader
from fastwarc.warc import HeaderMap, WarcRecord

from audit_spider.core.captures import WARC_TRUNCATED
from audit_spider.core.model import Reason, Response
from audit_spider.core.spool import Body
from audit_spider.formats import walls
from audit_spider.formats.robots import SIZE_LIMIT

_END_OF_HEADERS = re.compile(rb"\r?\n\r?\n")
_FIRST_CHUNK = re.compile(rb"[0-9a-fA-F]{1,8}[ \t]*(?:;[^\r\n]*)?\r\n")
_SITEMAP_LINE = re.compile(rb"^sitemap:.*\n", re.IGNORECASE | re.MULTILINE)
_SMALL_BODY = 16_384
_STRAY_LINE_END = b"\r\n"  # before each body of Common Crawl's release of August 2018
_KEPT_HEADERS = walls.HEADER_NAMES | {"location"}


def body_of(data: bytes) -> Body:
    """Most files are small and served by many hosts, so those are hashed and packed once."""
    return _small_body(data) if len(data) <= _SMALL_BODY else Body.of(data)


_small_body = lru_cache(maxsize=2048)(Body.of)


def answer(record: WarcRecord, block: bytes, most_bytes: int, all_headers: bool) -> Response | None:
    """None if the block is no HTTP response. It may be only the start of the record's block."""
    head, *rest = _END_OF_HEADERS.split(block, maxsplit=1)
    parsed = HeaderMap()
    try:
        parsed.parse(io.BytesIO(head + b"\r\n\r\n"))
    except OSError:
        return None
    if not parsed.status_code:
        return None
    headers = [(name.lower(), value) for name, value in parsed.to_tuples()]
    data, cut = _payload(b"".join(rest), dict(headers))
    if stated := record.headers.get("WARC-Truncated"):
        cut = WARC_TRUNCATED.get(stated.lower(), Reason.BAD_RESPONSE)
    # Crawlers would have read on, so the part that we have cannot show that it declares nothing.
    if cut is Reason.TOO_LARGE and len(data) < SIZE_LIMIT and not _SITEMAP_LINE.search(data):
        cut = Reason.NOT_CAPTURED
    if len(data) > most_bytes or len(block) < record.content_length:
        cut = Reason.TOO_LARGE
    kept = tuple(pair for pair in headers if all_headers or pair[0] in _KEPT_HEADERS)
    peer = record.headers.get("WARC-IP-Address")
    return Response(parsed.status_code, kept, body_of(data[:most_bytes]), cut, peer)


def _payload(data: bytes, headers: dict[str, str]) -> tuple[bytes, Reason | None]:
    """The body, and a reason if the headers show that its end is missing."""
    # wget keeps the chunks' framing. Some writers remove it, and keep the header.
    if "chunked" in headers.get("transfer-encoding", "").lower():
        return _unchunked(data) if _FIRST_CHUNK.match(data) else (data, None)
    length = headers.get("content-length", "")
    # Some writers store a body decompressed, under the length that it had compressed.
    if not length.isdecimal() or len(length) > 12 or "content-encoding" in headers:
        return data, None
    if data.startswith(_STRAY_LINE_END) and len(data) == int(length) + len(_STRAY_LINE_END):
        return data.removeprefix(_STRAY_LINE_END), None
    was_compressed = any(name.endswith("-content-encoding") for name in headers)
    is_short = len(data) + len(_STRAY_LINE_END) < int(length) and not was_compressed
    return data, Reason.RESET if is_short else None


def _unchunked(data: bytes) -> tuple[bytes, Reason | None]:
    reader, parts = ChunkedReader(io.BytesIO(data)), []
    try:
        while part := reader.read(1024):
            parts.append(part)
    except OSError:
        return b"".join(parts), Reason.RESET
    return b"".join(parts), None
