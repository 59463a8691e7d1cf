import csv
import gzip
import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.archives import imported
from support.memory import run_in_memory
from warcio.archiveiterator import ArchiveIterator

from audit_spider.cli.export import export
from audit_spider.core.errors import InputError
from audit_spider.core.model import Reason
from audit_spider.core.tables import TABLES

RULES = "User-agent: GPTBot\nDisallow: /\nSitemap: https://lapsed.org/é.xml\n"
AS_SENT = {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"}
SITES = {
    "plain.com": {"/robots.txt": RULES},
    "packed.com": {"/robots.txt": (200, AS_SENT, gzip.compress(RULES.encode()))},
    "moved.com": {"/robots.txt": (301, {"Location": "https://unlisted.com/robots.txt"}, "")},
    "unlisted.com": {"/robots.txt": RULES},
    "www.only-www.com": {"/robots.txt": RULES},
    "slow.com": {"/robots.txt": Reason.TIMEOUT},
    "broken.com": {"/robots.txt": (500, {}, "oops")},
    "walled.com": {"/robots.txt": (403, {"cf-mitigated": "challenge"}, "")},
    "empty.com": {},
}
LISTED = [host.removeprefix("www.") for host in SITES if host != "unlisted.com"] + ["gone.com"]


def exported(*words):
    CliRunner().invoke(export, ["live.sqlite", *words], catch_exceptions=False)


@pytest.fixture
def live():
    rows = [f"{rank},{host},group {rank % 2}" for rank, host in enumerate(LISTED, 1)]
    Path("list.csv").write_text("\n".join(["rank,domain,sector", *rows]))
    return run_in_memory(SITES, list_file="list.csv", profile="survey", output="live.sqlite")


@pytest.mark.parametrize("name", ["run.warc.gz", "run.warc"])
def test_importing_an_export_gives_the_same_survey(live, name):
    exported("-o", name)
    again = imported(name)
    for table in ("domains", "hosts", "declarations", "policy", "agents", "findings", "cuts"):
        assert getattr(again, table) == getattr(live, table), table
    listed = [
        {row["domain"]: (row["rank"], row["attributes"]) for row in run.targets}
        for run in (live, again)
    ]
    assert listed[0] == listed[1]
    assert again.left_out == {}


def test_warcio_reads_each_body_and_finds_its_digest_right(live):
    exported("--format", "warc", "-o", "evidence")
    bodies = {}
    with Path("evidence").open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            if record.rec_type == "response":
                bodies[record.rec_headers["WARC-Target-URI"]] = record.content_stream().read()
    assert (
        bodies["https://packed.com/robots.txt"]
        == bodies["https://plain.com/robots.txt"]
        == RULES.encode()
    )
    assert bodies["https://broken.com/robots.txt"] == b"oops"


def test_a_bundle_has_every_table_with_its_columns_and_the_method(live):
    exported("--all", "--format", "csv", "-o", "bundle")
    package = json.loads(Path("bundle/datapackage.json").read_text())
    assert [resource["name"] for resource in package["resources"]] == list(TABLES)
    for resource in package["resources"]:
        header, *rows = csv.reader(Path("bundle", resource["path"]).read_text().splitlines())
        assert header == [
            field["name"] for field in resource["schema"]["fields"] if field["description"]
        ]
        assert len(rows) == len(getattr(live, resource["name"]))
    readme = Path("bundle/README.txt").read_text()
    assert "list.csv" in readme
    assert "shut_out (bool): Both the home page" in readme


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give one of"),
        (["--all", "--table", "domains", "-o", "x"], "give one of"),
        (["--all"], "needs -o DIR"),
        (["--all", "-o", "list.csv"], "is a file"),
        (["--all", "-o", "."], "README.txt was not written by audit-spider"),
        (["--format", "warc", "-o", "live.sqlite"], "left untouched"),
    ],
)
def test_an_export_that_makes_no_sense_is_refused(live, words, cause):
    Path("README.txt").write_text("mine")
    with pytest.raises(InputError, match=cause):
        exported(*words)
