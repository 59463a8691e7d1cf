"""A run file of a released format opens whole, and reading it changes nothing."""

import contextlib
import gzip
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, Results, cli, program, require
from support.memory import run_in_memory
from support.sites import altered

import audit_spider
from audit_spider.core.cuts import Cut
from audit_spider.store import migrations
from audit_spider.store.runfile import RunFile


@pytest.fixture
def old():
    Path("runs").mkdir()
    path = Path("runs/old.sqlite")
    path.write_bytes(gzip.decompress((ROOT / "tests/data/format-1.sqlite.gz").read_bytes()))
    return path


def execute(path, script):
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def files_beside(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


def schema_of(db):
    return set(db.execute("SELECT type, name, sql FROM sqlite_master"))


@pytest.mark.parametrize("write", [False, True])
def test_every_stored_row_and_body_is_kept(old, write):
    before = sqlite3.connect(":memory:")
    before.deserialize(old.read_bytes())
    names = before.execute("SELECT name FROM sqlite_master WHERE type != 'index'").fetchall()
    assert {"bodies", "exchanges", "findings", "requests"} < {name for (name,) in names}
    with RunFile.open(old, write=write) as run:
        for (name,) in names:
            columns = ", ".join(f'"{c[1]}"' for c in before.execute(f"PRAGMA table_info({name})"))
            query = f"SELECT {columns} FROM {name}"
            assert run.db.execute(query).fetchall() == before.execute(query).fetchall(), name


def test_what_is_new_comes_from_the_evidence(old):
    results = Results(old)
    assert results.by("domains", "domain")["shop.example"]["registrable"] == "shop.example"
    assert {row["kind"] for row in results.declarations} >= {"own", "sibling"}
    named = [row for row in results.agents if row["agent"].lower() == "gptbot"]
    assert [(row["domain"], row["shut_out"]) for row in named] == [("shop.example", True)]
    assert all(row["digest"] for row in results.requests if row["status"])


def test_cuts_get_their_keys(old):
    label = "sitemaps over --max-depth"
    execute(
        old,
        f"""INSERT INTO cuts_rows SELECT id, '{label}', 2 FROM audits WHERE domain = 'tidy.example';
        UPDATE audits SET notes = json_set(notes, '$.cuts', json('{json.dumps({label: 2})}'))
        WHERE domain = 'tidy.example'""",
    )
    assert [(row["what"], row["kind"]) for row in Results(old).cuts] == [
        (label, Cut.SITEMAPS_OVER_DEPTH)
    ]
    with RunFile.open(old) as run:
        assert run.load("tidy.example").cuts == {Cut.SITEMAPS_OVER_DEPTH: 2}


def test_a_migrated_schema_equals_a_fresh_one(old):
    fresh = run_in_memory(altered({}), "a.example").path
    with RunFile.open(old, write=True) as migrated, RunFile.open(fresh) as new:
        assert schema_of(migrated.db) == schema_of(new.db)


def test_a_migration_that_fails_leaves_the_old_file(old, monkeypatch):
    before = files_beside(old)
    monkeypatch.setattr(migrations, "_fill_from_robots_files", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        RunFile.open(old, write=True)
    assert files_beside(old) == before


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_reading_changes_nothing(old, journal):
    execute(old, f"PRAGMA journal_mode = {journal}")
    before = files_beside(old)
    run = audit_spider.open_run(old)
    assert len(run.targets) == 10 and run.outdated
    assert audit_spider.diff(old, old).empty
    assert "edge.stale" in audit_spider.write_report(old, "report.md").read_text()
    assert files_beside(old) == before


def test_recheck_and_merge_take_an_old_file(old):
    cli("merge", old, "-o", "merged.sqlite")
    cli("recheck", old)
    for path in (old, "merged.sqlite"):
        assert Results(path).subjects("edge.stale") == {"https://news.example/robots.txt"}


def test_runs_open_in_a_read_only_folder(old):
    """The new one was left with its log switched on, as when a reader outlasts the run."""
    unshare = [program("unshare"), "--map-root-user", "--mount"]
    require(not subprocess.run([*unshare, "true"]).returncode, "mount namespaces")
    new = run_in_memory(altered({}), "a.example", output="runs/new.sqlite").path
    execute(new, "PRAGMA journal_mode = WAL")
    script = f"mount -o bind,ro runs runs && ! touch runs/x && {sys.executable} -m audit_spider report runs/*"
    done = subprocess.run([*unshare, "sh", "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "a.example" in Path("report.html").read_text()
