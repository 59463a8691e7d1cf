"""Whole runs through real sockets, by the command and by the spider."""

import csv
import io
import json
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import dns.rcode
import pandas as pd
import pytest
from support import ROOT, Results, audit, cli, flags, program, shared
from support.programs import SCRAPY, both_ways, root_on_linux

from audit_spider.core.tables import TABLES
from audit_spider.tools.demo.documents import html, moved_to, redirect, robots, tidy_site

PROJECT = os.environ | {"SCRAPY_SETTINGS_MODULE": "audit_spider.spiders.settings"}


def scrapy_crawl(web, *words, **arguments):
    given = web.settings | {"connect_to": ",".join(web.settings["connect_to"]), "delay": 0}
    pairs = [f"-a{name}={value}" for name, value in (given | arguments).items()]
    done = subprocess.run([*SCRAPY, *pairs, *words], env=PROJECT, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


@both_ways
@pytest.mark.slow
def test_every_state_has_its_reason(serve):
    cases = {
        "empty": ("", "present", None),
        "warning": ("<br />\n<b>Warning</b>: x\nUser-agent: *\nDisallow:", "present", None),
        "gone": ((410, {}, "User-agent: *"), "absent", "http_410"),
        "spa": (html("App") + "\nSitemap: https://x.example/s.xml", "absent", "catch_all"),
        "home": (redirect("/"), "absent", "catch_all"),
        "auth": ((401, {}, ""), "blocked", "http_401"),
        "slow-down": ((429, {}, ""), "blocked", "http_429"),
        "wall": ((202, {"x-amzn-waf-action": "challenge"}, ""), "blocked", "wall_aws_waf"),
        "error": ((500, {}, ""), "unknown", "http_500"),
        "loop": (redirect("/robots.txt"), "unknown", "redirect_loop"),
        "to-file": (redirect("file:///etc/passwd"), "unknown", "invalid_url"),
        "to-nowhere": (redirect("https://nowhere.example/robots.txt"), "unknown", "nxdomain"),
    }
    sites = {
        f"{n}.example": {"/robots.txt": case[0], "/": html("Home")} for n, case in cases.items()
    }
    expected = {f"{name}.example": case[1:] for name, case in cases.items()} | {
        "servfail.example": ("unknown", "dns_servfail"),
        "silent.example": ("unknown", "dns_timeout"),
        "nx.example": ("no_site", "nxdomain"),
        "mail-only.example": ("no_site", "nxdomain"),
    }
    records = {
        "servfail.example": dns.rcode.SERVFAIL,
        "silent.example": None,
        "mail-only.example": 0,
    }
    results = audit(serve(sites, records), *expected, "--profile=survey", "--timeout=4")
    assert {r["host"]: (r["robots"], r["robots_reason"]) for r in results.hosts} == expected
    assert results.declarations == []
    assert results.failed() == {"robots.missing", "robots.redirects", "robots.unknown-directive"}
    assert "Could not be determined" in results.done.stdout


@both_ways
def test_a_redirect_is_no_cross_host_declaration(serve):
    lines = [
        "https://en.a.example/s.xml",
        "http://www.en.a.example/s",
        "https://cdn.example/s",
        "x:y",
    ]
    web = serve(
        {
            "a.example": moved_to("en.a.example"),
            "b.example": moved_to("en.a.example"),
            "en.a.example": {"/robots.txt": robots(*lines)},
            "c.example": moved_to("www.c.example"),
            "www.c.example": {"/robots.txt": robots("https://www.c.example/s.xml")},
        }
    )
    results = audit(web, "a.example", "b.example", "c.example", "--profile=survey")
    columns = "line", "relation", "relation_to_requested", "same_origin"
    assert [tuple(r[c] for c in columns) for r in results.declarations if r["domain"] < "b"] == [
        (3, "same_host", "sibling", True),
        (4, "www_variant", "sibling", False),
        (5, "third_party", "third_party", False),
        (6, "invalid", "invalid", None),
    ]
    assert Counter(row["domain"] for row in results.declarations)["b.example"] == 4
    site = results.by("domains", "domain")["c.example"]
    assert (site["cross_host"], site["cross_host_loose"], site["redirect_gap"]) == (
        False,
        True,
        True,
    )


@both_ways
def test_fallbacks_are_recorded_and_only_for_bare_domains(serve):
    web = serve({name: tidy_site(name) for name in ("www.a.example", "b.example", "c.example")})
    for name in ("b.example", "c.example"):
        web.certificates[name] = web.authority.issue_cert("other.example")
    hosts = audit(web, "a.example", "b.example", "https://c.example", "--profile=survey").hosts
    assert [(h["robots"], h["robots_host"], h["fallback"], h["fallback_cause"]) for h in hosts] == [
        ("present", "www.a.example", "www", "nxdomain"),
        ("present", "b.example", "http", "tls_certificate"),
        ("unknown", None, None, None),
    ]


@both_ways
def test_a_refused_port_443_falls_back_to_http(serve):
    web = serve({"a.example": tidy_site("a.example")})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        web.https_port = closed.getsockname()[1]
        (host,) = audit(web, "a.example", "--profile=survey").hosts
    assert (host["robots"], host["fallback_cause"]) == ("present", "connection_refused")


@pytest.mark.slow
def test_the_command_and_the_spider_agree(serve):
    first = tidy_site("a.example")
    late = {"/robots.txt": lambda _: time.sleep(0.3) or first["/robots.txt"]}  # so it commits last
    web = serve({"a.example": first | late, "b.example": {"/robots.txt": "Sitemap: x:y"}})
    Path("list.txt").write_text("a.example\nb.example\nA.example\nnot a domain\n")
    command = audit(web, "--list=list.txt", "--fail-on=error", status=1)
    for _ in range(2):  # the second time all is done, and the feed is still whole
        done = scrapy_crawl(
            web, "-O", "hosts.jsonl", domains="list.txt", run="s.sqlite", fail_on="error"
        )
        assert done.returncode == 1
        items = map(json.loads, Path("hosts.jsonl").read_text().splitlines())  # in commit order
        assert sorted(items, key=lambda item: item["domain"]) == command.hosts
    assert Results("s.sqlite").findings == command.findings
    assert [row["state"] for row in command.targets] == ["done", "done", "duplicate", "invalid"]


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ({"domains": "missing.txt"}, 2, "missing.txt"),
        ({"domains": "empty.txt"}, 2, "empty"),
        ({"profile": "quick"}, 2, "quick"),
        ({"colour": "red"}, 2, "colour"),
        ({"shrink_threshold": 500}, 2, "500 is not in the range"),
        ({"targets": "nx.example"}, 3, "Nothing could be reached"),
    ],
)
@pytest.mark.slow
def test_the_spiders_exit_codes(serve, arguments, status, said):
    Path("empty.txt").write_text("\n")
    done = scrapy_crawl(serve({}), **arguments)
    assert done.returncode == status
    assert said in done.stdout + done.stderr


