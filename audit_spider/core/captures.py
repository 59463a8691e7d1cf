"""What an archive holds: captures, and the notes that our own exports add to them."""

from typing import NamedTuple

from audit_spider.core.model import Reason, Response

NOTE_TYPE = "application/vnd.audit-spider+json"
"""The media type of the WARC record that says how one domain's robots.txt was asked for."""

WARC_TRUNCATED = {
    "length": Reason.TOO_LARGE,
    "time": Reason.TIMEOUT,
    "disconnect": Reason.RESET,
    "unspecified": Reason.BAD_RESPONSE,
}
"""The values of WARC-Truncated, as our own reasons."""


class Capture(NamedTuple):
    """One archived answer to one URL."""

    url: str
    at: float
    host: str | None  # set if this capture makes its host part of the survey
    response: Response | None  # None for a note; a revisit's has no body, and maybe status 0
    payload_digest: str | None = None  # the archive's own, by which a revisit finds its body
    revisit_of: str | None = None  # the URL under which that body was first stored
    note: str | None = None  # JSON, as formats.replay writes it
