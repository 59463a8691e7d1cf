"""Reads records from amass's graph output and from BIND zone files.

dnspython's zone reader is for zones that a server would load. It refuses an export with no origin
or TTL, or with a provider's own record types, and it keeps no line numbers.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from audit_spider.core import urls
from audit_spider.targets.names import COLOUR_CODE
from audit_spider.targets.records import Record

_EDGE = re.compile(r"^ *(\S[^\n]{0,300}?) \((\w+)\)\s+-->\s+\w+\s+-->", re.MULTILINE)
_ZONE = re.compile(
    r"^\$(?:ORIGIN|TTL)\s|^[\w@*.-]*[ \t]+(?:\d\w*[ \t]+)?"
    r"(?:IN[ \t]+(?:\d\w*[ \t]+)?(?:A|AAAA|CNAME|NS|MX|SOA)[ \t]+\S*[.:]|SOA[ \t]+\S+\.\s)",
    re.MULTILINE | re.IGNORECASE,
)
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|;.*')
_TTL_OR_CLASS = re.compile(r"\d\w*|IN|CH|HS", re.IGNORECASE)
_HOST_TYPES = ("A", "AAAA", "CNAME")


def is_amass(head: str) -> bool:
    return bool(_EDGE.search(COLOUR_CODE.sub("", head)))


def amass_records(lines: Iterable[str]) -> Iterator[Record]:
    """Read each edge's left-hand name. The right one is often another's CDN or mail server."""
    for number, coloured in enumerate(lines, 1):
        line = COLOUR_CODE.sub("", coloured).strip()
        if edge := _EDGE.match(line):
            fault = None if edge[2] == "FQDN" else f"an amass {edge[2]}, not a host name"
            yield Record(number, edge[1], fault=fault)
        elif line and not line.startswith("#"):
            yield Record(number, line)


def is_zone(head: str) -> bool:
    return bool(_ZONE.search(head))


def zone_records(lines: Iterable[str], path: str) -> Iterator[Record]:
    """Read the owners of A, AAAA and CNAME records. An $INCLUDE is reported, never opened."""
    origin, owner, stated = _origin_from_file_name(path), "@", False
    for number, indented, words in _statements(lines):
        if words[0].startswith("$"):
            if words[0].upper() == "$ORIGIN" and len(words) > 1:
                origin = (stated and _absolute(words[1], origin)) or words[1].removesuffix(".")
                stated = True
            elif words[0].upper() != "$TTL":
                yield Record(number, " ".join(words), fault="this directive is not read")
            continue
        if not indented:
            written = words.pop(0)
            absolute = _absolute(written, origin)
            owner = written if absolute is None else f"{absolute}."
        kind = next((word.upper() for word in words if not _TTL_OR_CLASS.fullmatch(word)), None)
        name = _absolute(owner, origin)
        if kind == "SOA" and not stated and name:
            origin = name
        elif kind in _HOST_TYPES:
            fault = None if name else "a relative name, and the zone has no $ORIGIN"
            yield Record(number, name or owner, fault=fault)


def _statements(lines: Iterable[str]) -> Iterator[tuple[int, bool, list[str]]]:
    """Yield the first line of each statement, which holds its owner and type."""
    depth = 0
    for number, line in enumerate(lines, 1):
        code = _STRING_OR_COMMENT.sub("", line)
        if not depth and not code.startswith("#") and (words := code.replace("(", " ").split()):
            yield number, code[0].isspace(), words
        depth = max(0, depth + code.count("(") - code.count(")"))


def _absolute(name: str, origin: str | None) -> str | None:
    if name.endswith("."):
        return name[:-1]
    if origin is None:
        return None
    return origin if name == "@" else f"{name}.{origin}".removesuffix(".")


def _origin_from_file_name(path: str) -> str | None:
    """Guess a zone's origin from the file's name, since BIND keeps it outside the file."""
    name = re.sub(r"^db\.|(?:\.(?:zone|db|txt|hosts|gz|bz2|xz|zst|zip))+$", "", PurePath(path).name)
    host = urls.normal_host(name)
    return host if host and "." in host and urls.has_known_suffix(host) else None
