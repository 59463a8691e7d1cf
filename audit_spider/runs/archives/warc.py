"""The captures in a WARC file."""

import contextlib
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from fastwarc.warc import WarcRecord

from audit_spider.core import urls
from audit_spider.core.captures import NOTE_TYPE, WARC_TRUNCATED, Capture
from audit_spider.core.model import Reason, Response
from audit_spider.core.network import PRODUCT
from audit_spider.formats import body, replay
from audit_spider.runs.archives import answers
from audit_spider.runs.archives.records import WarcFile, digest_in
from audit_spider.site.artifacts import ROBOTS_READ_BYTES
from audit_spider.store.captures import Account

_ROOM_FOR_HEADERS = 1 << 20
_FIRST_WEB_ARCHIVES = datetime(1991, 1, 1, tzinfo=UTC).timestamp()
_A_DAY = 86_400


def captures(path: Path, name: str, date: float | None, account: Account) -> Iterator[Capture]:
    """`date` stands in for an impossible one where no earlier record of the file has a better."""
    file = WarcFile(path, _Reader(date, account).read, ROBOTS_READ_BYTES + _ROOM_FOR_HEADERS)
    yield from filter(None, file)
    if file.fault:
        account.damaged[name] = file.fault


class _Reader:
    def __init__(self, date: float | None, account: Account) -> None:
        self._last_date = date
        self._account = account
        self._is_ours = False  # `export` wrote the file, so its notes say which hosts were asked

    def read(self, record: WarcRecord, block: bytes) -> Capture | None:
        kind = record.headers.get("WARC-Type")
        if kind == "warcinfo":
            self._read_info(record, block)
        elif kind in ("response", "revisit", "resource"):
            return self._capture(record, kind, block)
        elif kind == "metadata" and record.headers.get("Content-Type") == NOTE_TYPE:
            return self._note(block)
        return None

    def _leave_out(self, what: str) -> None:
        self._account.left_out[what] += 1

    def _read_info(self, record: WarcRecord, block: bytes) -> None:
        self._last_date = _date_of(record) or self._last_date
        lines = (line.partition(": ") for line in body.to_text(block).splitlines())
        fields = {name: value for name, _, value in lines}
        self._is_ours = fields.get("software", "").startswith(f"{PRODUCT}/")
        if self._is_ours:
            self._account.remark = fields.get("description")

    def _note(self, block: bytes) -> Capture | None:
        text = body.to_text(block)
        with contextlib.suppress(ValueError):
            note = replay.read(text)
            if note.hops and _is_possible(note.started):
                return Capture(
                    note.target.origin, note.started, note.target.domain, None, note=text
                )
        self._leave_out("notes of an export that cannot be used")
        return None

    def _capture(self, record: WarcRecord, kind: str, block: bytes) -> Capture | None:
        url = _url_in(record, "WARC-Target-URI")
        if url is None:  # such as a crawler's DNS answers and log files
            return None
        is_robots = url.target == "/robots.txt"
        # Another URL counts only if a robots.txt redirects to it, and a page's start tells enough.
        may_be_rules = self._is_ours or "robots" in url.target.lower() or url.path.endswith(".txt")
        most_bytes = ROBOTS_READ_BYTES if may_be_rules else body.CHUNK
        response = self._response(record, kind, block, most_bytes)
        if response is None:
            self._leave_out("records that hold no HTTP answer")
            return None
        if (at := self._time(record)) is None:
            return None
        if not is_robots:
            self._leave_out("captures of other URLs, used only where a robots.txt redirects to one")
        host = url.host if is_robots and not self._is_ours else None
        first_url = _url_in(record, "WARC-Refers-To-Target-URI") or url
        revisit_of = str(first_url) if kind == "revisit" else None
        return Capture(
            str(url), at, host, response, digest_in(record, "WARC-Payload-Digest"), revisit_of
        )

    def _response(self, record: WarcRecord, kind: str, block: bytes, most: int) -> Response | None:
        if kind == "resource":  # a file by itself, with no HTTP headers
            headers = (("content-type", record.headers.get("Content-Type") or ""),)
            cut = WARC_TRUNCATED.get(record.headers.get("WARC-Truncated") or "")
            cut = Reason.TOO_LARGE if len(block) > most else cut
            return Response(200, headers, answers.body_of(block[:most]), cut)
        response = answers.answer(record, block, most, all_headers=self._is_ours)
        if response is None and kind == "revisit":
            return Response(0, (), answers.body_of(b""))
        return response

    def _time(self, record: WarcRecord) -> float | None:
        if at := _date_of(record):
            self._last_date = at
        elif self._last_date:
            self._leave_out("impossible dates, each replaced by the last sound date in its file")
        else:
            self._leave_out("captures with an impossible date, which --date would keep")
        return self._last_date


def _url_in(record: WarcRecord, header: str) -> urls.Url | None:
    text = record.headers.get(header)
    return urls.parse(text.strip("<>")) if text else None  # wget writes angle brackets


def _is_possible(at: float) -> bool:
    return _FIRST_WEB_ARCHIVES < at < time.time() + _A_DAY


def _date_of(record: WarcRecord) -> float | None:
    """None if it is impossible: a writer may have copied a server's wrong clock."""
    try:
        date = datetime.fromisoformat(record.headers.get("WARC-Date") or "")
    except ValueError:
        return None
    at = (date if date.tzinfo else date.replace(tzinfo=UTC)).timestamp()
    return at if _is_possible(at) else None
