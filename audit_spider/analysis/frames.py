"""Tables as DataFrames, with the same dtypes however few rows or values they have."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from audit_spider.analysis.breakdown import breakdown, column_named, column_values
from audit_spider.analysis.changes import Change, Kind
from audit_spider.analysis.rates import Funnel
from audit_spider.analysis.scope import Scope
from audit_spider.core.errors import InputError
from audit_spider.core.tables import Table
from audit_spider.store.runfile import RunFile
from audit_spider.store.schema import quoted_columns

_DTYPES = {"text": "string", "word": "string", "int": "Int64", "bool": "boolean", "real": "Float64"}
_CHANGE_KINDS = dict.fromkeys(Change._fields, "text") | dict.fromkeys(
    ("check", "severity", "fact"), "word"
)
_RATE_KINDS = {"group": "text", "measure": "word", "sites": "int", "of": "int", "unknown": "int"}
_RATE_KINDS |= dict.fromkeys(("share", "low", "high"), "real")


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
    rows = run.db.execute(f"SELECT {quoted_columns(table)} FROM {table.name}")
    return _frame(rows, {column.name: column.kind for column in table.columns})


def of_changes(changes: Iterable[Change]) -> pd.DataFrame:
    frame = _frame(changes, _CHANGE_KINDS)
    frame["change"] = pd.Categorical([*map(str, frame["change"])], [kind.value for kind in Kind])
    return frame


def of_rates(scope: Scope, by: str | None) -> pd.DataFrame:
    if not isinstance(by, str | None):
        raise InputError(f"by takes the name of one column, not {by!r}")
    sites = scope.sites
    by = by and column_named(column_values(sites), by)
    groups = breakdown(sites, by).groups if by else [("all", Funnel.of(sites))]
    rows = (
        (group, measure, *rate, rate.share, *rate.interval)
        for group, funnel in groups
        for measure, rate in funnel.rates.items()
    )
    return _frame(rows, _RATE_KINDS)
