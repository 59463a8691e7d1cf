"""Comparing runs, and reporting on them."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from audit_spider.analysis import frames
from audit_spider.analysis.diff import compare
from audit_spider.analysis.rejudge import judged_today
from audit_spider.api.run import PathLike, as_path
from audit_spider.core.errors import InputError
from audit_spider.report.content import Options
from audit_spider.runs import reporting


def diff(
    old: PathLike, new: PathLike, *, urls: bool = False, shrink_threshold: int | None = None
) -> pd.DataFrame:
    """The rows of `audit-spider diff --json`. Each side is a Run or a path."""
    with judged_today(as_path(old)) as before, judged_today(as_path(new)) as after:
        return frames.of_changes(
            compare(before, after, urls=urls, shrink_threshold=shrink_threshold)
        )


def write_report(
    runs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    domain: str | Iterable[str] = (),
    by: str | Iterable[str] = (),
    title: str | None = None,
) -> Path:
    """Write what `audit-spider report` writes, as HTML or Markdown by the name of `output`."""
    paths = [as_path(run) for run in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    if not paths:
        raise InputError("there are no runs to report on")
    domains, columns = ([one] if isinstance(one, str) else list(one) for one in (domain, by))
    reporting.write_report(paths, as_path(output), Options(domains, columns, title))
    return as_path(output)
