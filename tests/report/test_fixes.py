"""One edit for each robots.txt: `export --format fixes`, and the same diff in the terminal."""

import json
import random
from pathlib import Path

import pytest
from support.memory import run_in_memory
from support.reports import exported, parsed, terminal
from support.sites import MANAGED

from audit_spider.core.errors import InputError
from audit_spider.core.model import Reason
from audit_spider.core.scope import AiIntent, Ignore
from audit_spider.formats import robots as robots_txt
from audit_spider.tools.demo.documents import behind_cloudflare, html, robots, tidy_site, urlset

HOST, MAP = "a.example", "Sitemap: https://a.example/sitemap.xml"
STAR = "User-agent: *\nDisallow: /cart\n"


def fixed(web, *targets, **options):
    """The corrected files by host, and the decisions."""
    run_in_memory(web, *(targets or [HOST]), **options)
    exported("run.sqlite", "--format=fixes", "-o", "fixes")
    files = {path.parent.name: path.read_bytes() for path in Path("fixes").glob("*/robots.txt")}
    return files, json.loads(Path("fixes/fixes.json").read_text())["decisions"]


def with_robots(content, *pages, **paths):
    return {HOST: tidy_site(HOST, *pages) | {"/robots.txt": content} | paths}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f"# Ours\n{STAR}  Sitemap: /sitemap.xml  # the map\n# End",
            f"# Ours\n{STAR}  {MAP}  # the map\n# End",
        ),
        ("User-agent: *\r\nDisallow: /x", f"User-agent: *\r\nDisallow: /x\r\n{MAP}\r\n"),
        ("\ufeffSitemap: /sitemap.xml\rUser-agent: *\r", f"\ufeff{MAP}\rUser-agent: *\r"),
        (f"# Caf\xe9\n{STAR}".encode("latin-1"), f"# Caf\xe9\n{STAR}{MAP}\n".encode("latin-1")),
        (f"# Café\n{STAR}{MAP}\n".encode("utf-16"), f"# Café\n{STAR}{MAP}\n"),
        (
            f"User-agent: *\nDissallow: /a # old\nDisallow /b\n{MAP}\n",
            f"User-agent: *\nDisallow: /a # old\nDisallow: /b\n{MAP}\n",
        ),
        (f"{STAR}Sitemap: http://localhost:4000/sitemap.xml\n", f"{STAR}{MAP}\n"),
        (
            f"{STAR}Sitemap: https://example.com/sitemap.xml # fill in\n{MAP}\n",
            f"{STAR}# fill in\n{MAP}\n",
        ),
        (f"{STAR}https://a.example/sitemap.xml\n", f"{STAR}{MAP}\n"),
        (f"{MANAGED}\n{STAR}", f"{STAR}{MAP}\n"),
        ("", f"{MAP}\n"),
        ((404, {}, ""), f"User-agent: *\nDisallow:\n\n{MAP}\n"),
    ],
)
def test_the_owners_file_is_corrected_and_otherwise_kept(before, after):
    files, _ = fixed(with_robots(before))
    assert files == {HOST: after.encode() if isinstance(after, str) else after}


