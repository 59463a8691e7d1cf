"""What becomes of each row of a run's lists."""

from pathlib import Path

import pytest
from support import audit
from support.memory import run_in_memory

from audit_spider.runs.inputs import Inputs
from audit_spider.runs.request import RunRequest, Shard
from audit_spider.store.runfile import RunFile
from audit_spider.targets import plain, read_in_bulk
from audit_spider.tools.demo.documents import tidy_site


def test_a_listed_public_suffix_is_audited_if_it_has_an_address(serve):
    Path("list.txt").write_text("gov.uk\nco.uk\nshop-.example\na.example\nA.example\n")
    web = serve({name: tidy_site(name) for name in ("gov.uk", "a.example")})
    results = audit(web, "--list=list.txt", "--profile=survey")
    states = [row["state"] for row in results.targets]
    assert states == ["done", "invalid", "invalid", "done", "duplicate"]


def test_a_typed_public_suffix_is_always_audited():
    Path("list.txt").write_text("https://nhs.uk/\n")
    results = run_in_memory({}, "gov.uk", list_file="list.txt", profile="survey")
    assert [row["state"] for row in results.targets] == ["done", "done"]


@pytest.mark.parametrize(
    ("header", "row", "shard", "is_plain"),
    [
        ("", "{0},{1}", None, True),
        ("Rank,Domain\n", "{0},{1}", Shard(1, 3), True),
        ("# Top sites\n", "{1}", None, True),
        ("Visits,Domain\n", "{0},{1}", None, False),
        ("", "{1},{0}", None, False),
    ],
)
def test_the_short_cut_for_plain_rows_changes_nothing(monkeypatch, header, row, shard, is_plain):
    odd = ["co.uk", "site7.com", "Bücher.de", "a-.com", "com", "x" * 64 + ".com", "u:p@a.com", ""]
    odd += ['"a.com\nb.com\nc.com"', "a.com # old", "a.co.uk", "a.b." * 70 + "com"]
    names = [f"site{number}.com" for number in range(2200)]
    names[650 : 650 + 120 * len(odd) : 120] = odd
    Path("list").write_text(header + "\n".join(row.format(*one) for one in enumerate(names, 1)))

    def stored(name):
        with RunFile.create(Path(name)) as run:
            Inputs(RunRequest(targets=("a.example",), list_file="list", shard=shard)).write(run)
            return run.db.execute("SELECT * FROM entries").fetchall(), run.meta("identity")

    assert any(isinstance(piece, plain.PlainRows) for piece in read_in_bulk("list")) == is_plain
    quickly = stored("quickly")
    monkeypatch.setattr(plain, "_shape", lambda *_: None)
    assert quickly == stored("slowly")
