"""A registry file as plain data that fits the schema."""

import datetime
import difflib
import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from audit_spider.core.errors import InputError
from audit_spider.targets.files import read_text

_KINDS = {"string": "text", "object": "a table", "array": "a list", "boolean": "true or false"}


def schema_text() -> str:
    return resources.files(__package__).joinpath("schema.json").read_text(encoding="utf-8")


def read(registry: str | Path | Mapping[str, Any]) -> Any:
    try:
        return _plain(registry if isinstance(registry, Mapping) else _parse(str(registry)))
    except RecursionError:
        raise InputError("the registry is nested too deeply") from None


def _parse(path: str) -> Any:
    text = read_text(path, "registry")
    is_json = text.lstrip().startswith("{") or path.lower().endswith(".json")
    try:
        return json.loads(text, object_pairs_hook=_no_repeats) if is_json else tomllib.loads(text)
    except ValueError as error:
        problem = f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}"
        # TOML refuses a day such as 02-30 itself, so the line has to stand for the entry.
        if at := re.search(r"at line (\d+)", str(error)):
            problem += "\n  " + text.split("\n")[int(at[1]) - 1].strip()[:200]
        raise InputError(problem) from None


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            entry = f" in the entry {table['path']!r}" if "path" in table else ""
            raise ValueError(f"the key {key!r} is given twice{entry}")
        table[key] = value
    return table


def _plain(value: Any) -> Any:
    """TOML's dates become text, and JSON's null means that a key is left out."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value


def entry_name(kind: str, index: int, entry: Any) -> str:
    path = entry.get("path") if isinstance(entry, dict) else None
    return f"{kind} {index + 1}" + (f" ({path[:120]})" if isinstance(path, str) else "")


def _locate(data: Any, keys: Sequence[Any]) -> str:
    if len(keys) > 1 and keys[0] in ("pages", "feeds"):
        keys = [entry_name(keys[0][:-1], keys[1], data[keys[0]][keys[1]]), *keys[2:]]
    return ": ".join(key for key in keys if isinstance(key, str)) or "the registry"


def shape_faults(data: Any) -> Iterator[str]:
    from jsonschema import Draft202012Validator  # slow to load, and a crawl never needs it

    for error in Draft202012Validator(json.loads(schema_text())).iter_errors(data):
        where = _locate(data, list(error.absolute_path))
        if error.validator == "additionalProperties":
            known = list(error.schema["properties"])
            for key in (key for key in error.instance if key not in known):
                close = difflib.get_close_matches(key.lower(), known, 1)
                hint = f"did you mean {close[0]!r}?" if close else f"it takes {', '.join(known)}"
                yield f"{where}: unknown key {key!r}; {hint}"
        elif error.validator == "type":
            yield f"{where} must be {_KINDS[error.validator_value]}, not {error.instance!r:.60}"
        else:
            yield f"{where}: {error.message:.200}"