@pytest.mark.parametrize(
    ("web", "check", "said"),
    [
        (
            with_robots(f"User-agent: *\nDisallwo: /\n{MAP}"),
            "robots.misspelt-directive",
            "will obey it",
        ),
        (
            with_robots(f"User-agent: Bingbot\nDissallow: /\n{MAP}"),
            "robots.misspelt-directive",
            "closes the whole site",
        ),
        (
            with_robots(f"User-agent: x\nDisallowAI: /a\n{MAP}"),
            "robots.misspelt-directive",
            "Remove the line",
        ),
        (
            with_robots(f"User-agent: *\nDisalow: /about\n{MAP}", "/about"),
            "robots.misspelt-directive",
            "may close pages that the sitemap lists",
        ),
        (
            with_robots(f"User-agent: *\nDisallow: /about\n{MAP}".encode("utf-16"), "/about"),
            "robots.encoding",
            "may begin to block pages",
        ),
        (
            with_robots(f"User-agent: GPTBot Disallow: /\n{MAP}"),
            "robots.misspelt-directive",
            "on a line of its own",
        ),
        (
            with_robots(f"{STAR}{MAP}\nSitemap: agency.example/map.xml")
            | {"agency.example": {"*": Reason.TIMEOUT}},
            "robots.relative-sitemap",
            "was not read",
        ),
        (
            with_robots(f"Disallow: /\n{STAR}{MAP}"),
            "robots.rule-outside-group",
            "If the rule should hold",
        ),
        (
            with_robots(f"User-agent: *\nDisallow: /\n{MAP}"),
            "robots.all-blocked",
            "remove line 2 of https://a.example/robots.txt",
        ),
        (
            with_robots(f"User-agent: *\nDisallow: /\n{MAP}".encode("utf-16")),
            "robots.encoding",
            "would begin to shut",
        ),
        (
            with_robots(f"{STAR}{MAP}\nSitemap: https://a.example/old.xml"),
            "sitemap.unreachable",
            "HTTP 404",
        ),
        (
            with_robots(f"User-agent: *\nDisallow: /*.xml\n{MAP}"),
            "sitemap.disallowed",
            "opens a path",
        ),
        (
            with_robots(STAR, **{"/sitemap.xml": (404, {}, "")}),
            "sitemap.missing",
            "No sitemap is there yet",
        ),
        (
            with_robots(STAR, **{"/sitemap.xml": urlset("https://staging.a.example/")}),
            "site.wrong-base-url",
            None,
        ),
        (
            with_robots(STAR, **{"/sitemap.xml": urlset("https://a.example/gone")}),
            "sitemap.undeclared",
            "Most pages",
        ),
        (
            with_robots(behind_cloudflare(STAR, "User-agent: *\nDisallow: /new\n")),
            "sitemap.undeclared",
            "A cache serves",
        ),
        (
            with_robots(f"<html><body><pre>\n{STAR}</pre></body></html>"),
            "sitemap.undeclared",
            "not all plain rules",
        ),
        (
            with_robots((301, {"Location": "https://shared.example/r/robots.txt"}, ""))
            | {"shared.example": {"/r/robots.txt": STAR}},
            "sitemap.undeclared",
            "someone else",
        ),
    ],
)
def test_what_could_do_harm_is_left_to_the_owner(web, check, said):
    files, decisions = fixed(web)
    assert files == {}
    assert not said or said in next(one["decision"] for one in decisions if one["check"] == check)


@pytest.mark.parametrize(("closed", "is_safe"), [("/p1500", False), ("/cart", True)])
def test_a_typo_that_closes_even_the_last_listed_page_is_left_to_the_owner(closed, is_safe):
    pages = (f"https://{HOST}/p{n}" for n in range(1501))
    rules = f"User-agent: *\nDissallow: {closed}\n{MAP}\n"
    files, _ = fixed(with_robots(rules, **{"/sitemap.xml": urlset(*pages)}), profile="discovery")
    assert bool(files) is is_safe


def test_a_healthy_or_unread_or_ignored_file_gets_no_edit():
    web = with_robots(STAR + MAP) | {"b.example": {"*": Reason.TIMEOUT}}
    web["c.example"] = tidy_site("c.example") | {"/robots.txt": STAR}
    assert fixed(web, *web, ignores=(Ignore("sitemap.undeclared", "*", "meant"),)) == ({}, [])
    said = exported("run.sqlite", "--format=fixes", "-o", "fixes").stdout
    assert "Could not be checked" in said and "b.example" in said


def test_a_decision_is_about_its_own_line_and_never_one_that_was_mended():
    typos = "User-agent: *\nDisalow: /tmp\nSite-map: /sitemap.xml\n"
    assert fixed(with_robots(typos)) == (
        {HOST: f"User-agent: *\nDisallow: /tmp\n{MAP}\n".encode()},
        [],
    )
    Path("run.sqlite").unlink()
    (left,) = fixed(with_robots(f"{typos}Alow: /tmp/open\n"))[1]
    assert left["decision"].endswith("Replace line 4 with:\nAllow: /tmp/open")


def test_lines_to_paste_are_printed_as_lines_and_a_foreign_byte_as_a_mark():
    rules = b"User-agent: GPT-Bot\nDisallow: /\n# B\xfccher\nSitemap: /sitemap.xml\n"
    fixed(with_robots(rules))
    said = exported("run.sqlite", "--format=fixes", "-o", "fixes").stdout
    assert "\n        User-agent: GPTBot\n        Disallow: /\n" in said
    assert "# B\ufffdcher" in said


