"""Checking the keywords of the Python functions, as click checks a command's options."""

import dataclasses
import difflib
import math
import os
from collections.abc import Mapping
from typing import Any

from audit_spider.api.run import as_path
from audit_spider.checks.ignores import read_ignore
from audit_spider.core.config import USUAL_TIMEOUT, Config, Ignore
from audit_spider.core.errors import InputError

_WORKED_OUT = ("profile", "ignores", "contract", "subtrees", "given_to")
_DEFAULTS = {f.name: f.default for f in dataclasses.fields(Config) if f.name not in _WORKED_OUT}
_DEFAULTS["timeout"] = USUAL_TIMEOUT
_AS_THE_FLAG = {name: f"{name}s" for name in ("agent", "sitemap", "page", "header", "source")}
_MAY_BE_ZERO = (
    "delay",
    "max_wait",
    "max_pages",
    "max_sitemaps",
    "max_siblings",
    "concurrency",
    "seed",
)


def settings_from(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of Config that these keywords set."""
    named = {_AS_THE_FLAG.get(name, name): value for name, value in keywords.items()}
    return {name: _setting(name, value) for name, value in named.items() if value is not None}


def ignores_from(tables: object) -> tuple[Ignore, ...]:
    listed = [tables] if isinstance(tables, Mapping) else tables
    if not isinstance(listed, list | tuple) or not all(isinstance(t, Mapping) for t in listed):
        raise InputError("ignores takes a list of dicts, each with check, reason and perhaps url")
    return tuple(read_ignore(f"ignore {number}", table) for number, table in enumerate(listed, 1))


def check_number(name: str, value: object, whole: bool) -> None:
    kinds = int if whole else int | float
    usable = isinstance(value, kinds) and not isinstance(value, bool)
    number = float(str(value)) if usable else math.nan
    if not 0 <= number < math.inf or (number == 0 and name not in _MAY_BE_ZERO):
        least = "0 or more" if name in _MAY_BE_ZERO else "above 0"
        kind = "whole number" if whole else "number"
        raise InputError(f"{name} takes a {kind}, {least}, not {value!r}")


def _setting(name: str, value: Any) -> Any:
    if name not in _DEFAULTS:
        close = difflib.get_close_matches(name, _DEFAULTS, 1)
        hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(_DEFAULTS)}"
        raise InputError(f"there is no setting {name!r}; {hint}")
    default = _DEFAULTS[name]
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise InputError(f"{name} takes True or False, not {value!r}")
        return value
    if isinstance(default, int | float):
        check_number(name, value, whole=isinstance(default, int))
        return value
    if name == "headers" and isinstance(value, Mapping):
        return tuple(f"{header}: {text}" for header, text in value.items())
    if name == "auth" and isinstance(value, list | tuple):
        return ":".join(value)
    if isinstance(default, tuple):
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))
    return str(as_path(value) if isinstance(value, os.PathLike) else value)
