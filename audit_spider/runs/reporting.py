"""From run files to a report file."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from audit_spider.analysis.gate import Gate
from audit_spider.analysis.rejudge import judged_today
from audit_spider.core.errors import InputError
from audit_spider.report import ci, render
from audit_spider.report.content import Options, Report
from audit_spider.runs import files
from audit_spider.runs.request import RunRequest
from audit_spider.store.runfile import RunFile

_FORMATS = {".html": render.html, ".htm": render.html, ".md": render.markdown}


def renderer_for(output: Path) -> Callable[[Report], str]:
    files.refuse_run_file(output)
    if output.suffix.lower() not in _FORMATS:
        raise InputError(f"cannot tell the format of {output}: end its name with .html or .md")
    return _FORMATS[output.suffix.lower()]


def write_report(runs: Sequence[Path], output: Path, options: Options) -> None:
    renderer = renderer_for(output)
    distinct = {path.resolve(): path for path in runs}.values()
    with contextlib.ExitStack() as stack:
        opened = [stack.enter_context(judged_today(path)) for path in distinct]
        text = renderer(Report(opened, options))
    files.write_text(output, text)


def write_for_ci(run: RunFile, gate: Gate, request: RunRequest) -> None:
    if request.sarif:
        files.write_text(Path(request.sarif), ci.sarif(run, gate))
    if request.junit:
        files.write_text(Path(request.junit), ci.junit(run, gate, request.fail_on))
