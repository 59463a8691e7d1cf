"""A run file, with its tables as DataFrames."""

import os
from pathlib import Path

import pandas as pd

from audit_spider.analysis import frames
from audit_spider.analysis.dossier import body_of
from audit_spider.analysis.imported import damaged_files
from audit_spider.analysis.rejudge import is_current
from audit_spider.analysis.scope import Scope
from audit_spider.analysis.skew import skews
from audit_spider.core.errors import InputError
from audit_spider.core.tables import TABLES
from audit_spider.store.runfile import RunFile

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
    declarations = _Table()
    sitemaps = _Table()
    urls = _Table()
    claims = _Table()
    siblings = _Table()
    paths = _Table()
    sources = _Table()
    edge = _Table()
    pages = _Table()
    policy = _Table()
    agents = _Table()
    cuts = _Table()
    findings = _Table()
    requests = _Table()

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser().absolute()
        with RunFile.open(self.path) as run:
            self.profile: str = run.config.profile.value
            self.started = pd.Timestamp(run.meta("started"))
            self.note: str | None = run.meta("note")
            self.outdated = not is_current(run)  # another version's checks made its tables
            self.audited = run.done
            self.pending = run.total - run.done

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
            return frames.of_rates(Scope(run), by, unit)

    def agent_rates(self) -> pd.DataFrame:
        """How many sites shut out each well-known crawler, by name or along with everyone."""
        with RunFile.open(self.path) as run:
            return frames.of_agents(Scope(run))

    @property
    def warnings(self) -> list[str]:
        """What bends the rates: a damaged archive, or one organisation or file that moves one."""
        with RunFile.open(self.path) as run:
            return [*damaged_files(run), *(skew.message for skew in skews(Scope(run)))]


def open_run(path: PathLike) -> Run:
    """Open a run file, finished or not."""
    return Run(path)
