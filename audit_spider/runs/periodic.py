"""A dated run into a folder, and then the report of the latest ones."""

import dataclasses
import json
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

from audit_spider.analysis.breakdown import column_named
from audit_spider.analysis.diff import compare
from audit_spider.analysis.rejudge import judged_today
from audit_spider.core.errors import Exit, InputError
from audit_spider.report import changes
from audit_spider.report.content import Options
from audit_spider.report.screen import Screen
from audit_spider.runs import files
from audit_spider.runs.inputs import Inputs
from audit_spider.runs.reporting import renderer_for, write_report
from audit_spider.runs.request import RunRequest
from audit_spider.runs.session import execute
from audit_spider.store.runfile import RunFile

_DATED = "run-????-??-??-??????.sqlite"


def run_period(
    folder: Path, request: RunRequest, output: Path, options: Options, history: int
) -> Exit:
    """One turn of a schedule: resume or begin a dated run, then rebuild the report."""
    renderer_for(output)
    if request.list_file == "-":
        raise InputError("periodic reads its list more than once, so --list needs a file")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder; the first argument is where the runs are kept")
    columns = sorted(Inputs(request).columns) if options.by else []
    for name in options.by:  # now, not when the run is over
        column_named(columns, name)
    with files.locked(folder / "periodic"):
        path = _to_resume(folder, request) or _new_path(folder)
        status = execute(dataclasses.replace(request, output=str(path)))
        if not _is_finished(path):
            print(f"{output} was not rebuilt; the next call resumes {path}.", file=sys.stderr)
            return status
        earlier = [one for one in sorted(folder.glob(_DATED)) if one != path and _is_usable(one)]
        runs = [*earlier, path][-history:]
        write_report(runs, output, options)
        if not request.quiet:
            if earlier:
                with judged_today(earlier[-1]) as old, RunFile.open(path) as new:
                    Screen().heading("Since the last run")
                    changes.show(compare(old, new), Screen())
            print(f"Rebuilt {output} from the latest {len(runs)} of {len(earlier) + 1} runs.")
        return status


def _is_finished(path: Path) -> bool:
    """A run in which nothing answered says more about our network than about the sites."""
    with RunFile.open(path) as run:
        return run.done == run.total and bool(run.answered_targets(1))


def _is_usable(path: Path) -> bool:
    """One bad file in the folder must not stop every later report."""
    try:
        if _is_finished(path):
            return True
        why = f"{path} is unfinished"
    except InputError as error:
        why = str(error)
    print(f"Left out of the report: {why}.", file=sys.stderr)
    return False


def _to_resume(folder: Path, request: RunRequest) -> Path | None:
    """The latest run, if it is unfinished and was begun with the same list and settings."""
    latest = max(folder.glob(_DATED), default=None)
    try:
        if latest is None or _is_finished(latest):
            return None
    except InputError:
        return None
    with RunFile.open(latest) as run:
        same = run.meta("identity") == json.loads(json.dumps(Inputs(request).identity))
    return latest if same else None


def _new_path(folder: Path) -> Path:
    while (path := folder / f"run-{datetime.now(UTC):%Y-%m-%d-%H%M%S}.sqlite").exists():
        time.sleep(0.2)
    return path
