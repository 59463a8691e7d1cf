"""Separates the part of a robots.txt that Cloudflare writes at its edge from the owner's."""

import itertools
import re
from typing import NamedTuple

from audit_spider.formats.robots import lines_of

_MARKER = re.compile(
    r"#\s*(BEGIN|END) Cloudflare (?:Managed content|Bot Preference Sync)", re.IGNORECASE
)
_POLICY = "# As a condition of accessing this website"


class Split(NamedTuple):
    """The edge's part and the owner's part. Both keep the served file's line numbers."""

    edge: str
    owner: str


def edge_lines(text: str) -> frozenset[int]:
    """The numbers, from 1, of the lines that the edge wrote."""
    if "cloudflare" not in text.lower() and _POLICY not in text:
        return frozenset()
    lines = lines_of(text)
    written: set[int] = set()
    begin = None
    for number, line in enumerate(lines, 1):
        if marker := _MARKER.match(line.strip()):
            if marker[1].upper() == "BEGIN":
                begin = number
            elif begin is not None:
                written.update(range(begin, number + 1))
                begin = None
    # Owners paste the policy above their own rules; the edge serves it with no rules at all.
    only_comments = not any(line.partition("#")[0].strip() for line in lines)
    if only_comments and text.lstrip().startswith(_POLICY):
        return frozenset(range(1, len(lines) + 1))
    return frozenset(written)


def added_lines(text: str) -> frozenset[int]:
    """The edge's lines, with the policy that it puts above them and the empty lines below."""
    if not (written := edge_lines(text)):
        return written
    lines = lines_of(text)
    above = lines[: min(written) - 1]
    is_policy = text.startswith(_POLICY) and not any(one.partition("#")[0].strip() for one in above)
    gap = itertools.takewhile(lambda n: not lines[n - 1], range(max(written) + 1, len(lines) + 1))
    return written.union(range(1, min(written)) if is_policy else (), gap)


def split(text: str) -> Split | None:
    """Split a file into the edge's part and the owner's. None when the edge wrote nothing."""
    written = edge_lines(text)
    if not written:
        return None
    lines = list(enumerate(lines_of(text), 1))
    return Split(
        edge="\n".join(line if number in written else "" for number, line in lines),
        owner="\n".join("" if number in written else line for number, line in lines),
    )
