"""A run file of a released format opens whole, and reading it changes nothing."""

import contextlib
import gzip
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, Results, cli, flags, program, require
from support.memory import run_in_memory
from support.sites import altered

import audit_spider
from audit_spider.core.cuts import Cut
from audit_spider.store import migrations
from audit_spider.store.runfile import RunFile
from audit_spider.tools.demo import sites


def released(name):
    Path("runs").mkdir()
    path = Path("runs/old.sqlite")
    path.write_bytes(gzip.decompress((ROOT / f"tests/data/{name}.sqlite.gz").read_bytes()))
    return path


@pytest.fixture(params=["format-1", "format-2"])
def old(request):
    """The demo's first week, as a release wrote it."""
    return released(request.param)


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


def test_cuts_get_their_keys():
    old = released("format-1")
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
    monkeypatch.setattr(migrations, "_store_scopes", lambda _: 1 / 0)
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


@pytest.mark.parametrize("name", ["format-1-release", "format-2"])
def test_an_unfinished_run_resumes(name, serve):
    old = released(name)
    before = Results(old).subjects("edge.stale")
    audit = "(SELECT id FROM audits WHERE domain = 'news.example')"
    with contextlib.closing(sqlite3.connect(old)) as db:
        tables = db.execute("""SELECT m.name FROM sqlite_master m, pragma_table_info(m.name) c
            WHERE m.type = 'table' AND c.name = 'audit'""").fetchall()
    deletions = [f"DELETE FROM {name} WHERE audit = {audit};" for (name,) in tables]
    execute(old, "".join(deletions) + f"DELETE FROM audits WHERE id = {audit}")
    Path("list.csv").write_text(sites.LIST)
    Path("siblings.txt").write_text(sites.SIBLINGS)
    web = serve(sites.sites(1))
    done = cli("run", "--list=list.csv", "--siblings=siblings.txt", *flags(web), "-o", old)
    assert "9 of 10 domains are done" in done.stderr
    assert all(hit.host.endswith("news.example") for hit in web.hits)
    assert Results(old).subjects("edge.stale") == before != set()


def test_each_audit_gets_the_scope_that_it_was_made_with():
    old = released("format-2-scoped")
    before = list(map(json.loads, cli("export", old, "--table=findings").stdout.splitlines()))
    assert all(row["title"] and row["advice"] for row in before)
    assert {row["check"] for row in before} >= {
        "agreement.pinned-unfit",
        "agreement.sitemap-broken",
    }
    cli("recheck", old)
    assert sorted(Results(old).findings, key=str) == sorted(before, key=str)
    with RunFile.open(old) as run:
        a, b = (run.load(name).scope for name in ("a.example", "b.example"))
    assert (a.pages, a.base_path) == (("https://a.example/gone",), "/")
    assert (b.pages, b.base_path, len(b.ignores)) == ((), "/docs/", 1)


@pytest.mark.slow
def test_a_periodic_folder_goes_on(old, serve):
    old.rename("runs/run-2026-01-01-000000.sqlite")
    Path("list.csv").write_text(sites.LIST)
    Path("siblings.txt").write_text(sites.SIBLINGS)
    words = "--list=list.csv", "--siblings=siblings.txt", *flags(serve(sites.sites(2)))
    said = cli("periodic", "runs", *words).stdout
    assert "from the latest 2 of 2 runs" in said and "Fixed (" in said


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