def test_a_feed_replaces_no_input(serve):
    Path("domains.csv").write_text("a.example\n")
    done = scrapy_crawl(serve({}), "-O", "domains.csv", domains="domains.csv")
    assert (done.returncode, Path("domains.csv").read_text()) == (2, "a.example\n")


def test_the_starter_list_and_its_siblings(serve):
    web = serve({"openai.com": tidy_site("openai.com"), "alignment.openai.com": {"/": html("A")}})
    assert scrapy_crawl(web, run="run.sqlite").returncode == 0
    results = Results("run.sqlite")
    assert len(results.targets) == 14
    assert results.by("hosts", "host")["alignment.openai.com"]["source"] == "bundled"
    assert results.subjects("sibling.invisible") == {"alignment.openai.com"}


@both_ways
def test_a_long_list_needs_a_profile(serve):
    Path("list.txt").write_text("".join(f"d{n}.example\n" for n in range(1001)))
    done = cli("run", *flags(serve({})), "--list=list.txt", "-o", "run.sqlite", status=2)
    assert "--profile survey" in done.stderr
    assert "requests" in done.stderr
    assert not Path("run.sqlite").exists()


@both_ways
def test_top_counts_what_it_leaves_out(serve):
    web = serve({"b.example": tidy_site("b.example")})
    done = cli(
        "run", *flags(web), "--list=-", "--top=1", "-o", "r", input="2,a.example\n1,b.example\n"
    )
    assert "rows not chosen" in done.stdout
    assert [(row["domain"], row["rank"]) for row in Results("r").targets] == [("b.example", 1)]


