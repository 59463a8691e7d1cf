"""Judging stored evidence again, with no network."""

import contextlib
import functools
import hashlib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from audit_spider.checks.judge import judge
from audit_spider.site.artifacts import Artifacts
from audit_spider.store import evidence
from audit_spider.store.runfile import RunFile
from audit_spider.version import __version__

_JUDGING_PACKAGES = ("core", "formats", "site", "checks")
_LIBRARIES = ("protego", "publicsuffixlist", "scrapy", "lxml", "pycurl")


@functools.cache
def _versions() -> dict[str, str]:
    return {"audit-spider": __version__} | {name: metadata.version(name) for name in _LIBRARIES}


@functools.cache
def fingerprint() -> str:
    """It changes with any code, data or library that turns evidence into rows."""
    root = Path(__file__).resolve().parent.parent
    digest = hashlib.sha256(repr(_versions()).encode())
    for path in sorted(path for name in _JUDGING_PACKAGES for path in (root / name).rglob("*.*")):
        if "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def note_judge(run: RunFile) -> None:
    run.set_meta(versions=_versions(), judge=fingerprint())


def is_current(run: RunFile) -> bool:
    return bool(run.meta("judge") == fingerprint())


def rejudge(run: RunFile, **judging: Any) -> None:
    """Judge every audit again, each within its own scope, and with any other `agents` or `ignores`.

    It is one transaction, so that a kill leaves the old tables whole.
    """
    with run.transaction():
        if judging:
            run.judge_differently(**judging)
        _judge_again(run, run.domains())
        note_judge(run)


def _judge_again(run: RunFile, domains: Iterable[str]) -> None:
    for domain in domains:
        run.replace_rows(domain, judge(Artifacts(run.load(domain))).rows)


def confirm_network(run: RunFile) -> None:
    """Judge again the silent domains of a worker that doubted its network, if another's worked."""
    if run.answered_targets(1):
        with run.transaction():
            _judge_again(run, evidence.confirm_network(run.db))


@contextlib.contextmanager
def judged_today(path: str | Path) -> Iterator[RunFile]:
    """The run as today's checks see it. An older file is judged again in a temporary copy."""
    with RunFile.open(path) as run:
        if is_current(run):
            yield run
            return
        with run.scratch_copy() as copy:
            rejudge(copy)
            yield copy
