"""The part of a robots.txt that Cloudflare writes at its edge, apart from the owner's part."""

import re
from typing import NamedTuple

from audit_spider.formats.robots import lines_of

_MARKER = re.compile(
    r"#\s*(BEGIN|END) Cloudflare (?:Managed content|Bot Preference Sync)", re.IGNORECASE
)
_POLICY = "# As a condition of accessing this website"


class Split(NamedTuple):
    """Both parts keep the served file's line numbers."""

    edge: str
    owner: str


def split(text: str) -> Split | None:
    """None when the edge wrote nothing."""
    if "cloudflare" not in text.lower() and _POLICY not in text:
        return None
    lines = lines_of(text)
    from_edge: set[int] = set()
    begin = None
    for index, line in enumerate(lines):
        if marker := _MARKER.match(line.strip()):
            if marker[1].upper() == "BEGIN":
                begin = index
            elif begin is not None:
                from_edge.update(range(begin, index + 1))
                begin = None
    if not from_edge:
        # Owners paste the policy above their own rules; the edge serves it with no rules at all.
        only_comments = not any(line.partition("#")[0].strip() for line in lines)
        return Split(text, "") if only_comments and text.lstrip().startswith(_POLICY) else None
    return Split(
        "\n".join(line if index in from_edge else "" for index, line in enumerate(lines)),
        "\n".join("" if index in from_edge else line for index, line in enumerate(lines)),
    )
