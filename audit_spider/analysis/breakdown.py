"""The funnel by rank band, by suffix, and by the columns of the input list."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from audit_spider.analysis.rates import Funnel
from audit_spider.core import urls
from audit_spider.core.errors import InputError
from audit_spider.store.selection import Audited

_BLANK = "(blank)"
_GROUPS = 15
_GROUPS_ASKED_FOR = 300
_COLUMNS = 6
_BUILT_IN = ("rank", "suffix", "registrable")


class SiteGroup(NamedTuple):
    name: str
    funnel: Funnel
    sites: list[Audited]


class Breakdown(NamedTuple):
    by: str
    groups: list[SiteGroup]
    is_of_bands: bool


def _band(rank: int | None) -> str:
    """The band of a rank: up to 10, up to 100, up to 1,000 and so on."""
    if rank is None:
        return "unranked"
    top = 10 ** len(str(max(rank - 1, 1)))
    bottom = top // 10 + 1 if top > 10 else 1
    return f"{bottom:,}–{top:,}"


def _built_in_group(site: Audited, by: str) -> str:
    if by == "rank":
        return _band(site.rank)
    if by == "suffix":
        suffix = urls.public_suffix(site.domain)
        return f".{suffix}" if suffix else "IP address"
    return site.registrable


def _by_column(sites: Sequence[Audited], column: str) -> dict[str, list[Audited]]:
    """Group sites by a column. Values that differ only in case or spaces are one group."""
    members, spellings = defaultdict(list), defaultdict[str, Counter[str]](Counter)
    for site in sites:
        value = " ".join(site.columns.get(column, "").split()) or _BLANK
        members[value.casefold()].append(site)
        spellings[value.casefold()][value] += 1
    return {spellings[key].most_common(1)[0][0]: of for key, of in members.items()}


def column_values(sites: Sequence[Audited]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for site in sites:
        for name, value in site.columns.items():
            values[name].add(value)
    return values


def breakdown(sites: Sequence[Audited], by: str, most: int | None = None) -> Breakdown:
    """Group sites by a column, or else by a built-in key. Groups after `most` become one."""
    by_name: dict[str, list[Audited]] = defaultdict(list)
    is_built_in = by in _BUILT_IN and not any(by in site.columns for site in sites)
    for site in sites if is_built_in else ():
        by_name[_built_in_group(site, by)].append(site)
    by_name = by_name if is_built_in else _by_column(sites, by)

    is_of_bands = is_built_in and by == "rank"

    def place(name: str) -> tuple[float, str]:
        if not is_of_bands:
            return -len(by_name[name]), name
        rank = by_name[name][0].rank  # bands do not overlap, so any member tells
        return math.inf if rank is None else rank, name

    members = {name: by_name[name] for name in sorted(by_name, key=place)}
    if most and len(members) > most + 1:
        rest = list(members)[most:]
        members[f"{len(rest):,} others"] = [site for name in rest for site in members.pop(name)]
    groups = [SiteGroup(name, Funnel.of(of), of) for name, of in members.items()]
    return Breakdown(by, groups, is_of_bands)


def column_named(columns: Collection[str], wanted: str) -> str:
    """A column's name as the list spells it. It goes before a built-in key of that name."""
    names = list(dict.fromkeys((*columns, *_BUILT_IN)))
    for name in sorted(names, key=lambda name: (name not in columns, name != wanted)):
        if name.casefold() == wanted.casefold():
            return name
    raise InputError(f"the list has no column {wanted!r}; rates can be by {', '.join(names)}")


def breakdowns(sites: Sequence[Audited], asked: Sequence[str]) -> tuple[list[Breakdown], list[str]]:
    """The breakdowns to show, and the columns that get none, such as those of unique values."""
    columns = column_values(sites)
    usual = ["rank", "suffix"] if any(site.rank for site in sites) else ["suffix"]
    if not asked:
        repeating = [name for name, values in columns.items() if len(values) <= len(sites) / 2]
        usual += repeating[:_COLUMNS]
    most_groups = dict.fromkeys(usual, _GROUPS)
    for name in asked:
        most_groups[column_named(columns, name)] = _GROUPS_ASKED_FOR
    shown = [breakdown(sites, by, most) for by, most in most_groups.items()]
    return shown, [name for name in columns if name not in most_groups]
