"""Tables as DataFrames, with the same dtypes however few rows or values they have."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from audit_spider.analysis import policy
from audit_spider.analysis.breakdown import breakdown, column_named, column_values
from audit_spider.analysis.changes import Change, Kind
from audit_spider.analysis.findings import rows_of
from audit_spider.analysis.rates import Funnel, Rate, by_registrable
from audit_spider.core.errors import InputError
from audit_spider.core.tables import Table
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Selection

_DTYPES = {"text": "string", "word": "string", "int": "Int64", "bool": "boolean", "real": "Float64"}
_CHANGE_KINDS = dict.fromkeys(Change._fields, "text") | {
    "news": "bool",
    "repeat": "bool",
    "line": "int",
}
_CHANGE_KINDS |= dict.fromkeys(("check", "severity", "fact", "cause"), "word")
_RATE_KINDS = {"measure": "word", "sites": "int", "of": "int", "unknown": "int"}
_RATE_KINDS |= dict.fromkeys(("share", "low", "high"), "real")
_AGENT_KINDS = {"agent": "text", "operator": "text", "purpose": "word", "retired": "bool"}


def _frame(rows: Iterable[Sequence[Any]], kinds: dict[str, str]) -> pd.DataFrame:
    # Through objects, because a float column would round large integers.
    frame = pd.DataFrame(list(rows), columns=list(kinds), dtype=object)
    for name, kind in kinds.items():
        if kind == "time":
            frame[name] = pd.to_datetime(frame[name], utc=True, format="ISO8601").dt.as_unit("ms")
        else:
            frame[name] = frame[name].astype(pd.api.types.pandas_dtype(_DTYPES[kind]))
        if kind == "word":
            frame[name] = frame[name].astype("category")
    return frame


def of_table(run: RunFile, table: Table) -> pd.DataFrame:
    return _frame(
        rows_of(Selection(run), table), {column.name: column.kind for column in table.columns}
    )


def of_changes(changes: Iterable[Change]) -> pd.DataFrame:
    frame = _frame(changes, _CHANGE_KINDS)
    frame["change"] = pd.Categorical([*map(str, frame["change"])], [kind.value for kind in Kind])
    return frame


def _rate_row(measure: str, rate: Rate) -> tuple[object, ...]:
    return measure, *rate, rate.share, *rate.interval


def _funnels(selection: Selection, by: str | None, unit: str) -> dict[str, Funnel]:
    if not isinstance(by, str | None):
        raise InputError(f"by takes the name of one column, not {by!r}")
    if unit not in ("host", "registrable"):
        raise InputError(f'unit takes "host" or "registrable", not {unit!r}')
    if unit == "registrable":
        if by:
            raise InputError("the hosts of a registrable domain can be in several groups; drop by")
        return {"all": by_registrable(selection)}
    if not by:
        return {"all": Funnel.of(selection.each_site())}
    column = column_named(column_values(selection.sites), by)
    return {group.name: group.funnel for group in breakdown(selection.sites, column).groups}


def of_rates(selection: Selection, by: str | None, unit: str = "host") -> pd.DataFrame:
    rows = (
        (group, *_rate_row(measure, rate))
        for group, funnel in _funnels(selection, by, unit).items()
        for measure, rate in funnel.rates.items()
    )
    return _frame(rows, {"group": "text"} | _RATE_KINDS)


def of_agents(selection: Selection) -> pd.DataFrame:
    rows = []
    for one in policy.by_agent(selection, Funnel.of(selection.each_site())):
        about = one.agent.token, one.agent.operator, one.agent.purpose, one.agent.retired
        for measure in policy.AgentPolicy._fields[1:]:
            rows.append((*about, *_rate_row(measure, getattr(one, measure).rate)))
    return _frame(rows, _AGENT_KINDS | _RATE_KINDS)
