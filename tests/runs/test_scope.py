"""Merging, repeating and judging again never change what an audit was asked to look at."""

import ast
import io
import tokenize
from importlib import metadata
from pathlib import Path

import pytest
from support import Results, audit, cli, flags
from support.programs import both_ways

import audit_spider
from audit_spider.analysis import rejudge
from audit_spider.tools.demo.documents import tidy_site, urlset

A, B = "https://a.example", "https://b.example"
IGNORE = '[[ignore]]\ncheck = "agreement.sitemap-broken"\nreason = "Known"\n'


@pytest.fixture
def web(serve):
    sites = {
        name: tidy_site(name, "/dead", "/docs/", "/blog/") for name in ("a.example", "b.example")
    }
    for name, site in sites.items():
        del site["/dead"]
        site["/extra.xml"] = urlset(f"https://{name}/lost")
    return serve(sites)


def errors(path):
    rows = Results(path).findings
    return {row["subject"] for row in rows if row["severity"] == "error" and not row["ignored"]}


@both_ways
@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.slow
def test_each_audit_of_a_merge_keeps_its_scope(web, order):
    Path("a.toml").write_text(IGNORE)
    audit(web, "a.example", "--config=a.toml", output="a")
    audit(web, "b.example", "--page=/gone", "--sitemap=/extra.xml", output="b")
    cli("merge", *order, "-o", "both")
    cli("recheck", "both")
    assert errors("both") == {f"{B}/dead", f"{B}/gone", f"{B}/lost"}


@pytest.mark.parametrize(
    ("first", "second", "what"),
    [
        ([A, "--page=/gone"], [A], "--page"),
        ([A, "--sitemap=/extra.xml"], [A], "--sitemap"),
        ([A], [A, "--config=a.toml"], "ignores"),
        ([A], [A, "--agent=Bingbot"], "--agent"),
        ([f"{A}/docs/", "--subtree"], [f"{A}/blog/", "--subtree"], "path"),
    ],
)
@pytest.mark.slow
def test_a_file_that_holds_another_audit_is_left_untouched(web, first, second, what):
    Path("a.toml").write_text(IGNORE)
    before = audit(web, *first).path.read_bytes()
    said = cli("run", *second, *flags(web), "-o", "run.sqlite", status=2).stderr
    assert "holds an audit with another" in said and what in said
    assert Path("run.sqlite").read_bytes() == before


@both_ways
@pytest.mark.slow
def test_other_budgets_do_not_alter_a_finished_audit(web):
    before = audit(web, A, "--page=/gone").findings
    audit(web, A, "--page=/gone", "--max-pages=0", "--max-urls=1", "--max-sitemaps=0")
    cli("recheck", "run.sqlite")
    assert Results("run.sqlite").findings == before and f"{A}/gone" in errors("run.sqlite")


@pytest.mark.slow
def test_recheck_removes_ignores_only_when_it_is_told_to(web):
    Path("a.toml").write_text(IGNORE)
    audit(web, A, "--config=a.toml")
    Path("audit-spider.toml").write_text("delay = 0\n")
    cli("recheck", "run.sqlite")
    assert errors("run.sqlite") == set()
    cli("recheck", "run.sqlite", "--config=audit-spider.toml")
    assert errors("run.sqlite") == {f"{A}/dead"}


def test_python_takes_a_shard_as_the_command_does(web):
    given = web.settings | {"profile": "survey"}
    runs = [audit_spider.audit(list(web.sites), shard=f"{n}/2", **given) for n in (1, 2)]
    assert sorted(domain for run in runs for domain in run.domains.domain) == list(web.sites)


def test_the_fingerprint_leaves_out_docstrings_and_comments_and_nothing_else():
    for path in (one for one in rejudge.judging_files() if one.suffix == ".py"):
        source = path.read_text()
        lines = source.split("\n")
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.COMMENT:
                lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]]
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", 0), str):
                lines[node.lineno - 1 : node.end_lineno] = [""] * (
                    node.end_lineno - node.lineno + 1
                )
        assert rejudge.without_prose(source).split() == " ".join(lines).split(), path


@pytest.mark.parametrize(
    ("library", "judges"), [("w3lib", True), ("markdown-it-py", True), ("pycurl", False)]
)
def test_an_upgrade_renews_the_judging_only_if_a_result_can_differ(monkeypatch, library, judges):
    before, installed = rejudge.fingerprint(), metadata.version
    monkeypatch.setattr(
        metadata, "version", lambda name: "99" if name == library else installed(name)
    )
    assert (rejudge.fingerprint.__wrapped__() != before) == judges
