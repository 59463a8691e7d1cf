"""`contract build`: what it writes, and what it refuses."""

import json
from pathlib import Path
from xml.etree import ElementTree

import feedparser
import pytest
from jsonschema import Draft202012Validator
from protego import Protego
from support import ROOT, cli
from support.registries import ADMISSION, FEED, ORIGIN, build, page, registry

from audit_spider.core.errors import InputError
from audit_spider.formats import sitemap
from audit_spider.tools.contract import build_contract


def locations(text):
    return [element.text for element in ElementTree.fromstring(text).findall("*/{*}loc")]


def test_each_lifecycle_has_its_place():
    files = build(
        registry(
            page("/open", feed="/feed.xml", markdown="/open.md"),
            page("/held", feed="/feed.xml", lifecycle="quarantined"),
            page("/draft", feed="/feed.xml", lifecycle="draft"),
            feeds=[FEED],
            sitemaps=["https://docs.notes.example/sitemap.xml"],
        )
    )
    assert files["robots.txt"] == (
        f"User-agent: *\nDisallow: /draft\nAllow: /\n\nSitemap: {ORIGIN}/sitemap.xml\n"
        "Sitemap: https://docs.notes.example/sitemap.xml\n"
    )
    assert locations(files["sitemap.xml"]) == [f"{ORIGIN}/open"]
    assert [entry.link for entry in feedparser.parse(files["feed.xml"]).entries] == [
        f"{ORIGIN}/open"
    ]
    assert files["llms.txt"].endswith(f"## Notes\n\n- [Title]({ORIGIN}/open.md): Summary\n")
    assert {path: row["robots"] for path, row in json.loads(files["robots-meta.json"]).items()} == {
        "*": "noindex, follow",
        "/draft": "noindex, nofollow",
        "/open": "index, follow",
    }
    assert not [name for name, text in files.items() if "/held" in text]


def test_a_draft_shuts_out_no_other_page():
    drafts = [page(path, lifecycle="draft") for path in ("/", "/rust", "/site", "/a*b$")]
    others = ["/rust-tips", "/ab", "/$5-a-day"]
    rules = Protego.parse(build(registry(*drafts, *map(page, others)))["robots.txt"])
    assert not any(rules.can_fetch(ORIGIN + draft["path"], "bot") for draft in drafts)
    assert all(rules.can_fetch(ORIGIN + path, "bot") for path in (*others, "/sitemap.xml"))


def test_a_private_site_lists_nothing_and_the_old_lists_go():
    pages = page("/open", feed="/feed.xml"), page("/draft", lifecycle="draft")
    data = registry(*pages, feeds=[FEED], sitemaps=["https://b.example/s"])
    build(data)
    Path("out/index.html").write_text("mine")
    data["site"]["private"] = True
    files = build(data)
    assert sorted(files) == ["index.html", "robots-meta.json", "robots.txt"]
    assert files["robots.txt"] == "User-agent: *\nDisallow: /\n\nSitemap: https://b.example/s\n"
    assert json.loads(files["robots-meta.json"]) == {"*": {"robots": "noindex, nofollow"}}


@pytest.mark.parametrize(("limit", "value"), [("MAX_ENTRIES", 2), ("MAX_BYTES", 300)])
def test_the_sitemap_splits_past_either_limit(monkeypatch, limit, value):
    monkeypatch.setattr(sitemap, limit, value)
    files = build(registry(*(page(f"/{number}") for number in range(5))))
    parts = [files[url.removeprefix(f"{ORIGIN}/")] for url in locations(files["sitemap.xml"])]
    assert [len(locations(part)) for part in parts] == [2, 2, 1]
    assert max(map(len, parts)) <= 300
    files = build(registry(page("/0"), page("/1")))
    assert [name for name in files if name.startswith("sitemap")] == ["sitemap.xml"]


def test_dates_come_from_the_records_and_order_does_not_matter():
    pages = [
        page("/a", feed="feed.xml", updated="2024-03-01T08:00:00+0900"),
        page("/b", feed="feed.xml", published="2024-02-29T23:30:00Z"),
    ]
    feeds = [FEED | {"updated": "2020-01-01"}, FEED | {"path": "/e.xml", "updated": "2021-05-06"}]
    files = build(registry(*pages, feeds=feeds))
    assert files == build(registry(*pages[::-1], feeds=feeds[::-1]), "again")
    assert feedparser.parse(files["feed.xml"]).feed.updated == "2024-02-29T23:30:00Z"
    assert feedparser.parse(files["e.xml"]).feed.updated == "2021-05-06T00:00:00Z"


