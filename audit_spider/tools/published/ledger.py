"""A bot's ledger: which slugs it means to announce for which site."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from audit_spider.core.errors import InputError
from audit_spider.targets.delimited import Row, delimited_rows
from audit_spider.targets.files import WHOLE_FILE_BYTES, decoded, describe, unpacked, workbook_rows
from audit_spider.targets.names import INVISIBLE, target_or_reason
from audit_spider.targets.passwords import without_logins

_SITE_NAMES = ("site", "domain", "host", "hostname", "website", "origin", "siteurl", "sitename")
_SLUG_NAMES = ("slug", "slugs", "articleslug", "postslug", "articles", "posts")
_FENCE_OR_COMMENT = re.compile(r"^[ \t]*(?:```|//|#).*", re.MULTILINE)
_Line = tuple[str, str, list[str]]  # where it is written, the site, its slugs


class _Fault(Exception):
    pass


class _Object(list[tuple[str, Any]]):
    """A JSON object as pairs: a site that is named twice keeps both of its lists."""


def read_ledger(path: str, encoding: str | None = None) -> dict[str, list[str]]:
    """Each site as it is written, with its slugs in order. A quiet day may name no site."""
    ledger: dict[str, list[str]] = {}
    try:
        for where, site, slugs in _lines(path, encoding):
            if isinstance(reason := target_or_reason(site), str):
                raise _Fault(f"{where}: {without_logins(site)!r}: {reason}")
            ledger.setdefault(site, []).extend(filter(None, map(_clean, slugs)))
    except _Fault as fault:
        raise InputError(f"cannot use {describe(path, 'ledger')}: {fault}") from None
    return ledger


def _clean(text: str) -> str:
    return text.translate(INVISIBLE).strip()


def _name(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()


def _lines(path: str, encoding: str | None) -> Iterator[_Line]:
    with unpacked(path, "ledger", WHOLE_FILE_BYTES) as content:  # once only: it may be a pipe
        rows = list(workbook_rows(content.stream)) if content.is_workbook else []
        text = "" if content.is_workbook else decoded(content, encoding).read()
    if (bare := _clean(_FENCE_OR_COMMENT.sub("", text))).startswith(("{", "[")):
        for number, value in _json_values(bare):
            yield from _from_json(value, f"line {number}")
    elif rows := rows or list(delimited_rows(enumerate(io.StringIO(text), 1))):
        yield from _from_rows(rows)
    else:
        raise _Fault("it is empty")


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value with its line: one, or several as in JSON Lines. Numbers stay as written."""
    decoder = json.JSONDecoder(object_pairs_hook=_Object, parse_int=str, parse_float=str)
    space, at, line = re.compile(r"\s*"), 0, 1
    while at < len(text):
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise _Fault(f"it is not valid JSON: {error}") from None
        yield line, value
        following = space.match(text, end)
        end = following.end() if following else end
        at, line = end, line + text.count("\n", at, end)


def _from_json(value: Any, where: str, depth: int = 0) -> Iterator[_Line]:
    if not isinstance(value, list) or depth > 4:
        raise _Fault(f'{where} is not like {{"site": "example.com", "slugs": ["a-slug"]}}')
    if not isinstance(value, _Object):
        for number, item in enumerate(value, 1):
            yield from _from_json(item, f"entry {number}", depth + 1)
        return
    fields = {_name(key): item for key, item in value}
    site = next((fields[name] for name in _SITE_NAMES if name in fields), None)
    if isinstance(site, str):
        yield where, _clean(site), _slugs(value, where)
    elif any(name in fields for name in ("slug", "slugs")):
        raise _Fault(f"{where} has slugs but no site")
    elif any("." in key or ":" in key for key, _ in value):
        yield from ((f"key {key!r}", _clean(key), _slugs(item, key)) for key, item in value)
    else:  # a wrapper such as {"date": ..., "sites": [...]}
        inner = [(key, item) for key, item in value if isinstance(item, list)]
        if value and not inner:
            raise _Fault(f"{where} names no site")
        for key, item in inner:
            yield from _from_json(item, f"key {key!r}", depth + 1)


def _slugs(value: Any, where: str, depth: int = 0) -> list[str]:
    if value is None or isinstance(value, str):
        return [value or ""]
    if isinstance(value, list) and depth <= 4:
        if not isinstance(value, _Object):
            return [slug for item in value for slug in _slugs(item, where, depth + 1)]
        fields = {_name(key): item for key, item in value}
        for name in _SLUG_NAMES:
            if name in fields:
                return _slugs(fields[name], where, depth + 1)
    raise _Fault(f'{where} needs a "slug" as text, or "slugs" as a list')


def _column(cells: list[str], names: tuple[str, ...]) -> int | None:
    headings = [_name(cell) for cell in cells]
    return next((headings.index(name) for name in names if name in headings), None)


def _from_rows(rows: list[Row]) -> Iterator[_Line]:
    for position, (_, heading) in enumerate(rows):  # a title may stand above the header
        site_at, slug_at = _column(heading, _SITE_NAMES), _column(heading, _SLUG_NAMES)
        if site_at is not None and slug_at is not None:
            rows = [row for row in rows[position + 1 :] if row[1] != heading]
            break
    else:
        site_at, slug_at, heading = 0, 1, ["site", "slug"]
        two_columns = any(c[1:] for _, c in rows) and not any(any(c[2:]) for _, c in rows)
        if not two_columns or _column(rows[0][1], _SITE_NAMES) is not None:
            raise _Fault("it needs a header with the columns site and slug, or just those two")
    several = _name(heading[slug_at]).endswith("s")
    for number, cells in rows:
        site, slug = (_clean(cells[at]) if at < len(cells) else "" for at in (site_at, slug_at))
        if any(cells[len(heading) :]):
            raise _Fault(f"line {number} has more cells than the header; quote the cell")
        if site or slug:
            yield f"line {number}", site, re.split(r"[\s,;|]+", slug) if several else [slug]
