"""Any valid registry gives files that other parsers read and that our own audit passes."""

import json
import re
import tempfile
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path
from unittest import mock
from urllib.parse import quote, unquote
from xml.etree import ElementTree

import feedparser
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from protego import Protego
from support import requested
from support.registries import ADMISSION, HOST, ORIGIN, findings_of

from audit_spider.formats import sitemap
from audit_spider.tools.contract import build_contract, recording
from audit_spider.tools.demo.documents import html

AS_OF = "2025-01-01"
TRAPS = ["<b>", "]]>", "&amp;", "[a](b)", "\n# ", "`", "*", "\\", "1. ", "- ", '"', "![", "&#x41;"]
texts = (
    st.lists(st.sampled_from(TRAPS) | st.text(st.characters(exclude_categories=["C"])), max_size=3)
    .map("".join)
    .filter(str.split)
)
# Few letters, so that one path is often the start of another.
names = st.text("ab", min_size=1, max_size=2) | st.text(
    "ab-&'()*$%; é東[+=", min_size=1, max_size=4
)
routes = st.lists(names, min_size=1, max_size=2).map(lambda parts: "/" + "/".join(parts))
zones = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))
moments = st.dates(date(1990, 1, 1), date(2024, 1, 1)) | st.builds(
    lambda seconds, zone: datetime.fromtimestamp(seconds, zone),
    st.integers(0, 1_700_000_000),
    zones,
)


@st.composite
def registries(draw):
    feeds = draw(st.lists(st.sampled_from(["/feed.xml", "/ä b/atom.xml", "/x.atom"]), unique=True))
    required = {"title": texts, "summary": texts, "published": moments.map(lambda m: m.isoformat())}
    optional = {
        "author": texts,
        "updated": st.sampled_from(["2024-02-02", "2024-03-03T01:02:03.456-08:00"]),
        "source": st.just("https://source.example/?a=1&b=<2>#part"),
        **({"feed": st.sampled_from(feeds)} if feeds else {}),
    }
    hidden = {
        "lifecycle": st.sampled_from(["indexable", "quarantined", "draft"]),
        "admission": st.sampled_from([ADMISSION, ADMISSION | {"reassess": "2030-01-01"}]),
    }
    paths = routes.filter(lambda path: path == path.strip() and not re.search("%[ab]{2}", path))
    pages = []
    for path in draw(st.lists(paths | st.just("/"), min_size=1, max_size=7, unique=True)):
        record = st.fixed_dictionaries(required, optional=optional | (hidden if pages else {}))
        twin = {"markdown": f"{path.rstrip('/')}/index.md"} if draw(st.booleans()) else {}
        pages.append({"path": path, **draw(record), **twin})
    site = {"origin": ORIGIN, "author": draw(texts), "title": draw(texts), "summary": draw(texts)}
    feeds = [{"path": path, "title": draw(texts), "updated": "2020-02-02"} for path in feeds]
    return {"site": site, "feeds": feeds, "pages": pages}


def is_admitted(page):
    lapsed = page.get("admission", {}).get("reassess", "9999") < AS_OF
    return page.get("lifecycle", "indexable") == "indexable" and not lapsed


def one_line(text):
    return " ".join(text.split())


def path_of(url):
    return unquote(url.removeprefix(ORIGIN))


def sitemap_paths(folder, name):
    root = ElementTree.parse(folder / name).getroot()
    paths = [path_of(loc.text) for loc in root.findall(f"*/{{{sitemap.NAMESPACE}}}loc")]
    if root.tag.endswith("urlset"):
        return paths
    return [path for part in paths for path in sitemap_paths(folder, part[1:])]


def check_feeds(folder, data, admitted):
    for feed in data["feeds"]:
        with (folder / feed["path"][1:]).open("rb") as file:
            parsed = feedparser.parse(file)
        assert (parsed.bozo, parsed.version) == (False, "atom10")
        wanted = {page["path"]: page for page in admitted if page.get("feed") == feed["path"]}
        assert sorted(path_of(entry.id) for entry in parsed.entries) == sorted(wanted)
        times = [datetime.fromisoformat(entry.updated) for entry in parsed.entries]
        latest = max(times, default=datetime(2020, 2, 2, tzinfo=UTC))
        assert datetime.fromisoformat(parsed.feed.updated) == latest
        for entry in ElementTree.parse(folder / feed["path"][1:]).findall("{*}entry"):
            page = wanted[path_of(entry.findtext("{*}id"))]
            assert entry.findtext("{*}title") == one_line(page["title"])
            assert entry.findtext("{*}summary") == one_line(page["summary"])


def check_llms(folder, data, admitted):
    tokens = MarkdownIt().parse((folder / "llms.txt").read_text())
    lines = [token.children for token in tokens if token.type == "inline"]
    assert {part.type for line in lines for part in line} <= {"text", "link_open", "link_close"}
    text = ["".join(part.content for part in line) for line in lines]
    assert text[:2] == [one_line(data["site"]["title"]), one_line(data["site"]["summary"])]
    items = {
        path_of(line[0].attrs["href"]): words
        for line, words in zip(lines, text, strict=True)
        if line[0].type == "link_open"
    }
    assert items == {
        page.get(
            "markdown", page["path"]
        ): f"{one_line(page['title'])}: {one_line(page['summary'])}"
        for page in admitted
    }


def render_pages(folder, data):
    """As a template would, from the map."""
    table = json.loads((folder / "robots-meta.json").read_text())
    for number, page in enumerate(data["pages"]):
        row, place = table.get(page["path"], table["*"]), folder / page["path"][1:]
        head = f'<meta name="robots" content="{row["robots"]}">'
        place.mkdir(parents=True, exist_ok=True)
        (place / "index.html").write_text(html(f"Page {number}", head=head))
        (place / "index.md").write_text("# The same in Markdown")


@settings(
    derandomize=True,
    max_examples=80,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # shrinking a failure takes five minutes
)
@given(registries(), st.sampled_from([2, sitemap.MAX_ENTRIES]))
@pytest.mark.slow
def test_built_files_are_read_by_others_and_pass_the_audit(data, most_entries):
    admitted = list(filter(is_admitted, data["pages"]))
    with tempfile.TemporaryDirectory() as scratch:
        folder, source = Path(scratch, "site"), Path(scratch, "site.json")
        source.write_text(json.dumps(data))
        with mock.patch.object(sitemap, "MAX_ENTRIES", most_entries):
            build_contract(source, folder, as_of=AS_OF)

        rules = Protego.parse((folder / "robots.txt").read_text())
        assert list(rules.sitemaps) == [f"{ORIGIN}/sitemap.xml"]
        for page in data["pages"]:
            allowed = rules.can_fetch(ORIGIN + quote(page["path"], safe="/&'()*$;+="), "bot")
            assert allowed == (page.get("lifecycle") != "draft")
        assert sorted(sitemap_paths(folder, "sitemap.xml")) == sorted(p["path"] for p in admitted)
        check_feeds(folder, data, admitted)
        check_llms(folder, data, admitted)

        render_pages(folder, data)
        # The folder answers every request. A visitor obeys robots.txt; the owner sees drafts too.
        for contract in (None, recording.record(str(source), AS_OF)):
            owner = contract is not None
            config = requested(site_dir=str(folder), delay=0, owner=owner, contract=contract)
            rows = findings_of(config, HOST)
            assert [row for row in rows if row[3] != "info" or row[0] == "internal.error"] == []
