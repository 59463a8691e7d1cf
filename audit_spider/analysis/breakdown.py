"""The funnel by rank band, by suffix, and by the columns of the input list."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from audit_spider.analysis.rates import Funnel
from audit_spider.analysis.scope import Audited
from audit_spider.core import urls
from audit_spider.core.errors import InputError

_BLANK = "(blank)"
_GROUPS = 15
_GROUPS_ASKED_FOR = 300
_COLUMNS = 6


class Breakdown(NamedTuple):
    by: str
    groups: list[tuple[str, Funnel]]


def _band(site: Audited) -> str:
    if site.rank is None:
        return "unranked"
    top = 10 ** len(str(max(site.rank - 1, 1)))
    return f"{top // 10 + 1 if top > 10 else 1:,}–{top:,}"


def _suffix(site: Audited) -> str:
    suffix = urls.public_suffix(site.domain)
    return f".{suffix}" if suffix else "IP address"


def column_values(sites: Sequence[Audited]) -> dict[str, set[str]]:
    values = defaultdict(set)
    for site in sites:
        for name, value in site.columns.items():
            values[name].add(value)
    return values


def _grouped(sites: Sequence[Audited], key: Callable[[Audited], str]) -> dict[str, list[Audited]]:
    groups = defaultdict(list)
    for site in sites:
        groups[key(site)].append(site)
    return groups


def breakdown(sites: Sequence[Audited], by: str, most: int | None = None) -> Breakdown:
    """`by` is rank, suffix or a column. Groups beyond the `most` largest are added up as one."""
    if by == "rank":
        ranked = sorted(sites, key=lambda site: (site.rank is None, site.rank))
        groups = list(_grouped(ranked, _band).items())
    else:
        key = _suffix if by == "suffix" else lambda site: site.columns.get(by) or _BLANK
        groups = sorted(_grouped(sites, key).items(), key=lambda pair: (-len(pair[1]), pair[0]))
    if most and len(rest := groups[most:]) > 1:
        groups[most:] = [(f"{len(rest):,} others", [s for _, members in rest for s in members])]
    return Breakdown(by, [(name, Funnel.of(members)) for name, members in groups])


def column_named(columns: Iterable[str], wanted: str) -> str:
    names = ["rank", "suffix", *columns]
    for name in (wanted, *names):
        if name in names and name.casefold() == wanted.casefold():
            return name
    raise InputError(f"the list has no column {wanted!r}; rates can be by {', '.join(names)}")


def breakdowns(
    sites: Sequence[Audited], asked: Sequence[str], with_columns: bool
) -> tuple[list[Breakdown], list[str]]:
    """Those to show, and the columns that are not. A column of unique values groups nothing."""
    columns_of_list = column_values(sites)
    columns = columns_of_list if with_columns else {}
    repeating = [name for name, values in columns.items() if len(values) <= len(sites) / 2]
    chosen = dict.fromkeys(["rank"] if any(site.rank for site in sites) else [], _GROUPS)
    chosen |= dict.fromkeys(["suffix", *([] if asked else repeating[:_COLUMNS])], _GROUPS)
    chosen |= {column_named(columns_of_list, name): _GROUPS_ASKED_FOR for name in asked}
    shown = [breakdown(sites, by, most) for by, most in chosen.items()]
    return shown, [name for name in columns if name not in chosen]
