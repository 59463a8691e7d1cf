"""Judging stored evidence again, with no network."""

import contextlib
import itertools
import sqlite3
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from audit_spider.checks import judge, registry
from audit_spider.core.config import Config
from audit_spider.site.artifacts import Artifacts
from audit_spider.store.runfile import RunFile
from audit_spider.version import __version__


def _versions() -> dict[str, str]:
    libraries = ("protego", "publicsuffixlist", "scrapy", "lxml", "pycurl")
    return {"audit-spider": __version__} | {name: metadata.version(name) for name in libraries}


def note_judge(run: RunFile) -> None:
    run.set_meta(versions=_versions(), checks=registry.revisions())


def is_current(run: RunFile) -> bool:
    return bool(run.meta("versions") == _versions() and run.meta("checks") == registry.revisions())


def rejudge(run: RunFile, config: Config) -> None:
    run.set_meta(checks=None)  # if this is interrupted, the next reader knows
    domains = run.domains()
    while batch := list(itertools.islice(domains, 200)):
        with run.transaction():
            for domain in batch:
                run.replace_rows(domain, judge.judge(Artifacts(run.load(domain), config)).rows)
    run.set_meta(config=config.for_the_record())
    note_judge(run)


@contextlib.contextmanager
def judged_today(path: str | Path) -> Iterator[RunFile]:
    """The run as today's checks see it. An older file is judged again in a temporary copy."""
    with RunFile.open(path) as run:
        if is_current(run):
            yield run
            return
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder, run.path.name)
            with contextlib.closing(sqlite3.connect(scratch)) as db:
                run.db.backup(db)
            with RunFile.open(scratch, write=True) as copy:
                rejudge(copy, copy.config)
                copy.path = run.path
                yield copy
