"""The record that every list format is read into, and the parsing of its rank."""

import re
from collections.abc import Callable
from typing import NamedTuple

from audit_spider.core.model import Target

SiteFinder = Callable[[str], Target | None]

_EXPONENT = re.compile(r"\d(?:[.,]\d+)?[eE]\+?0?\d")
_GROUPED = r"\d{1,3}(?:[,.'’_٬\s]\d{3}){1,4}|\d\d?(?:,\d\d){1,5},\d{3}"  # India writes 1,23,456
_RANK = re.compile(rf"#?(\d{{1,15}}|{_GROUPED})(?:[.,]0{{0,2}}|st|nd|rd|th)?")


class Record(NamedTuple):
    """A name as a file has it, not yet checked."""

    line: int
    text: str
    rank: int | None = None
    attributes: dict[str, str] | None = None
    owner: str | None = None  # the target that the file assigns this host to
    fault: str | None = None  # set when the format already shows that this is no name
    traffic: int | None = None  # of a page


def parse_rank(text: str) -> int | None:
    """Parse a rank. It is a whole number, so 1,000 and 1.000 both mean a thousand."""
    if text.isdecimal() and len(text) <= 15:
        return int(text)
    if _EXPONENT.fullmatch(text):
        return round(float(text.replace(",", ".")))
    match = _RANK.fullmatch(text)
    return int(re.sub(r"\D", "", match[1])) if match else None
