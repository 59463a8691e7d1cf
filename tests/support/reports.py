"""Runs of a small agency's clients, made in memory, and ways to read their reports."""

import base64
import contextlib
import gzip
import io
import json
import zipfile
from pathlib import Path

import lxml.html
from click.testing import CliRunner
from support.memory import NOW, run_in_memory

from audit_spider.cli.export import export
from audit_spider.report import summary
from audit_spider.report.content import Options
from audit_spider.report.screen import Screen
from audit_spider.runs.reporting import write_report
from audit_spider.store.runfile import RunFile
from audit_spider.tools.demo.documents import NOINDEX, html, robots, tidy_site, urlset

WEEK = 7 * 86_400
SECTORS = {
    "tidy.example": "Retail",
    "shop.example": "Retail",
    "blog.example": "Media",
    "back.example": "Media",
    "lab.example": "Research",
    "walled.example": "Research",
}
LONG_HOST = "a-research-group-with-a-very-long-name.in-a-department.lab.example"


def with_dead_pages(host, count):
    listed = urlset(f"https://{host}/", *(f"https://{host}/gone-{n}" for n in range(count)))
    return tidy_site(host) | {"/sitemap.xml": listed}


def clients(week):
    """In week 2 the blog closes a folder, and a site that was down is back with 40 dead pages."""
    closed = "Disallow: /drafts/" if week == 1 else "Disallow: /posts/"
    shop_rules = "Disallow: /cart\n\nUser-agent: GPTBot\nDisallow: /"
    down = {"*": (503, {}, "")}
    return {
        "tidy.example": tidy_site("tidy.example", "/about"),
        "shop.example": tidy_site("shop.example")
        | {"/robots.txt": robots("https://cdn.example/shop.xml", rules=shop_rules)},
        "cdn.example": {"/shop.xml": urlset("https://shop.example/")},
        "blog.example": tidy_site("blog.example", "/posts/a", "/posts/b")
        | {"/robots.txt": robots("/sitemap.xml", rules=closed)},
        "back.example": down if week == 1 else with_dead_pages("back.example", 40),
        "lab.example": tidy_site("lab.example") | {"/": html("Lab", f"https://{LONG_HOST}/")},
        LONG_HOST: {"/": html("A group")},
        "walled.example": {"*": (403, {"cf-mitigated": "challenge"}, html("Just a moment..."))},
    }


def client_weeks(folder):
    listed = folder / "clients.csv"
    listed.write_text("domain,sector\n" + "".join(f"{d},{s}\n" for d, s in SECTORS.items()))
    return [
        run_in_memory(
            clients(week),
            list_file=str(listed),
            output=folder / f"{week}.sqlite",
            now=NOW + week * WEEK,
        ).path
        for week in (1, 2)
    ]


def survey_of(count, output):
    """One in four has a relative Sitemap line, and only the last has a misspelt directive."""
    sites = {}
    for n in range(count):
        line = "/sitemap.xml" if n % 4 == 0 else f"https://s{n:03}.example/sitemap.xml"
        rules = "Dissallow: /x" if n == count - 1 else "Disallow: /x"
        sites[f"s{n:03}.example"] = {"/robots.txt": robots(line, rules=rules)}
    return run_in_memory(sites, *sites, output=output, profile="survey").path


def written(runs, output="report.html", **options):
    write_report([Path(run) for run in runs], Path(output), Options(**options))
    return Path(output).resolve()


def parsed(runs, **options):
    return lxml.html.fromstring(written(runs, **options).read_text())


def text(page, element_id):
    return " ".join(page.get_element_by_id(element_id).text_content().split())


def lists_in(page):
    """The whole lists that are packed into a report, by their name and site, as lists of rows."""
    lists = {}
    for one in page.find_class("packed"):
        columns = json.loads(gzip.decompress(base64.b64decode(one.text)))
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        lists[one.get("data-list"), one.get("data-of")] = rows
    return lists


def whole_text(path):
    """All that a report or a workbook holds, also what is compressed in it."""
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return "".join(book.read(name).decode() for name in book.namelist())
    if path.suffix != ".html":
        return path.read_text()
    page = lxml.html.fromstring(path.read_text())
    lists = json.dumps(list(lists_in(page).values()))
    for one in page.find_class("packed"):
        one.text = ""  # its letters could spell a word by chance
    return lxml.html.tostring(page, encoding="unicode") + lists


def exported(*words):
    return CliRunner().invoke(export, list(map(str, words)), catch_exceptions=False)


def terminal(path):
    """The summary that ends a run."""
    with RunFile.open(path) as run, contextlib.redirect_stdout(io.StringIO()) as shown:
        summary.show(run, Screen())
    return shown.getvalue()


def one_built_for_staging():
    """a.example has a small error. z.example lists only a staging host, which has consequences."""
    listed = urlset(*(f"https://staging.z.example/{n}" for n in range(3)))
    return {
        "a.example": tidy_site("a.example", "/tags") | {"/tags": html("Tags", head=NOINDEX)},
        "z.example": tidy_site("z.example") | {"/sitemap.xml": listed},
        "staging.z.example": {"*": (401, {}, "")},
    }
