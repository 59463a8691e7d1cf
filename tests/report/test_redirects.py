"""The suggested redirects, applied by a real nginx and in a built folder."""

import contextlib
import socket
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
from support import Results, cli, program
from support.platforms import wait_for, write
from support.relaunches import audit_of, blog, lasting, relaunch, site_of
from support.shops import A
from support.weeks import invoke

from audit_spider.cli.export import export
from audit_spider.tools.demo.documents import redirect

AWKWARD = {
    "/old/cr%C3%A8me.html": "/new/cr%C3%A8me.html",
    "/old/a%20b;c.html": "/new/a%20b.html",
    "/old/$5-%22off%22.html": "/new/$host.html",
    "/old/(1)+%5B2%5D.html": "/new/one.html",
    "/old/back%5Cslash%0A.html": "/new/two.html",
    "/old/index.php?id=7&x=%C3%A9": "/new/seven.html",
    "/old/*.html": "/new/star.html",
    "/old/temporary.html": "/new/temporary.html",
    "/old/home.html": "/new/home.html",
    **{f"/old/post-{n}/": f"/new/post-{n}/" for n in range(5)},
}
OLD, NEW = (
    {path: f"Page {n}" for n, path in enumerate(one)} for one in (AWKWARD, AWKWARD.values())
)
LIVE = {path.partition("?")[0]: reply for path, reply in site_of(OLD).items()}
BAD_RULES = "location = /old/temporary.html { return 302 /new/temporary.html; } rewrite ^/old/home / permanent;"


def build(site):
    names = {path: unquote(path) + "index.html" * path.endswith("/") for path in site}
    write({f"public{name}": site[path] for path, name in names.items()})


@contextlib.contextmanager
def nginx(rules):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    here = Path.cwd()
    Path("nginx.conf").write_text(
        f"daemon off; master_process off; pid {here}/pid; events {{}} http {{ access_log off; "
        "types { text/html html; text/xml xml; text/plain txt; } "
        f"server {{ listen 127.0.0.1:{port}; root {here}/public; {rules} }} }}"
    )
    with subprocess.Popen(
        [program("nginx"), "-e", here / "log", "-c", here / "nginx.conf"]
    ) as server:
        try:
            wait_for(Path("pid").exists, server)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def gate(baseline, stand_in, output, status):
    cli("run", "a.example", stand_in, f"--baseline={baseline.path}", "-o", output, status=status)
    return Results(output)


@pytest.mark.slow
def test_the_rules_clear_the_finding_in_a_real_nginx():
    live = audit_of(LIVE)
    build(site_of(NEW))
    with nginx(BAD_RULES) as address:
        before = gate(live, f"--preview={address}", "before.sqlite", status=1)
    assert {row["outcome"] for row in before.moves} == {"kept", "gone", "temporary", "to_home"}
    assert f"Wrote {len(OLD)} redirects." in cli("export", before.path, "-o", "r.conf").stderr
    with nginx(f"include {Path('r.conf').resolve()}; {BAD_RULES}") as address:
        after = gate(live, f"--preview={address}", "after.sqlite", status=0)
    ends = {row["url"]: unquote(row["final"]) for row in after.moves if row["hops"] == 1}
    assert ends == {A + old: unquote(A + new) for old, new in AWKWARD.items()}
    assert lasting(after) == {}


@pytest.mark.slow
def test_a_redirects_file_clears_it_in_a_built_folder():
    live = audit_of(LIVE)
    build(site_of(NEW))
    before = gate(live, "--site-dir=public", "before.sqlite", status=1)
    said = cli("export", before.path, "-o", "public/_redirects").stderr
    assert "Left as comments: 2 redirects" in said
    after = gate(live, "--site-dir=public", "after.sqlite", status=1)
    still_lost = {row["url"] for row in after.moves if row["outcome"] == "gone"}
    assert still_lost == {f"{A}/old/*.html", f"{A}/old/index.php?id=7&x=%C3%A9"}


@pytest.mark.parametrize(
    ("host", "headers", "is_on_github"),
    [
        ("a.github.io", {}, True),
        ("a.example", {"X-GitHub-Request-Id": "C0DE:1"}, True),
        ("a.example", {"X-Request-Id": "C0DE:1"}, False),
    ],
)
def test_a_site_on_github_pages_is_advised_to_use_pages_that_refresh(host, headers, is_on_github):
    old, new = (site_of(blog(folder, range(3)), host) for folder in ("blog", "articles"))
    new["/robots.txt"] = 200, headers, new["/robots.txt"]
    moved = audit_of(new, audit_of(old, target=host), target=host)
    fix = moved.by("findings", "check")["change.urls-lost"]["fix"]
    said = invoke(export, moved.path, "--format=redirects").stderr
    assert ("refreshes" in fix) == ("no effect" in said) == ("nginx" not in fix) == is_on_github


def test_only_sure_pages_get_a_rule_and_no_file_loses_one():
    old = blog("blog", range(3)) | {"/gone": "Gone", "/fine": "Fine"}
    new = site_of(blog("articles", range(3)) | {"/ok": "Fine"}) | {"/fine": redirect("/ok")}
    run = relaunch(site_of(old), new).path
    done = invoke(export, run, "--format=redirects")
    assert done.stdout.splitlines()[1:] == [
        f"/blog/post-{n} /articles/post-{n} 301" for n in range(3)
    ]
    assert "Left out: 1 lost page with no clear new address" in done.stderr
    for _ in range(2):
        invoke(export, run, "-o", "_redirects")
    Path("_redirects").write_text("/mine /there 301\n")
    assert "would be lost" in invoke(export, run, "-o", "_redirects", status=2).stderr


def test_each_host_has_a_file_of_its_own():
    Path("hosts").write_text("docs.a.example")
    weeks = [(site_of(t), site_of(t, "docs.a.example")) for t in (blog("a", [1]), blog("b", [1]))]
    old = audit_of(weeks[0][0], None, {"docs.a.example": weeks[0][1]}, siblings="hosts")
    new = audit_of(weeks[1][0], old, {"docs.a.example": weeks[1][1]}, siblings="hosts")
    assert "--domain" in invoke(export, new.path, "--format=nginx", status=2).stderr
    rules = invoke(export, new.path, "--format=nginx", "--domain=docs.a.example").stdout
    assert rules.count("return 301") == 1 and "https://docs.a.example/b/post-1" in rules
    assert "no former pages" in invoke(export, old.path, "--format=nginx", status=2).stderr