def test_a_lapsed_page_leaves_all_files_together():
    old = page("/old", feed="/feed.xml", admission=ADMISSION)
    data = registry(old, page("/new", feed="/feed.xml"), feeds=[FEED])
    assert sum("/old" in text for text in build(data, as_of="2024-06-30").values()) == 4
    assert not any("/old" in text for text in build(data, as_of="2024-07-01").values())
    built = build_contract(data, "out", as_of="2024-07-01")
    assert (built.counts["lapsed"], list(built.lapsed)) == (1, ["/old"])
    assert build_contract(data, "out").unchecked == 1


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (registry(page("/a"), page("/%61/")), r"page 2 \(/%61/\).*duplicate of page 1 \(/a\)"),
        (registry(page("/é"), page("/e%cc%81")), "duplicate"),
        (registry(page("/"), page(f"{ORIGIN}/index.html")), "duplicate"),
        (registry(page("/a", markdown="/b"), page("/b")), "duplicate of the markdown of page 1"),
        (registry(page("https://other.example/a")), "page 1.*not a path of"),
        (registry(page("//other.example/a")), "not a path of"),
        (registry(page("/a/%2e%2e/b")), r"\.\. segment"),
        (registry(page("/a\nSitemap: x")), "control character"),
        (registry(page("/" + "é" * 400)), "2,048"),
        (registry(page("/sitemap.xml")), "a file that is built"),
        (registry(origin="http://notes.example"), "site: origin.*bare HTTPS"),
        (registry(origin=f"{ORIGIN}/blog"), "bare HTTPS"),
        (registry(origin="https://me@notes.example"), "bare HTTPS"),
        (registry(sitemaps=["/other.xml"]), "site: sitemap"),
        (registry(page("/a", published="2024-02-30")), r"page 1 \(/a\): published '2024-02-30'"),
        (registry(page("/a", published="2024-02-03T10:00:00")), "no time zone"),
        (registry(page("/a", published="2999-01-01")), "future"),
        (registry(page("/a", updated="2023-01-01")), "updated is before published"),
        (registry(page("/a", admission=ADMISSION | {"reassess": "2020-01-01"})), "before reviewed"),
        (registry(page("/a", titel="x")), r"page 1 \(/a\): unknown key 'titel'; did you mean"),
        (registry(colour="red"), "site: unknown key 'colour'"),
        (registry(page("/a", lifecycle="hidden")), "page 1.*lifecycle"),
        (registry(page("/a", title=7)), "title must be text"),
        (registry(page("/a", title="a\x00b")), r"U\+0000"),
        (registry(page("/a", source="javascript:x")), "source"),
        (registry(page("/a", feed="/none.xml")), "not the path of a feed"),
        (registry(feeds=[FEED]), r"feed 1 \(/feed.xml\).*needs an updated date"),
        (registry(feeds=[FEED | {"path": "/../feed.xml"}]), "feed 1"),
        (registry(feeds=[FEED | {"path": "/feed/"}]), "does not name a file"),
        (registry(feeds=[FEED, FEED | {"path": "/FEED.xml/a"}]), "beside feed 1"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(data, said):
    with pytest.raises(InputError, match=said):
        build_contract(data, "out")
    assert not Path("out").exists()


def test_a_failed_write_replaces_nothing():
    before = build(registry(page("/a")))
    Path("out/feed.xml").mkdir()
    with pytest.raises(InputError, match="it is a folder"):
        build_contract(registry(page("/b", feed="/feed.xml"), feeds=[FEED]), "out")
    assert {name: Path("out", name).read_text() for name in before} == before
    assert not list(Path("out").glob("*.partial"))


def test_a_build_replaces_no_file_that_it_did_not_write():
    Path("out").mkdir()
    Path("out/robots.txt").write_text("User-agent: GPTBot\nDisallow: /\n")
    with pytest.raises(InputError, match=r"robots.txt was not written by audit-spider"):
        build_contract(registry(page("/a")), "out")
    assert [path.read_text()[:18] for path in Path("out").iterdir()] == ["User-agent: GPTBot"]


def test_the_command_builds_the_example_in_the_manual():
    example = (
        (ROOT / "docs/contract.md").read_text().split("```toml site.toml\n")[1].split("```")[0]
    )
    Path("site.toml").write_bytes(b"\xef\xbb\xbf" + example.replace("\n", "\r\n").encode())
    said = cli("contract", "build", "site.toml", "-o", "out", "--as-of", "2026-01-01").stdout
    assert "4 pages: 1 indexable, 1 quarantined, 1 draft, 1 lapsed" in said
    Path("site.json").write_text('{"site": {"origin": "https://a.example", "origin": ""}}')
    assert "twice" in cli("contract", "build", "site.json", "-o", "out", status=2).stderr
    Draft202012Validator.check_schema(json.loads(cli("contract", "schema").stdout))


def test_rules_for_crawlers():
    crawlers = [{"agents": ["CCBot", "Bingbot"], "disallow": ["/big/"]}, {"agents": ["GPTBot"]}]
    data = registry(
        page("/draft", lifecycle="draft"), ai="no-training", content_signal="ai-train=no"
    )
    text = build(data | {"crawlers": crawlers})["robots.txt"]
    paths = ("/", "/big/file", "/draft")
    agents = ("Bingbot", "CCBot", "GPTBot", "ClaudeBot", "OAI-SearchBot")
    allowed = {one: [p for p in paths if Protego.parse(text).can_fetch(p, one)] for one in agents}
    assert allowed == dict(
        zip(agents, (["/"], ["/"], ["/", "/big/file"], [], ["/", "/big/file"]), strict=True)
    )
    assert text.count("Content-Signal: ai-train=no") == 3
    assert (
        "GPTBot" not in build(registry(page("/")))["robots.txt"]
    )  # the registry may take them back


@pytest.mark.parametrize("was_built", [True, False])
def test_a_build_says_what_it_would_drop(was_built):
    toml = f'[site]\norigin = "{ORIGIN}"\nauthor = "Ann"\n'
    Path("site.toml").write_text(toml)
    Path("out").mkdir()
    before = build("site.toml")["robots.txt"] if was_built else ""
    text = f"{before}\nUser-agent: GPTBot\nDisallow: /\nAllow: /press\nUser-agent: *\nDisallow: /secret\nCrawl-delay: 2\n"
    Path("out/robots.txt").write_text(text)
    said = cli("contract", "build", "site.toml", "-o", "out", status=2).stderr
    assert Path("out/robots.txt").read_text() == text

    Path("site.toml").write_text(toml + said.partition("registry:")[2])
    if not was_built:
        Path("out/robots.txt").unlink()
    after = Protego.parse(build("site.toml")["robots.txt"])
    assert [after.can_fetch(path, "GPTBot") for path in ("/", "/press")] == [False, True]
    assert (after.can_fetch("/secret", "Other"), after.crawl_delay("Other")) == (False, 2)


def test_a_rule_that_the_intent_goes_beyond_is_not_lost():
    text = build(registry())["robots.txt"]
    Path("out/robots.txt").write_text(f"{text}User-agent: GPTBot\nDisallow: /private\n")
    assert "/private" not in build(registry(ai="no-training"))["robots.txt"]


@pytest.mark.parametrize(
    ("crawlers", "words"),
    [
        ([{"agents": ["A B"]}], "not the name of one crawler"),
        ([{"agents": ["*", "A"]}], "an entry of its own"),
        ([{"agents": ["A"], "disallow": ["/a\nAllow: /"]}], "have no space"),
        ([{"agents": ["A"]}, {"agents": ["a"]}], "is also in crawler 1"),
        ([{"agent": "A"}], "did you mean 'agents'"),
    ],
)
def test_faulty_rules_for_crawlers(crawlers, words):
    with pytest.raises(InputError, match=words):
        build(registry() | {"crawlers": crawlers})


@pytest.mark.parametrize(
    ("key", "right", "wrong", "words"),
    [
        ("content_signal", "search=yes,ai-train=no,use=reference", "ai-trian=no", "names 'ai-trian'"),
        ("content_signal", "/blog/ AI-Train = No", "search=yes ai-train=no", "search as yes or no"),
        ("content_usage", "/blog/ train-ai=n, search=y", "train-ai=no", "train-ai as y or n"),
    ],
)  # fmt: skip
def test_a_statement_that_crawlers_would_skip_is_refused(key, right, wrong, words):
    build_contract(registry(**{key: right}), "out")
    assert f": {right}\n" in Path("out/robots.txt").read_text()
    with pytest.raises(InputError, match=words):
        build(registry(**{key: wrong}))


def test_an_exception_to_the_intent_is_named_and_a_contradiction_is_refused():
    crawlers = [{"agents": ["GPTBot", "Other"], "disallow": ["/private/"]}]
    assert build_contract(
        registry(ai="no-training") | {"crawlers": crawlers}, "out"
    ).exceptions == ("GPTBot",)
    with pytest.raises(InputError, match="says Content-Signal: ai-train=no"):
        build(registry(ai="open", content_signal="ai-train=no"))
