"""audit-spider.toml: the options of `run` as defaults, and findings to ignore."""

import difflib
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from audit_spider.core.config import Ignore
from audit_spider.core.errors import InputError

DEFAULT_NAME = "audit-spider.toml"
_IGNORES = "audit_spider.ignores"
_MAY_BE_PLURAL = ("agent", "sitemap", "page", "header", "source")
_PATHS = {
    "list",
    "output",
    "siblings",
    "baseline",
    "contract",
    "ca-bundle",
    "site-dir",
    "sarif",
    "junit",
    "annotations",
}


_settable: list[click.Parameter] = []


def accept_options_of(command: click.Command) -> None:
    """One file serves every command, so each of them accepts all that this one takes."""
    _settable.extend(command.params)


def ignores(ctx: click.Context) -> tuple[Ignore, ...] | None:
    """None when no settings file was read."""
    return ctx.meta.get(_IGNORES)


def apply(ctx: click.Context, _: click.Parameter, name: str | None) -> None:
    if ctx.resilient_parsing or (name is None and not Path(DEFAULT_NAME).is_file()):
        return
    from audit_spider.targets.files import read_text

    path = Path(name or DEFAULT_NAME)
    try:
        values = tomllib.loads(read_text(str(path), "settings file"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    ctx.meta[_IGNORES] = _ignores(path, values.pop("ignore", []))
    options = {opt.removeprefix("--"): param for param in _settable for opt in param.opts}
    options |= {f"{name}s": options[name] for name in _MAY_BE_PLURAL}
    defaults = {}
    for written, value in values.items():
        key = written.replace("_", "-")
        if key not in options or key.startswith("-") or key == "config":
            raise InputError(f"{path}: unknown setting {written!r}{_suggestion(key, options)}")
        if key in _PATHS and isinstance(value, str):
            value = str(path.parent / value)
        defaults[str(options[key].name)] = _checked(path, written, value, options[key], ctx)
    ctx.default_map = defaults


def _suggestion(word: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(choices), 1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _checked(path: Path, key: str, value: Any, param: click.Parameter, ctx: click.Context) -> Any:
    many = param.multiple or param.nargs == -1
    items = value if many and isinstance(value, list) else [value]
    try:
        if not all(isinstance(item, str | int | float) for item in items):
            raise click.BadParameter(
                "it takes a plain value or a list of them" if many else "it takes a plain value"
            )
        converted = [param.type.convert(str(item), param, ctx) for item in items]
    except click.BadParameter as error:
        raise InputError(f"{path}: {key}: {error.message}") from None
    return converted if many else converted[0]


def _ignores(path: Path, tables: Any) -> tuple[Ignore, ...]:
    from audit_spider.checks.ignores import read_ignore

    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: write each ignore as an [[ignore]] table")
    return tuple(read_ignore(f"{path}: ignore {n}", table) for n, table in enumerate(tables, 1))
