"""The report as its readers use it, in Chromium and in Firefox."""

import subprocess

import lxml.html
import pytest
from selenium.webdriver import ActionChains, Keys
from support import program
from support.browsers import DESKTOP, PHONE
from support.reports import LONG_HOST, SECTORS, client_weeks, survey_of, written

from audit_spider.checks import CHECKS
from audit_spider.report import render

pytestmark = pytest.mark.slow

LAYOUTS = ("client", "watcher", "researcher")
RELATIVE = "robots.relative-sitemap"
DECLARING = set(SECTORS) - {"walled.example"}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    weeks, survey = client_weeks(folder), [survey_of(120, folder / "survey.sqlite")]
    pages = {
        "client": written(weeks, folder / "client.html", domains=["blog.example"]),
        "pair": written(weeks[1:], folder / "pair.html", domains=["blog.example", "lab.example"]),
        "watcher": written(weeks, folder / "watcher.html"),
        "researcher": written(weeks[1:], folder / "researcher.html"),
        "long": written(survey, folder / "long.html"),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(render, "MOST_SITES", 20)
        return pages | {"cut": written(survey, folder / "cut.html")}


@pytest.fixture
def visit(browser, reports):
    return lambda name, view="", size=DESKTOP: browser.open(reports[name], view, size)


def test_back_keeps_the_controls_and_the_list_in_step(visit, reports):
    page = visit("researcher")
    page.choose("#check", RELATIVE)
    page.driver.get(reports["client"].as_uri())
    page.driver.back()
    assert page.one("#check").get_property("value") == RELATIVE
    assert page.sites() == {"blog.example"}
    page.driver.back()
    page.until(lambda: page.sites() == set(SECTORS))
    assert page.one("#check").get_property("value") == ""


def test_the_address_holds_the_view(visit):
    page = visit("researcher")
    page.search("example")
    page.click("[data-domain='shop.example'] > summary")
    view = page.js("return location.hash")
    page.driver.refresh()
    assert page.sites(".site[open]") == {"shop.example"}
    page = visit("researcher", view)
    assert page.sites(".site[open]") == {"shop.example"} and page.in_view(".site[open] > summary")
    assert page.one("#search").get_property("value") == "example"


def test_a_site_shows_the_lines_behind_its_figures(visit):
    lines = visit("researcher", "#site=shop.example").text(".site[open] .lines")
    assert "line 4 User-agent: GPTBot line 5 Disallow: /" in lines
    assert "line 6 Sitemap: https://cdn.example/shop.xml third party" in lines


@pytest.mark.parametrize(
    ("figure", "sites"),
    [
        ("#stage-declares_sitemap", DECLARING),
        ("#strict a", {"shop.example"}),
        ("#chart-robots tr:nth-child(3) a", {"walled.example"}),
        ("#chart-third-parties a", {"shop.example"}),
        ("#groups a[href='#in=sector:Media:checked']", {"blog.example", "back.example"}),
    ],
)
def test_a_figure_leads_to_its_sites(visit, figure, sites):
    page = visit("researcher")
    page.click(figure)
    page.until(lambda: page.sites() == sites)
    assert page.in_view("#shown") and f"Filtered to {len(sites)} site" in page.text("#shown")


@pytest.mark.parametrize(
    ("words", "sites"), [("declares a sitemap", DECLARING), ("GPTBot", {"shop.example"})]
)
def test_searching_for_a_figure_finds_its_sites(visit, words, sites):
    page = visit("researcher")
    page.search(words)
    assert page.sites() == sites


def test_errors_on_a_site_that_was_down_stand_out(visit):
    page = visit("watcher")
    assert int(page.text(".tiles .error strong")) > 40
    assert page.in_view("#change-new a[href='#site=back.example']")


def test_a_client_sees_the_verdict_and_what_to_do_on_a_phone(visit):
    page = visit("client", size=PHONE)
    assert "fixing" in page.text("#verdict h2") and page.in_view("#verdict h2")
    assert page.in_view(".first h3") and page.in_view(".first .fix")
    shown = page.text("body")
    assert "Advice" not in shown and "the edge. The origin is your server" in shown


def test_a_client_with_two_domains_gets_no_survey(visit):
    page = visit("pair")
    assert page.in_view("#verdict") and page.sites() == {"blog.example", "lab.example"}
    assert "interval" not in page.text("body") and not page.each("form", "e.id")


def test_print_opens_the_sites_and_says_what_a_filter_hides(visit):
    paper = " ".join(" ".join(visit("researcher", f"#check={RELATIVE}").printed()).split())
    assert "Filtered to 1 site" in paper and "The filter hides" in paper
    assert "From its robots.txt" in paper
    paper = " ".join(" ".join(visit("long").printed()).split())
    assert "too many sites to print in full" in paper


def test_a_cut_list_keeps_some_sites_of_each_check_and_tells_how_to_get_the_rest(visit):
    page = visit("cut")
    for position in range(1, len(page.each(".check", "1")) + 1):
        page.click(f".check:nth-child({position}) summary")
        page.click(f".check:nth-child({position}) .links a")
        assert page.sites()
    page = visit("cut", f"#check={RELATIVE}")
    assert f"Showing {len(page.sites())} of the 30 sites" in page.text("#status")
    assert f"survey.sqlite --figure {RELATIVE}" in page.text("#status")
    assert "survey.sqlite -o site.html --domain s118.example" in visit(
        "cut", "#site=s118.example"
    ).text("#status")


def test_a_search_says_what_it_could_not_look_at(visit):
    page = visit("cut")
    page.search("s118")
    assert page.sites() == set() and "were not searched" in page.text("#status")


def test_a_search_finds_what_is_beyond_the_examples(visit):
    page = visit("researcher")
    assert "/gone-9" not in page.js("return document.querySelector('main').innerHTML")
    page.search("/gone-9")
    page.until(lambda: page.sites() == {"back.example"})
    page.click("#matches a")
    page.until(
        lambda: page.each("#list td.subject", "e.innerText") == ["https://back.example/gone-9"]
    )


def test_changes_lead_to_sites_where_they_are_marked(visit):
    page = visit("watcher")
    assert page.each(".diff ins", "e.textContent") == ["+ Disallow: /posts/"]
    assert page.each(".diff del", "e.textContent") == ["- Disallow: /drafts/"]
    page.click("#change-new a[href='#site=blog.example']")
    page.until(lambda: page.sites(".site[open]") == {"blog.example"})
    marked = page.each(".site[open] .finding:has(h4 .new)", "e.dataset.check")
    assert "change.urls-blocked" in marked and RELATIVE not in marked


def test_a_line_to_paste_is_copied(visit):
    page = visit("client")
    paste = f"[data-check='{RELATIVE}'] .paste"
    page.js("navigator.clipboard.writeText = async (text) => { window.copied = text; }")
    page.click(f"{paste} button")
    page.until(lambda: page.text(f"{paste} button") == "Copied")
    assert page.js("return window.copied") == "Sitemap: https://blog.example/sitemap.xml"


def test_the_keyboard_opens_sites_and_never_loses_the_focus(visit):
    page = visit("long", "#site=s118.example")
    for _ in range(25):
        keys = ActionChains(page.driver, duration=0)
        keys.key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
        assert page.in_view(".site > summary:focus")
    ActionChains(page.driver).send_keys(Keys.ENTER).perform()
    assert len(page.sites(".site[open]")) == 2


def test_the_filters(visit):
    page = visit("researcher")
    assert CHECKS[RELATIVE].title in page.one("#check").text
    assert RELATIVE not in page.one("#check").text
    page.choose("#level", "error")
    page.until(lambda: page.in_view(".site:not([hidden]) > summary"))
    page.click("#expand")
    assert page.text("#expand") == "Close all"
    page.click(".site[open]:not([hidden]) > summary")
    assert page.text("#expand") == "Open all"
    page.click("#clear")
    assert page.sites() == set(SECTORS) and page.text("#expand") == "Open all"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_phone_needs_no_scrolling_sideways_and_no_small_finger(visit, layout):
    page = visit(layout, "#open=all", PHONE)
    assert page.js("return document.documentElement.scrollWidth") <= PHONE[0]
    assert not any(page.each(".host, .host small", "e.scrollWidth > e.clientWidth"))
    assert layout == "client" or LONG_HOST in page.text(".hosts")
    controls = "nav a, td a:not(svg a), th a, .onward, .whose a, summary, button, select, input"
    assert min(page.each(controls, "e.getBoundingClientRect().height")) >= 43.5


@pytest.mark.parametrize("layout", LAYOUTS)
def test_paper_is_legible_and_leaves_no_heading_alone(visit, layout):
    page = visit(layout)
    headings = set(page.each("h2", "e.textContent"))
    assert not {text.strip().splitlines()[-1].strip() for text in page.printed()} & headings
    command = [program("pdftotext"), "-bbox", "printed.pdf", "-"]
    words = lxml.html.fromstring(subprocess.run(command, capture_output=True).stdout).iter("word")
    points = sorted(float(word.get("ymax")) - float(word.get("ymin")) for word in words)
    assert points[len(points) // 2] >= 9.5


@pytest.mark.parametrize(
    ("layout", "size"), list(zip(LAYOUTS, (PHONE, DESKTOP, DESKTOP), strict=True))
)
def test_axe_finds_no_violation(visit, layout, size):
    assert visit(layout, "#open=all", size).violations() == {}
