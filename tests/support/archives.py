"""WARC files as their different writers make them, and imports of those."""

import base64
import gzip
import hashlib
from pathlib import Path

from support import requested
from support.programs import Results

from audit_spider.runs.archives.session import execute
from audit_spider.runs.request import ImportRequest
from audit_spider.store.runfile import RunFile

DATE = "2020-05-01T10:00:00Z"


def record(kind, url, block, date=DATE, **fields):
    """A field such as `Truncated="length"` becomes WARC-Truncated."""
    head = [f"WARC-Type: {kind}", f"WARC-Date: {date}", f"Content-Length: {len(block)}"]
    head += [f"WARC-Target-URI: {url}"] if url else []
    head += [f"WARC-{name.replace('_', '-')}: {value}" for name, value in fields.items()]
    return "\r\n".join(["WARC/1.0", *head, "", ""]).encode() + block + b"\r\n\r\n"


def http(body=b"", status=200, headers=None):
    body = body.encode() if isinstance(body, str) else body
    headers = {"Content-Type": "text/plain"} | (headers or {})
    lines = [f"HTTP/1.1 {status} X", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body


def capture(place, body="", status=200, headers=None, **fields):
    """`place` is a URL, or a host for its robots.txt."""
    url = place if "://" in place else f"https://{place}/robots.txt"
    return record("response", url, http(body, status, headers), **fields)


def redirect(place, to, **fields):
    return capture(place, "", 301, {"Location": to}, **fields)


def sha1(text):
    return "sha1:" + base64.b32encode(hashlib.sha1(text.encode()).digest()).decode()


def packed(*records):
    return b"".join(map(gzip.compress, records))


def warc(name, *records):
    Path(name).write_bytes(packed(*records))
    return name


def imported(*sources, output="run.sqlite", asked=None, **options):
    """The run's tables, with its `meta`, `damaged` files and the `left_out` counts that are not zero."""
    options = {"workers": 1, "quiet": True} | options
    asked = asked or requested("survey")
    execute(
        ImportRequest(
            asked.scope,
            asked.network,
            archives=tuple(map(str, sources)),
            output=str(output),
            **options,
        )
    )
    results = Results(output)
    with RunFile.open(output) as run:
        results.meta = run.all_meta()
    (read,) = results.meta["imports"].values()
    results.damaged = read["damaged"]
    results.left_out = {what: count for what, count in results.meta["left_out"].items() if count}
    assert [row for row in results.findings if row["check"] == "internal.error"] == []
    return results


def states(results):
    return {row["domain"]: (row["robots"], row["robots_reason"]) for row in results.domains}


def declared(results):
    return {(row["domain"], row["url"]) for row in results.declarations}
