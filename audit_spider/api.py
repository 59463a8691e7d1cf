"""The Python interface. `audit_spider` itself exports these names."""

import dataclasses
import difflib
import math
import os
import subprocess
import sys
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from audit_spider.analysis import frames
from audit_spider.analysis.diff import compare
from audit_spider.analysis.rejudge import judged_today
from audit_spider.analysis.scope import Scope
from audit_spider.core.config import USUAL_TIMEOUT, Config
from audit_spider.core.errors import AuditError, InputError, StoppedError
from audit_spider.core.model import Profile
from audit_spider.core.tables import TABLES
from audit_spider.report.content import Options
from audit_spider.runs import reporting
from audit_spider.runs.request import LIST_ENDINGS, RunRequest
from audit_spider.store.runfile import RunFile

PathLike = str | os.PathLike[str]

_NOT_KEYWORDS = ("profile", "ignores", "contract", "site_dir", "preview", "subtrees", "given_to")
_SETTINGS = {f.name: f.default for f in dataclasses.fields(Config) if f.name not in _NOT_KEYWORDS}
_MAY_BE_ZERO = ("delay", "max_wait", "max_pages", "max_sitemaps", "max_siblings", "seed")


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
            self.audited = run.done
            self.pending = run.total - run.done

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        pending = f", {self.pending:,} pending" if self.pending else ""
        note = f". {self.note}" if self.note else ""
        return f"<Run {self.path.name}: {self.profile}, {self.audited:,} audited{pending}{note}>"

    def table(self, name: str) -> pd.DataFrame:
        """A fresh copy of any table, by name."""
        if name not in TABLES:
            raise InputError(f"no table is named {name!r}; there are {', '.join(TABLES)}")
        with RunFile.open(self.path) as run:
            return frames.of_table(run, TABLES[name])

    def rates(self, by: str | None = None) -> pd.DataFrame:
        """The headline rates with 95% intervals: overall, or by rank, suffix or a list column."""
        with RunFile.open(self.path) as run:
            return frames.of_rates(Scope(run), by)


def open_run(path: PathLike) -> Run:
    """Open a run file, finished or not."""
    return Run(path)


def audit(
    targets: PathLike | Iterable[str],
    *,
    output: PathLike | None = None,
    profile: str | None = None,
    siblings: PathLike | None = None,
    column: str | None = None,
    top: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    retry_unknown: bool = False,
    quiet: bool = True,
    **settings: Any,
) -> Run:
    """Audit one target, several, or those of a list file. The same `output` resumes a run.

    `settings` are the network options and budgets of `audit-spider run`, with underscores. The
    crawl has a process of its own, so this works under Jupyter's event loop, and more than once.
    """
    from audit_spider.runs.session import execute  # reading a run needs no crawler

    if profile not in (None, *Profile):
        raise InputError(f"profile {profile!r} is not one of {', '.join(Profile)}")
    for name, number in {"top": top, "sample": sample, "seed": seed, "workers": workers}.items():
        if number is not None:
            _check_number(name, number, whole=True)
    checked = {name: _setting(name, value) for name, value in settings.items() if value is not None}
    names, list_file = _targets(targets)
    path = output or datetime.now().astimezone().strftime("audit-%Y%m%d-%H%M%S-%f.sqlite")
    request = RunRequest(
        Config(Profile(profile or Profile.FULL), **checked),
        profile_chosen=profile is not None,
        targets=names,
        list_file=list_file,
        column=column,
        top=top,
        sample=sample,
        seed=seed,
        siblings=str(_path(siblings)) if siblings else None,
        output=str(_path(path)),
        retry_unknown=retry_unknown,
        workers=workers,
        quiet=quiet,
    )
    execute(request, isolated=True)
    run = Run(path)
    if run.pending:
        raise StoppedError(f"stopped early; call again with output={str(path)!r} to resume")
    return run


def _path(path: PathLike) -> Path:
    return Path(path).expanduser()


def _targets(given: PathLike | Iterable[str]) -> tuple[tuple[str, ...], str | None]:
    if isinstance(given, os.PathLike):
        return (), str(_path(given))
    if isinstance(given, str):
        is_list = "://" not in given and (given.endswith(LIST_ENDINGS) or _path(given).is_file())
        return ((), str(_path(given))) if is_list else ((given,), None)
    if isinstance(given, pd.DataFrame) or not isinstance(given, Iterable):
        raise InputError("targets is a domain, a list or column of them, or a list file's path")
    if not (names := tuple(map(str, given))):
        raise InputError("there are no targets to audit")
    return names, None


def _check_number(name: str, value: object, whole: bool) -> None:
    kinds = int if whole else int | float
    usable = isinstance(value, kinds) and not isinstance(value, bool)
    number = float(str(value)) if usable else math.nan
    if not 0 <= number < math.inf or (number == 0 and name not in _MAY_BE_ZERO):
        least = "0 or more" if name in _MAY_BE_ZERO else "above 0"
        raise InputError(f"{name} takes a {'whole ' * whole}number, {least}, not {value!r}")


def _setting(name: str, value: Any) -> Any:
    if name not in _SETTINGS:
        close = difflib.get_close_matches(name, _SETTINGS, 1)
        hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(_SETTINGS)}"
        raise InputError(f"audit() has no setting {name!r}; {hint}")
    default = USUAL_TIMEOUT if name == "timeout" else _SETTINGS[name]
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise InputError(f"{name} takes True or False, not {value!r}")
    elif isinstance(default, int | float):
        _check_number(name, value, whole=isinstance(default, int))
    elif isinstance(default, tuple):
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))
    else:
        return str(value)
    return value


def demo_run(output: PathLike, *, week: int = 1) -> Run:
    """Audit the made-up web of `audit-spider demo` as it is in week 1, 2 or 3. Needs no network."""
    command = [sys.executable, "-P", "-m", "audit_spider", "demo", "-q", f"--week={week}"]
    done = subprocess.run([*command, f"--output={_path(output)}"], capture_output=True, text=True)
    if done.returncode:
        error = InputError if done.returncode == InputError.exit else AuditError
        raise error(done.stderr.rpartition("Error: ")[2].strip())
    return Run(output)


def diff(old: PathLike, new: PathLike) -> pd.DataFrame:
    """The rows of `audit-spider diff --json`. Each side is a Run or a path."""
    with judged_today(_path(old)) as before, judged_today(_path(new)) as after:
        return frames.of_changes(compare(before, after))


def write_report(
    runs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    domain: str | Iterable[str] = (),
    by: str | Iterable[str] = (),
    title: str | None = None,
) -> Path:
    """Write what `audit-spider report` writes, as HTML or Markdown by the name of `output`."""
    paths = [_path(run) for run in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    if not paths:
        raise InputError("there are no runs to report on")
    domains, columns = ([one] if isinstance(one, str) else list(one) for one in (domain, by))
    reporting.write_report(paths, _path(output), Options(domains, columns, title))
    return _path(output)