def test_a_stated_intent_is_carried_out():
    files, _ = fixed(with_robots(f"# Ours\n{STAR}{MAP}\n"), ai=AiIntent.NO_TRAINING)
    assert files[HOST].startswith(b"User-agent: GPTBot\n")
    assert files[HOST].endswith(f"Disallow: /\n\n# Ours\n{STAR}{MAP}\n".encode())


def test_a_closed_sibling_is_not_opened_but_no_longer_declared():
    web = with_robots(f"{STAR}{MAP}\nSitemap: https://beta.a.example/sitemap.xml\n")
    web["beta.a.example"] = tidy_site("beta.a.example") | {
        "/robots.txt": robots(rules="Disallow: /")
    }
    assert fixed(web)[0] == {HOST: f"{STAR}{MAP}\n".encode()}
    shown = terminal("run.sqlite")
    assert (
        "beta.a.example is closed to crawlers. Remove line 4 of https://a.example/robots.txt."
        in shown
    )
    assert "Allow: /sitemap" not in shown


def test_a_closed_store_of_sitemaps_is_still_told_to_allow_them():
    web = with_robots(f"{STAR}Sitemap: https://cdn.a.example/a.xml\n")
    web["cdn.a.example"] = {
        "/robots.txt": robots(rules="Disallow: /"),
        "/a.xml": urlset("https://a.example/"),
    }
    assert fixed(web)[0] == {}
    assert "Allow: /a.xml$" in terminal("run.sqlite")


def test_a_host_whose_sitemap_lies_in_a_bucket_is_asked_for_that_one_line_once():
    bucket = "https://maps.s3.amazonaws.com/docs.xml"
    web = with_robots(f"{STAR}{MAP}\nSitemap: {bucket}\n") | {"docs.a.example": {"/": html("Docs")}}
    web["maps.s3.amazonaws.com"] = {"/docs.xml": urlset("https://docs.a.example/")}
    assert fixed(web)[0] == {
        "docs.a.example": f"User-agent: *\nDisallow:\n\nSitemap: {bucket}\n".encode()
    }
    findings, _, edits = terminal("run.sqlite").partition("The safe edits")
    assert "ublish" not in findings and findings.count(f"Sitemap: {bucket}") == 1
    assert "https://docs.a.example/robots.txt:" in findings and f"+Sitemap: {bucket}" in edits


def test_targets_that_share_a_host_get_one_edit_and_every_output_shows_the_same():
    targets = "one.org.example", "two.org.example"
    web = {
        host: tidy_site(host)
        | {"/sitemap.xml": urlset(f"https://{host}/", "https://docs.org.example/")}
        for host in targets
    }
    web["docs.org.example"] = tidy_site("docs.org.example") | {
        "/robots.txt": robots("/sitemap.xml")
    }
    files, _ = fixed(web, *targets)
    assert files == {
        "docs.org.example": robots(
            *(f"https://{host}/sitemap.xml" for host in ("docs.org.example", *targets))
        ).encode()
    }
    diffs = [
        [line.text for line in one]
        for one in parsed(["run.sqlite"]).xpath("//*[@class='edit']/pre")
    ]
    assert diffs[0] == diffs[1] and "-Sitemap: /sitemap.xml" in diffs[0]
    for shown in (
        terminal("run.sqlite"),
        exported("run.sqlite", "--format=fixes", "-o", "x").stdout,
    ):
        assert shown.count("".join(f"    {line}\n" for line in diffs[0])) == 1
    assert "Replace line 3 of https://docs.org.example/robots.txt" in terminal("run.sqlite")


def test_an_export_replaces_and_removes_only_its_own_files():
    fixed(with_robots(STAR))
    exported("run.sqlite", "--format=fixes", "-o", "fixes")
    Path("run.sqlite").rename("faulty.sqlite")
    assert fixed(with_robots(STAR + MAP))[0] == {}
    Path("fixes/a.example/robots.txt").write_text("mine")
    with pytest.raises(InputError, match="left untouched"):
        exported("faulty.sqlite", "--format=fixes", "-o", "fixes")
    exported("run.sqlite", "--format=fixes", "-o", "fixes")
    assert Path("fixes/a.example/robots.txt").read_text() == "mine"
    with pytest.raises(InputError, match="needs -o DIR"):
        exported("run.sqlite", "--format=fixes")


