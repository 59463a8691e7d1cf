"""The findings that a user has chosen to live with."""

import difflib
from collections.abc import Mapping
from typing import Any

from audit_spider.checks.registry import CHECKS
from audit_spider.core import secrets
from audit_spider.core.errors import InputError
from audit_spider.core.scope import Ignore

_KEYS = ("check", "url", "reason")


def read_ignores(tables: object) -> tuple[Ignore, ...]:
    if not isinstance(tables, list | tuple) or not all(isinstance(t, Mapping) for t in tables):
        raise InputError("each ignore is a table, or a dict, with check, reason and perhaps url")
    return tuple(_ignore(f"ignore {number}", table) for number, table in enumerate(tables, 1))


def _ignore(where: str, table: Mapping[str, Any]) -> Ignore:
    if unknown := sorted(table.keys() - set(_KEYS)):
        raise InputError(f"{where}: unknown key {unknown[0]!r}; it takes check, url and reason")
    values = {"url": "*", **table}
    for key in _KEYS:
        if not isinstance(values.get(key), str) or not values[key].strip():
            raise InputError(f"{where} needs a {key}, as text")
    check, url, reason = (values[key].strip() for key in _KEYS)
    ignore = Ignore(check, secrets.redacted(url), reason)
    if not any(map(ignore.names, CHECKS)):
        close = difflib.get_close_matches(ignore.check, CHECKS, 1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise InputError(f"{where}: no check is named {ignore.check!r}{hint}")
    return ignore