@pytest.mark.slow
def test_the_demo_exports_and_rechecks_to_the_same_tables():
    shown = cli("demo").stdout
    results = Results("demo.sqlite")
    assert results.subjects("sibling.invisible") == {"alignment.lab.example"}
    assert results.subjects("edge.stale") == {"https://news.example/robots.txt"}
    assert results.failed("tidy.example") == results.failed("wiki.example") == set()
    for text in ("age: 361", "alignment.lab.example  no path", "docs.lab.example  by declaration"):
        assert text in " ".join(shown.split(" " * 13)).replace("\n", "")
    before = {name: getattr(results, name) for name in TABLES}
    cli("recheck", "demo.sqlite")
    assert {name: getattr(results, name) for name in TABLES} == before
    exported = cli("export", "demo.sqlite", "--table=hosts").stdout
    assert list(map(json.loads, exported.splitlines())) == before["hosts"]
    cli("export", "demo.sqlite", "--table=requests", "-o", "r.parquet")
    frame = pd.read_parquet("r.parquet")
    assert (len(frame), str(frame["at"].dt.tz)) == (len(before["requests"]), "UTC")
    assert sorted(path.name for path in Path().iterdir()) == ["demo.sqlite", "r.parquet"]


@both_ways
def test_fetched_text_stays_text_and_secrets_are_not_kept(serve):
    body = 'Sitemap: =HYPERLINK("x")\x1b[2J\x1b]0;owned\x07 [bold]\u202e\n'
    web = serve({"a.example": {"/robots.txt": (200, {"Set-Cookie": "id=s3cret"}, body)}})
    results = audit(web, "https://me:s3cret@a.example", "--sarif=o.sarif", "--junit=o.xml")
    table = cli("export", "run.sqlite", "--table=declarations", "--format=csv").stdout
    assert next(csv.DictReader(io.StringIO(table)))["raw"].startswith("'=HYPERLINK")
    for text in (table, results.done.stdout, Path("o.xml").read_text()):
        assert not set(text) & set("\x1b\x07\u202e")
        assert "[bold]" in text
    assert b"s3cret" not in Path("run.sqlite").read_bytes()
    assert not any({"Cookie", "Authorization", "Referer"} & set(hit.headers) for hit in web.hits)


def replay(command):
    root_on_linux()
    program("ip")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        [sys.executable, shared("tools/replay.py"), "sh", "-c", command],
        cwd=ROOT, env=environment, capture_output=True, text=True, timeout=200,
    )  # fmt: skip
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.slow
def test_the_corpus_survey(tmp_path):
    run = tmp_path / "corpus.sqlite"
    done = replay(
        f"scrapy crawl robots_audit -a domains=$HOSTS -a run={run} -a profile=survey -a allow_private=1"
    )
    assert "978 requests to 978 hosts" in done.stderr
    expected = json.loads(shared("corpus/robots-expected.json").read_text())
    found = {host: [] for host in expected}
    for row in Results(run).declarations:
        found.get(row["host"], []).append([row["line"], row["relation"]])
    assert found == expected
    assert sum(map(len, found.values())) == 1950
    assert run.stat().st_size < 3000 * 978


def test_the_real_site(tmp_path):
    replay(f"audit-spider run nutch.apache.org --allow-private --delay 0 -o {tmp_path}/run.sqlite")
    results = Results("run.sqlite")
    sections = "categories", "community", "development", "documentation", "news", "tags"
    assert results.subjects("agreement.sitemap-noindex") == {
        f"https://nutch.apache.org/{s}/" for s in sections
    }
    assert results.failed() == {
        "agreement.sitemap-noindex",
        "feed.invalid-date",  # Hugo dates a page that has no date in the year 1
        "feed.relative-url",
        "link.broken",  # two old addresses in the news, and the Javadoc, which is not in the corpus
        "sitemap.empty-entry",
    }


@pytest.mark.slow
def test_with_no_network_it_says_so_and_exits_3():
    root_on_linux()
    done = subprocess.run(
        [program("unshare"), "-n", sys.executable, "-m", "audit_spider", "run", "--resolver=127.0.0.1"],
        capture_output=True, text=True, timeout=60,
    )  # fmt: skip
    assert done.returncode == 3
    assert "Nothing could be reached" in done.stdout
    assert "resolver unreachable: 14" in done.stdout


@both_ways
def test_a_file_name_in_the_wrong_place_is_refused(serve):
    web = serve({"a.example": {}})
    Path("sites.csv").write_text("a.example\n")
    assert "--list sites.csv" in cli("run", "sites.csv", *flags(web), status=2).stderr
    audit(web, "a.example", "--profile=survey")
    refused = cli("export", "run.sqlite", "--table=hosts", "-o", "hosts.xlsx", status=2)
    assert "a workbook has its own sheets" in refused.stderr


@both_ways
def test_a_robots_file_read_in_part_is_counted(serve):
    web = serve({"a.example": {"/robots.txt": "User-agent: *\n" + f"#{'x' * 999}\n" * 4500}})
    results = audit(web, "a.example", "--profile=survey")
    assert [row["what"] for row in results.cuts] == ["robots.txt files read only in part"]
    assert "more that we did not read" in results.findings[0]["message"]
