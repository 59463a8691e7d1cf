"""Defaults for a command's options, from audit-spider.toml and from the environment."""

import os
import tomllib
from pathlib import Path

from audit_spider.checks.ignores import read_ignores
from audit_spider.core import options
from audit_spider.core.errors import InputError
from audit_spider.core.options import Values
from audit_spider.runs.request import options_of
from audit_spider.targets import parse_target
from audit_spider.targets.files import read_text

DEFAULT_NAME = "audit-spider.toml"

# One file serves every command, so each of them accepts all that these two take.
_SETTINGS = [option for option in options_of("run", "periodic") if option.name != "config"]
_LOGIN = {"auth", "headers"}


def with_defaults(command: str, given: Values, look_around: bool = True) -> Values:
    """Add what the environment says, and then the settings file, for options that are not given.

    Without `look_around`, the only source is a settings file that `given` names.
    """
    usual = DEFAULT_NAME if look_around and Path(DEFAULT_NAME).is_file() else None
    settings = _read(path) if (path := given.get("config", usual)) else {}
    exported = _from_environment(command) if look_around else {}
    values = _offered(command, settings) | exported | given
    inherited = (_LOGIN & values.keys()) - given.keys()
    if variables := [o.envvar for o in _SETTINGS if o.name in inherited & exported.keys()]:
        values["login_source"] = variables[0]
    elif inherited and len(own := settings.get("targets", ())) == 1 and not _LOGIN & given.keys():
        values.setdefault("auth_for", (parse_target(own[0]).domain,))
    elif inherited and "config" not in given:
        values["login_source"] = path
    return values


def _from_environment(command: str) -> Values:
    texts = {option: os.environ.get(option.envvar or "") for option in options_of(command)}
    return {
        option.name: option.convert(
            option.kind.split_envvar_value(text) if option.repeats else text
        )
        for option, text in texts.items()
        if text
    }


def _offered(command: str, settings: Values) -> Values:
    idle = {option.name for option in _SETTINGS if command not in option.commands}
    return {name: value for name, value in settings.items() if name not in idle}


def _read(path: str) -> Values:
    """The settings of a file, with its `ignores`. Its paths are relative to it."""
    try:
        written = tomllib.loads(read_text(path, "settings file"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    try:
        if not isinstance(tables := written.pop("ignore", []), list):
            raise InputError("write each ignore as an [[ignore]] table")
        values = options.checked(_SETTINGS, written, "setting")
        values["ignores"] = read_ignores(tables)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    for name in (option.name for option in _SETTINGS if option.is_path):
        if values.get(name, "-") != "-":
            values[name] = str(Path(path).parent / values[name])
    return values | {"config": path}
