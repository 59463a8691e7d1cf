import csv
import io
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import lxml.html
import pytest
from markdown_it import MarkdownIt
from support import COMMAND, ROOT, Results, audit, cli, program, require, shared

from audit_spider import write_report
from audit_spider.analysis.rates import Rate
from audit_spider.report import render
from audit_spider.store.runfile import RunFile
from audit_spider.tools.demo.documents import robots, tidy_site, urlset

HOSTILE = [
    '"><script>window.hacked=1</script><img src=x onerror=window.hacked=1>',
    "javascript:window.hacked=1",
    "`` [click](javascript:x) ![i](https://evil.example/i.png) | **bold** <b>b</b>",
    "https://evil.example/`<i>x</i>`[a](b).xml",
    "\x1b[2J\x1b]0;title\x07\u202e",
    "=HYPERLINK(1)",
    "{{ 7 * 7 }}",
]


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weeks")
    for week in (1, 2, 3):
        cli("demo", "-q", "--week", week, "-o", folder / f"{week}.sqlite")
    return sorted(folder.glob("*.sqlite"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Opens a report. The test fails if it logs anything or asks for anything but itself."""
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("request", lambda r: r.url.startswith("file:") or trouble.append(r.url))

    def visit(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield visit
    page.close()
    assert trouble == []


def report(*words):
    cli("report", *words, "-o", "report.html")
    return lxml.html.fromstring(Path("report.html").read_text())


def text(page, element_id):
    return " ".join(page.get_element_by_id(element_id).text_content().split())


def bars(page, chart):
    rows = page.get_element_by_id(f"chart-{chart}").iter("tr")
    return {row[0].text: int(row[-1].text.replace(",", "")) for row in rows}


@pytest.mark.parametrize(
    ("sites", "of", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (29, 29, (0.8830, 1)), (0, 0, (0, 1))],
)
def test_wilson_intervals(sites, of, interval):
    assert Rate(sites, of, 0).interval == pytest.approx(interval, abs=1e-4)


def test_rounding_never_hides_the_few():
    assert (render.percent(1e-5, 10**5), render.percent(0.998, 150)) == ("<0.1%", ">99%")


def test_the_headline_keeps_unknowns_outside_its_rates(weeks):
    page = report(weeks[0])
    assert "made up" in page.find_class("notice")[0].text
    assert "6 86% of 7 that answered95% interval 49–97%" in text(page, "stage-has_robots")
    assert "1 blocked and 1 unknown" in text(page, "unknowns")
    assert "2 of 7" in text(page, "strict") and "3 of 7" in text(page, "loose")
    assert "adds 1 site. Redirects alone explain 1" in text(page, "gap")
    assert "not a random sample" in text(page, "headline")
    assert list(bars(page, "siblings").values()) == [2, 1, 1, 0]
    assert "By sector" in text(page, "groups") and "By rank band" in text(page, "groups")
    assert "demo.csv" in text(page, "method")


def test_several_runs_in_any_order_give_a_trend(weeks):
    page = report(*reversed(weeks))
    assert "10 domains in common. The rates are of the 7 that answered" in text(page, "trend")
    assert "sibling.invisible" in text(page, "change-fixed")
    assert "edge.rewritten" in text(page, "change-new")


@pytest.mark.parametrize("name", ["report.html", "report.md"])
@pytest.mark.parametrize("domains", [["https://LAB.example/"], ["lab.example", "tidy.example"]])
def test_a_client_sees_nothing_of_the_others(weeks, name, domains):
    written = write_report(weeks, name, domain=domains).read_text()
    named = set(re.findall(r"\w[\w-]*\.example", written))
    assert named == {"lab.example", *domains[1:]}
    assert "demo.csv" not in written and "Research" not in written


def test_filtering_in_a_browser(weeks, visit):
    page = visit(write_report(weeks[:2], "report.html"))

    def shown():
        return {site.get_attribute("data-domain") for site in page.locator(".site:visible").all()}

    assert len(shown()) == 10
    page.fill("#search", "ALIGNMENT")
    assert shown() == {"lab.example"}
    page.fill("#search", "nothing-like-this")
    assert shown() == set() and page.is_visible("#no-match")
    page.fill("#search", "")
    page.select_option("#level", "error")
    assert shown() == {"blog.example", "shop.example"}
    page.click("#expand")
    assert page.locator(".finding:visible").count() == 4
    page.click(".check:has([data-show='sibling.invisible']) summary")
    page.click("[data-show='sibling.invisible']")
    assert shown() == {"lab.example"} and page.inner_text("#shown") == "1 of 10 sites"
    page.reload()
    page.click("#expand")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_hostile_text_stays_text(serve, visit):
    web = serve({"a.example": tidy_site("a.example"), "b.example": tidy_site("b.example")})
    with Path("list.csv").open("w") as file:
        csv.writer(file).writerows([("domain", "who"), *((d, HOSTILE[0]) for d in web.sites)])
    audit(web, "--list", "list.csv", "--profile", "survey", output="old.sqlite")
    web.sites["a.example"]["/robots.txt"] = robots(*HOSTILE, rules="\n".join(HOSTILE))
    summary = audit(web, "--list", "list.csv", "--profile", "survey").done.stdout
    runs = ["old.sqlite", "run.sqlite"]

    page = visit(write_report(runs, "report.html", title=HOSTILE[0]))
    assert page.evaluate("window.hacked") is None
    assert page.locator("img").count() == 0 and page.locator("script").count() == 1
    assert "<script>window.hacked" in page.text_content("#changes")
    links = [link.get_attribute("href") for link in page.locator("a").all()]
    assert not [link for link in links if "evil" in link or not link.startswith(("#", "https:"))]

    written = write_report(runs, "report.md").read_text()
    rendered = lxml.html.fromstring(MarkdownIt().enable("table").render(written))
    assert not rendered.xpath("//a | //img | //script | //b | //i | //em")
    assert HOSTILE[2] in rendered.text_content() and HOSTILE[6] in rendered.text_content()

    table = cli("export", "run.sqlite", "--table", "declarations", "--format", "csv").stdout
    assert "'=HYPERLINK(1)" in [row["raw"] for row in csv.DictReader(io.StringIO(table))]
    for shown in (summary, cli("diff", *runs).stdout, table, written, page.content()):
        assert not re.search("[\x1b\x07\u202e]", shown)


def test_ten_thousand_bad_urls_are_one_entry(serve):
    site = {
        "/robots.txt": robots("https://a.example/sitemap.xml", rules="Disallow: /x/"),
        "/sitemap.xml": urlset(*(f"https://a.example/x/{n}" for n in range(10_000))),
    }
    audit(serve({"a.example": tidy_site("a.example") | site}), "a.example")
    (entry,) = report("run.sqlite").xpath("//*[@data-check='agreement.sitemap-disallowed']")
    assert "× 10,000" in entry.text_content() and "9,975 more" in entry.text_content()
    assert Path("report.html").stat().st_size < 50_000


def test_what_does_not_fit_is_counted(weeks, monkeypatch):
    monkeypatch.setattr(render, "MOST_SITES", 3)
    page = lxml.html.fromstring(write_report(weeks[0], "report.html").read_text())
    assert "The other 7 are left to the export" in text(page, "left-to-export")
    kept = [site.get("data-domain") for site in page.find_class("site")]
    assert kept == ["news.example", "shop.example", "blog.example"]


def test_a_run_with_nothing_to_show_still_reports(serve):
    audit(serve({}), "a.example", "b.example", status=3)
    assert "Too little could be read" in report("run.sqlite").text_content()
    run = Results("run.sqlite").path
    with RunFile.open(run, write=True) as file, file.transaction():
        file.forget(["a.example", "b.example"])
    assert "yet to audit 2 domains" in report(run).text_content()
    assert "yet to audit 2 domains" in write_report(run, "report.md").read_text()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-o", "report.pdf"], ".html or .md"),
        (["--domain", "www.lab.example"], "did you mean lab.example?"),
        (["--by", "client"], "rank, suffix, sector"),
        (["missing.sqlite"], "cannot open"),
    ],
)
def test_bad_input_is_explained(weeks, words, said):
    assert said in cli("report", weeks[0], *words, status=2).stderr
    assert not list(Path().iterdir())


def test_the_corpus_report_agrees_with_the_declarations_table():
    replay = shared("tools/replay.py")
    sealed = subprocess.run([sys.executable, replay, "true"], capture_output=True)
    require(sealed.returncode == 0, "root, for a sealed network")
    run = '"$@" run -q --list $HOSTS --profile survey --allow-private -o run.sqlite'
    subprocess.run([sys.executable, replay, "sh", "-c", run, "sh", *COMMAND], check=True)
    lines, page = Results("run.sqlite").declarations, report("run.sqlite")

    def sites(column, *relations):
        return len({line["domain"] for line in lines if line[column] in relations})

    relations = Counter(line["relation"].replace("_", " ") for line in lines)
    assert len(lines) > 500 and +Counter(bars(page, "relations")) == relations
    strict = sites("relation", "sibling", "third_party")
    loose = sites("relation_to_requested", "sibling", "third_party", "www_variant")
    assert f"% {strict:,} of" in text(page, "strict") and f"% {loose:,} of" in text(page, "loose")
    declaring = len({line["domain"] for line in lines})
    assert f"sitemap {declaring:,} " in text(page, "stage-declares_sitemap")
    uses = {(d["sitemap_host"], d["domain"]) for d in lines if d["relation"] == "third_party"}
    assert bars(page, "third-parties").items() <= Counter(host for host, _ in uses).items()


def test_the_benchmark_runs():
    script = ROOT / "scripts" / "benchmark_report.py"
    command = [sys.executable, script, "--domains", "200", "-o", "report.html"]
    subprocess.run(command, check=True, capture_output=True)
    page = lxml.html.fromstring(Path("report.html").read_text())
    assert "120 86% of 140" in text(page, "stage-has_robots")
    assert "11–100" in text(page, "groups") and ".co.uk" in text(page, "groups")
