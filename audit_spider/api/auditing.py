"""Auditing from Python."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any

import pandas as pd

from audit_spider.api import keywords
from audit_spider.api.run import PathLike, Run, as_path
from audit_spider.core.errors import InputError, StoppedError
from audit_spider.core.model import Profile
from audit_spider.runs.request import LIST_ENDINGS
from audit_spider.tools.requesting import request_for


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
    subtree: bool = False,
    contract: PathLike | None = None,
    as_of: date | str | None = None,
    ignores: Sequence[Mapping[str, str]] = (),
    **settings: Any,
) -> Run:
    """Audit one target, several, or those of a list file. The same `output` resumes a run.

    `settings` are the other options of `audit-spider run`, with underscores. The crawl has a
    process of its own, so this works under Jupyter's event loop, and more than once.
    """
    from audit_spider.runs.session import execute  # reading a run needs no crawler

    if profile not in (None, *Profile):
        raise InputError(f"profile {profile!r} is not one of {', '.join(Profile)}")
    numbers = {"top": top, "sample": sample, "seed": seed, "workers": workers}
    for name, number in numbers.items():
        if number is not None:
            keywords.check_number(name, number, whole=True)
    names, list_file = _targets(targets)
    path = output or datetime.now().astimezone().strftime("audit-%Y%m%d-%H%M%S-%f.sqlite")
    choices = {
        "targets": names,
        "list_file": list_file,
        "output": str(as_path(path)),
        "profile": profile,
        "siblings": str(as_path(siblings)) if siblings else None,
        "column": column,
        "retry_unknown": retry_unknown,
        "quiet": quiet,
        "subtree": subtree,
        "contract": str(as_path(contract)) if contract else None,
        "as_of": as_of,
        "ignores": keywords.ignores_from(settings.pop("ignore", ignores)),
    }
    execute(request_for(choices | numbers | keywords.settings_from(settings)), isolated=True)
    run = Run(path)
    if run.pending:
        raise StoppedError(f"stopped early; call again with output={str(path)!r} to resume")
    return run


def _targets(given: PathLike | Iterable[str]) -> tuple[tuple[str, ...], str | None]:
    if isinstance(given, os.PathLike):
        return (), str(as_path(given))
    if isinstance(given, str):
        is_list = "://" not in given and (given.endswith(LIST_ENDINGS) or as_path(given).is_file())
        return ((), str(as_path(given))) if is_list else ((given,), None)
    if isinstance(given, pd.DataFrame) or not isinstance(given, Iterable):
        raise InputError("targets is a domain, a list or column of them, or a list file's path")
    if not (names := tuple(map(str, given))):
        raise InputError("there are no targets to audit")
    return names, None
