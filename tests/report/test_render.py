"""Fetched text stays text in every output."""

import csv
import re
from pathlib import Path

import lxml.html
import pytest
from markdown_it import MarkdownIt
from support.memory import NOW, run_in_memory
from support.reports import WEEK, parsed, terminal, text, written

from audit_spider.tools.demo.documents import robots, tidy_site

HOSTILE = [
    '"><script>window.hacked=1</script><img src=x onerror=window.hacked=1>',
    "javascript:window.hacked=1",
    "`` [click](javascript:x) ![i](https://evil.example/i.png) | **bold** <b>b</b>",
    "https://evil.example/`<i>x</i>`[a](b).xml",
    "\x1b[2J\x1b]0;title\x07\u202e",
    "/```<b>b</b>",
    "{{ 7 * 7 }}",
    "a.example`audit-spider x``audit-spider y`<b>b</b>`audit-spider z`",
]
ACTIVE = re.compile("[\x1b\x07\u202e]")


@pytest.fixture
def runs():
    sites = {"a.example": tidy_site("a.example"), "b.example": tidy_site("b.example")}
    with Path("list.csv").open("w") as file:
        csv.writer(file).writerows([("domain", "who"), *((d, HOSTILE[0]) for d in sites)])
    run_in_memory(sites, list_file="list.csv", output="old")
    rules = [*HOSTILE, *(f"Disallow: /{one}" for one in HOSTILE)]
    rules += [f"User-agent: {HOSTILE[0]}", "Disallow: /"]
    sites["a.example"]["/robots.txt"] = robots(*HOSTILE, rules="\n".join(rules))
    run_in_memory(sites, list_file="list.csv", output="new", now=NOW + WEEK)
    return ["old", "new"]


@pytest.mark.parametrize("domains", [[], ["a.example"]])
def test_in_html(runs, domains):
    page = parsed(runs, title=HOSTILE[0], domains=domains)
    assert not page.xpath("//img | //*[@onerror]") and len(page.xpath("//script")) == 1
    assert "<script>window.hacked" in text(page, "changes")
    links = page.xpath("//a/@href")
    assert not [link for link in links if "evil" in link or not link.startswith(("#", "https:"))]
    assert not ACTIVE.search(Path("report.html").read_text())


@pytest.mark.parametrize("domains", [[], ["a.example"]])
def test_in_markdown(runs, domains):
    report = written(runs, "report.md", domains=domains).read_text()
    rendered = lxml.html.fromstring(MarkdownIt().enable("table").render(report))
    assert not rendered.xpath("//a | //img | //script | //b | //i | //em")
    assert HOSTILE[2] in rendered.text_content() and HOSTILE[6] in rendered.text_content()
    assert not ACTIVE.search(report)


def test_on_a_terminal(runs):
    shown = terminal("new")
    assert "<script>" in shown and not ACTIVE.search(shown)
