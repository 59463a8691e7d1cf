"""Run files from Python: their tables as DataFrames, comparisons and reports."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from audit_spider.analysis import frames
from audit_spider.analysis.diff import compare
from audit_spider.analysis.dossier import body_of
from audit_spider.analysis.imported import damaged_files
from audit_spider.analysis.rejudge import is_current, judged_today
from audit_spider.analysis.skew import skews
from audit_spider.core.errors import InputError
from audit_spider.core.tables import TABLES
from audit_spider.report.content import Options
from audit_spider.runs import reporting
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Selection

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> Path:
    return Path(path).expanduser()


class _Table:
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, run: "Run", owner: type | None = None) -> pd.DataFrame:
        if run is None:
            return self  # asked of the class, as `help` does
        frame = run.__dict__[self.name] = run.table(self.name)
        return frame


class Run:
    """A run file. Each table is read when it is first used; the file is not kept open."""

    targets = _Table()
    domains = _Table()
    hosts = _Table()
    links = _Table()
    declarations = _Table()
    sitemaps = _Table()
    urls = _Table()
    claims = _Table()
    siblings = _Table()
    paths = _Table()
    sources = _Table()
    edge = _Table()
    pages = _Table()
    moves = _Table()
    policy = _Table()
    agents = _Table()
    cuts = _Table()
    findings = _Table()
    edits = _Table()
    requests = _Table()

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser().absolute()
        with RunFile.open(self.path) as run:
            self.profile: str = run.scope.asked.profile.value
            self.started = pd.Timestamp(run.meta("started"))
            self.note: str | None = run.meta("note")
            self.outdated = not is_current(run)  # another version's checks made its tables
            self.audited = run.done
            self.pending = run.total - run.done
        self.verdict: str | None = None  # of the gate, if `audit` was asked for one

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        pending = f", {self.pending:,} pending" if self.pending else ""
        note = f". {self.note.removesuffix('.')}" if self.note else ""
        note += (
            ". Judged by another version; `audit-spider recheck` renews it" if self.outdated else ""
        )
        return f"<Run {self.path.name}: {self.profile}, {self.audited:,} audited{pending}{note}>"

    def table(self, name: str) -> pd.DataFrame:
        """A fresh copy of any table, by name."""
        if name not in TABLES:
            raise InputError(f"no table is named {name!r}; there are {', '.join(TABLES)}")
        with RunFile.open(self.path) as run:
            return frames.of_table(run, TABLES[name])

    def body(self, url: str) -> bytes:
        """The bytes that the run stored for a URL, decompressed."""
        with RunFile.open(self.path) as run:
            return body_of(run, url)

    def rates(self, by: str | None = None, *, unit: str = "host") -> pd.DataFrame:
        """The headline rates with 95% intervals: overall, or by rank, suffix or a list column.

        With `unit="registrable"`, all the hosts of one registrable domain count as one.
        """
        with RunFile.open(self.path) as run:
            return frames.of_rates(Selection(run), by, unit)

    def agent_rates(self) -> pd.DataFrame:
        """How many sites shut out each well-known crawler, by name or along with everyone."""
        with RunFile.open(self.path) as run:
            return frames.of_agents(Selection(run))

    @property
    def warnings(self) -> list[str]:
        """What bends the rates: a damaged archive, or one organisation or file that moves one."""
        with RunFile.open(self.path) as run:
            return [*damaged_files(run), *(skew.message for skew in skews(Selection(run)))]


def open_run(path: PathLike) -> Run:
    """Open a run file, finished or not."""
    return Run(path)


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