def random_robots(chance, host, hosts):
    """A robots.txt as owners write them, or none."""
    if chance.random() < 0.2:
        return 404, {}, ""
    own, other = f"https://{host}/sitemap.xml", f"https://{chance.choice(hosts)}/sitemap.xml"
    rules = [
        "Disallow: /cart",
        "Dissallow: /tmp",
        "Disallow /old",
        "Disallwo: /p0",
        "Noindex: /x",
        "Disallow: private",
        "Crawl-delay: 1",
        "Disallow: /p1",
        "Foo: bar",
        "DisallowAI: /q",
    ]
    lines = [
        "# Kept by the web team",
        chance.choice(("User-agent: *", "Useragent: *")),
        *chance.sample(rules, chance.randrange(4)),
    ]
    lines += chance.choice(
        [[]] * 6
        + [
            ["Disallow: /"],
            ["", "User-agent: GPTBot", "Disallow: /"],
            ["", "User-agent: anthropic-ai", "Disallow: /"],
        ]
    )
    declared = [
        f"Sitemap: {own}",
        "Sitemap: /sitemap.xml",
        f"Sitemap: {host}/sitemap.xml",
        f"Site-map: {own}",
        f"Sitemap: {other}",
        f'Sitemap: "{own}"',
        own,
    ]
    declared += [
        "Sitemap: http://localhost:1313/sitemap.xml",
        "Sitemap: {{ site.url }}/sitemap.xml",
        f"Sitemap: https://{host}/gone.xml",
        f"Sitemap: {own} {other}",
    ]
    for line in chance.sample(declared, chance.randrange(3)):
        lines.insert(chance.choice((1, len(lines))), line + chance.choice(("", " # note")))
    return chance.choice(("\n", "\r\n")).join(lines) + chance.choice(("", "\n"))


def random_organisation(chance):
    hosts = [
        HOST,
        *chance.sample(
            ["docs.a.example", "blog.a.example", "shop.a.example", "staging.a.example"],
            chance.randrange(4),
        ),
    ]
    web = {}
    for host in hosts:
        site = tidy_site(host, "/p0", "/p1") | {"/robots.txt": random_robots(chance, host, hosts)}
        if chance.random() < 0.15:
            del site["/sitemap.xml"]
        elif chance.random() < 0.3:
            pages = (
                f"https://{one}{path}"
                for one in dict.fromkeys((host, chance.choice(hosts)))
                for path in ("/", "/p0", "/p1")
            )
            site["/sitemap.xml"] = urlset(*pages)
        web[host] = site
    Path("siblings.txt").write_text(
        "\n".join(["docs.a.example", *(host for host in hosts[1:] if chance.random() < 0.5)])
    )
    return web


def failing(results):
    return {(row["check"], row["subject"]) for row in results.findings if row["outcome"] == "fail"}


@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 130), marks=pytest.mark.slow)])
def test_the_written_fixes_mend_their_findings_and_bring_no_new_one(seeds, monkeypatch, tmp_path):
    mended = set()
    for seed in seeds:
        (tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(tmp_path / str(seed))
        web = random_organisation(random.Random(seed))
        options = {"siblings": "siblings.txt", "owner": seed % 2 == 0, "whole": seed % 4 < 2}
        before = run_in_memory(web, HOST, **options)
        exported("run.sqlite", "--format=fixes", "-o", "fixes")
        for path in Path("fixes").glob("*/robots.txt"):
            old, new = web[path.parent.name]["/robots.txt"], path.read_bytes()
            web[path.parent.name]["/robots.txt"] = new
            assert access(old) == access(new) and comments(old) == comments(new), seed
        after = run_in_memory(web, HOST, output="after.sqlite", **options)
        open_ones = {(row["check"], row["subject"]) for row in before.edits if row["decision"]}
        promised = {(row["check"], row["subject"]) for row in before.edits} - open_ones
        assert not promised & failing(after), seed
        assert not failing(after) - failing(before), seed
        mended |= {check for check, _ in promised}
    assert len(mended) >= (5 if len(seeds) < 100 else 9)


def as_text(file):
    return "" if isinstance(file, tuple) else file.decode() if isinstance(file, bytes) else file


def comments(file):
    return [line.partition("#")[2] for line in as_text(file).splitlines() if "#" in line]


def access(file):
    rules = robots_txt.parse(
        as_text(file).encode(), "https://a.example/robots.txt"
    ).rules_of_crawler
    return [
        rules(agent).allows(path)
        for agent in ("Googlebot", "GPTBot", "*")
        for path in ("/", "/p0", "/p1", "/tmp", "/old", "/q", "/private")
    ]
