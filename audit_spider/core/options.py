"""How an option is declared, and how a value for it is checked.

An option is a field of a dataclass. The command line, the settings file, the spider and the Python
interface all derive from that field, so they take the same options and refuse the same values.
"""

import dataclasses
import difflib
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import click

from audit_spider.core.errors import InputError

T = TypeVar("T")
Values = dict[str, Any]
"""Checked values, by the name of their field. An option that was not given is left out."""


class Seconds(click.FloatRange):
    name = "seconds"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        seconds = super().convert(value, param, ctx)
        if not math.isfinite(seconds) or seconds > 1e6:
            self.fail(f"{value} is not a usable number of seconds.", param, ctx)
        return seconds


class Lines(click.types.StringParamType):
    """Text whose values are set apart by line ends, since each may hold spaces and commas."""

    envvar_list_splitter = "\n"


class Encoding(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            "a".encode(value)
        except (LookupError, ValueError):
            self.fail(f"{value!r} is not the name of an encoding, such as cp1251.", param, ctx)
        return value


INPUT, OUTPUT = click.Path(readable=False), click.Path(readable=False)
"""The kinds of a path that a command reads, and of one that it writes."""
COUNT, POSITIVE = click.IntRange(0), click.IntRange(1)


class Option(NamedTuple):
    flags: tuple[str, ...]  # none for the positional targets
    metavar: str | None  # None for a switch
    help: str
    kind: click.ParamType[Any]
    default: Any
    section: str
    commands: tuple[str, ...]
    envvar: str | None
    name: str = ""  # of its field

    @property
    def key(self) -> str:
        """Its name in a settings file, as a spider argument and as a Python keyword."""
        return self.flags[-1].removeprefix("--").replace("-", "_") if self.flags else self.name

    @property
    def repeats(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def is_path(self) -> bool:
        return isinstance(self.kind, click.Path)

    def convert(self, value: Any) -> Any:
        """Check a value as the command line would. It raises click.BadParameter."""
        items = value if self.repeats and isinstance(value, list | tuple) else [value]
        if any(isinstance(item, list | tuple | set | Mapping) for item in items):
            many = " or a list of them" if self.repeats else ""
            raise click.BadParameter(f"it takes a plain value{many}")
        converted = tuple(self.kind.convert(str(item), None, None) for item in items)
        return converted if self.repeats else converted[0]


class Section(NamedTuple):
    """A heading of the help, with the commands that offer its options unless one names others."""

    title: str
    commands: str = "run periodic"

    def option(
        self,
        usage: str,
        text: str,
        kind: click.ParamType[Any] = click.STRING,
        default: Any = None,
        *,
        commands: str | None = None,
        envvar: str | None = None,
    ) -> Any:
        """Declare a field as an option. `usage` is as in "-o --output RUN".

        With no value in `usage` it is a switch, and with the default `()` it can be repeated.
        """
        flags = tuple(word for word in usage.split() if word.startswith("-"))
        metavar = " ".join(usage.split()[len(flags) :]) or None
        if metavar is None:
            kind, default = click.BOOL, False
        offered = tuple((commands or self.commands).split())
        option = Option(flags, metavar, text, kind, default, self.title, offered, envvar)
        # What may come from the environment is a secret.
        return dataclasses.field(default=default, repr=not envvar, metadata={"option": option})


FETCHING = "run periodic find robots edge published import"

GENERAL = Section("Options")
LISTS = Section("Lists")
SUBJECT = Section("What to look at")
HOSTS = Section("Other hosts", "run periodic find")
OWN_SITE = Section("Your own site", FETCHING)
GATE = Section("The gate")
LARGE_RUNS = Section("Large runs")
BUDGETS = Section("Budgets for each domain", "run periodic find published")
NETWORK = Section("The network", FETCHING)
SECTIONS = GENERAL, LISTS, SUBJECT, HOSTS, OWN_SITE, GATE, LARGE_RUNS, BUDGETS, NETWORK


def declared(*classes: type) -> list[Option]:
    fields = dict.fromkeys(field for one in classes for field in dataclasses.fields(one))
    return [
        field.metadata["option"]._replace(name=field.name) for field in fields if field.metadata
    ]


def named(options: Iterable[Option], word: str, noun: str) -> Option:
    """The option that a user means. `noun` says in an error what kind of word it is."""
    offered = list(options)
    by_name = {one.name: one for one in offered} | {one.key: one for one in offered}
    if option := by_name.get(word.replace("-", "_")):
        return option
    close = difflib.get_close_matches(word, by_name, 1)
    hint = f"did you mean {close[0]!r}?" if close else "see `audit-spider --help`"
    raise InputError(f"unknown {noun} {word!r}; {hint}")


def checked(options: list[Option], given: Mapping[str, Any], noun: str) -> Values:
    """Check values that are given by name, as in a settings file or a call."""
    values = {}
    for word, value in given.items():
        option = named(options, word, noun)
        try:
            if value is not None:
                values[option.name] = option.convert(value)
        except click.BadParameter as error:
            raise InputError(f"{word}: {error.message}") from None
    return values


def filled(record: type[T], values: Mapping[str, Any]) -> T:
    """Make a dataclass from those of the values that it has fields for."""
    names = {field.name for field in dataclasses.fields(record)}  # type: ignore[arg-type]
    kept = {name: value for name, value in values.items() if name in names}
    return record(**{name: tuple(v) if isinstance(v, list) else v for name, v in kept.items()})
