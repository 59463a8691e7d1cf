"""Jobs that readers do with a report, from start to end, in Chromium and in Firefox."""

import csv
import functools
import io
import re

import pytest
from selenium.webdriver import ActionChains, Keys
from support import jobs
from support.browsers import DESKTOP, PHONE
from support.jobs import SHOP
from support.reports import client_weeks, survey_of, written

from audit_spider.report import packed

pytestmark = pytest.mark.slow

BLOCKED = "agreement.sitemap-disallowed"
GONE = {f"https://{SHOP}/blog/gone-{n}" for n in range(60)}


@pytest.fixture(scope="module")
def report_of(tmp_path_factory):
    """report_of(job, ...) is the report of a job's runs. Each is made once."""
    folder = tmp_path_factory.mktemp("jobs")
    runs_of = functools.cache(lambda job, *more: job(folder, *more))
    names = iter(range(1000))
    return functools.cache(
        lambda job, *more, **options: written(
            runs_of(job, *more), folder / f"{next(names)}.html", **options
        )
    )


@pytest.fixture
def visit(browser, report_of):
    def opened(job, *more, view="", size=DESKTOP, **options):
        return browser.open(report_of(job, *more, **options), view, size)

    return opened


def follow(page, selector):
    """Click a link to a list, and return its addresses."""
    page.click(selector)
    return listed(page)


def listed(page):
    page.until(lambda: " row" in page.text("#list-count"))
    return page.each("#list-rows tbody td:first-child", "e.innerText")


def close(page):
    page.click("#list-close")
    page.until(lambda: not page.text("#list"))


def test_a_client_finds_nothing_of_its_neighbours(visit):
    page = visit(jobs.neighbours, domains=("acme.agency.example",))
    assert "ignored: it was accepted" in page.text("#sites")
    shown = page.js("return document.documentElement.outerHTML")
    for name in ("findings", "pages"):
        visit(
            jobs.neighbours,
            domains=("acme.agency.example",),
            view=f"#list={name}&of=acme.agency.example",
        )
        assert listed(page)
        shown += page.downloaded("#list-download")
    assert not re.findall("globex|initech|nother host of yours", shown)


def test_a_filter_finds_the_sites_where_the_finding_is_folded(visit):
    page = visit(client_weeks)
    assert page.each(f".finding[data-check='{BLOCKED}']", "1") == []
    page.choose("#check", BLOCKED)
    assert page.sites() == {"blog.example"} and "Filtered to 1 site" in page.text("#shown")
    page.click("#expand")
    assert "https://blog.example/posts/a" in page.text(".finding .folded")


def test_an_address_opens_on_its_view_and_says_when_it_cannot(visit):
    page = visit(client_weeks)
    page.click("[data-domain='shop.example'] > summary")
    page.choose("#check", BLOCKED)
    visit(client_weeks, view=page.js("return location.hash"))
    assert page.in_view("#shown") and page.in_view("[data-domain='blog.example'] > summary")
    visit(client_weeks, view="#in=no-such-thing")
    assert page.in_view("#shown") and "has no figure “no-such-thing”" in page.text("#shown")
    assert page.sites() == set()
    visit(client_weeks, view="#list=pages&of=nobody.example")
    page.until(lambda: "no such list" in page.text("#list"))


def test_all_broken_pages_can_be_searched_copied_and_downloaded(visit):
    page = visit(jobs.shop)
    assert set(follow(page, "[data-check='link.broken'] .onward")) == GONE
    page.js("navigator.clipboard.writeText = async (text) => { window.copied = text; }")
    page.click("#list-copy")
    page.until(lambda: page.text("#list-copy") == "Copied")
    assert set(page.js("return window.copied").split()) == GONE
    rows = {
        row["subject"]: row
        for row in csv.DictReader(io.StringIO(page.downloaded("#list-download")))
    }
    assert rows.keys() == GONE and all(
        f"https://{SHOP}/blog/" in row["linked_from"].split() for row in rows.values()
    )
    assert rows[f"https://{SHOP}/blog/gone-0"]["listed_in"] == f"https://{SHOP}/sitemap.xml"
    page.one("#list-search").send_keys("products/0")
    page.until(lambda: listed(page) == [f"https://{SHOP}/blog/gone-59"])
    visit(jobs.shop, view=page.js("return location.hash"))
    assert listed(page) == [f"https://{SHOP}/blog/gone-59"]


def test_a_list_closes_by_button_key_and_back_and_leaves_the_reader_in_place(visit):
    page, link = visit(jobs.shop), "[data-check='link.broken'] .onward"
    for leave in (
        close,
        lambda _: ActionChains(page.driver).send_keys(Keys.ESCAPE).perform(),
        lambda _: page.driver.back(),
    ):
        follow(page, link)
        place = page.js("return scrollY")
        leave(page)
        page.until(
            lambda: not page.text("#list") and "list=" not in page.js("return location.hash")
        )
        page.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        assert place > 0 and page.js("return scrollY") == pytest.approx(place, abs=1)


def test_each_part_of_the_picture_leads_to_as_many_pages_as_it_counts(visit):
    page = visit(jobs.shop)
    assert "/blog/ 62 1 indexable 1 redirects 60 broken 31 62" in page.text(".pages")
    links = page.each(".pages a:not(svg a)", "[e.getAttribute('href'), e.innerText]")
    assert len(links) > 15
    for address, words in links[:14]:
        page.js("location.hash = arguments[0]", address)
        count = re.findall(r"\d+", words)[-1]
        page.until(lambda count=count: page.text("#list-count").startswith(f"{count} row"))
    close(page)
    assert set(follow(page, ".pages rect.is-broken")) == GONE
    close(page)
    follow(page, ".pages a[href$='section:/blog/']")
    assert ",'=Blog," in page.downloaded("#list-download")


def test_the_moves_of_a_relaunch_are_shown_alike(visit):
    page = visit(jobs.relaunch)
    assert "/products/ 30 5 kept 10 moved 15 gone" in page.text(".moves")
    lost = {f"https://{SHOP}/products/{n}" for n in range(15, 30)}
    assert set(follow(page, ".moves .legend a[href$='outcome:gone']")) == lost
    close(page)
    assert set(follow(page, ".finding a[href*='list=moves']")) == lost
    assert page.violations() == {}


def test_a_list_that_is_cut_gives_the_command_for_the_rest(browser, monkeypatch, tmp_path):
    monkeypatch.setattr(packed, "MOST_ROWS", 10)
    page = browser.open(written(jobs.shop(tmp_path)), f"#list=pages&of={SHOP}")
    assert len(listed(page)) == 10 and "first 10 of the 94 rows" in page.text("#list-cut")
    assert f"shop-0.sqlite --table pages --domain {SHOP} -o pages.csv" in page.text("#list-cut")


def test_the_disaster_leads_53_new_errors(visit):
    page = visit(jobs.bad_week)
    assert page.text(".tiles .error strong") == "53" and page.in_view(
        "#change-new li a[href='#site=z.example']"
    )
    for names in ("#change-new .name", "#clients .name", ".site .name"):
        assert page.each(names, "e.innerText")[0] == "z.example"


@pytest.mark.parametrize("owner", [False, True])
def test_a_new_disallow_is_one_error_everywhere(visit, owner):
    page = visit(jobs.newly_closed, owner)
    assert page.text("#verdict h2") == "1 error needs fixing"
    assert page.text("#verdict .counts") == "1 error" and page.text("#change-new .counts") == "1"
    assert (
        page.text(".site .counts").startswith("1 new 1 error")
        and len(page.each(".finding", "1")) == 1
    )


def test_refused_pages_have_one_figure(visit):
    page = visit(jobs.refusing)
    for part in ("#verdict", ".facts", "#method"):
        assert "151 of 400 known pages; 249 gave no clear answer" in page.text(part)
    assert f"{SHOP} 400 151 indexable 249 unread" in page.text(".pages")


def test_the_verdict_names_the_invisible_hosts(visit):
    page = visit(jobs.invisible_hosts)
    assert len(page.each(".host.invisible", "1")) == 3 and not page.each("#verdict.clear", "1")
    assert "blog.lab.example, docs.lab.example, research.lab.example" in page.text(
        "#verdict .standing"
    )


def test_the_first_screen_of_a_survey_says_what_was_not_read(visit):
    page = visit(jobs.mostly_undetermined, size=PHONE)
    assert page.in_view("#extent") and page.text("#extent").startswith(
        "28 of the 40 sites could not be checked."
    )
    assert page.in_view(".notice") and "is unfinished: it lacks 2 domains" in page.text(".notice")


def test_a_moving_rate_leads_to_who_gained_and_lost_and_to_the_lines_of_that_run(visit):
    page = visit(jobs.moving_rates)
    for figure in ("cross_host", "GPTBot"):
        for word, sites in (
            ("gained", {"s0.example", "s1.example", "s2.example"}),
            ("lost", {"s3.example"}),
        ):
            page.click(f"#trend a[href='#in=run:2:{figure}:{word}']")
            page.until(lambda sites=sites: page.sites() == sites)
    page.click("#expand")
    now, then = page.text(".site:not([hidden]) .facts").split(
        "From its robots.txt, in the run of "
    )[1:]
    assert now.startswith("2026-09-28 No Sitemap line") and then.startswith("2026-09-21")
    assert "line 33 User-agent: GPTBot line 34 Disallow: /" in then
    assert "line 55 Sitemap: https://cdn.example/s.xml" in then
    page.click("#trend a[href='#in=panel']")
    page.until(lambda: len(page.sites()) == 60)


def test_each_file_has_one_edit(visit):
    page = visit(jobs.siblings_to_edit)
    edits = dict(
        zip(
            page.each(".edit h4 code", "e.innerText"),
            page.each(".edit", "e.innerText"),
            strict=True,
        )
    )
    assert edits.keys() == {
        f"https://{name}a.example/robots.txt" for name in ("", "blog.", "docs.")
    }
    assert "-Sitemap: https://beta.a.example/sitemap.xml" in edits["https://a.example/robots.txt"]
    advice = page.text(".finding .fix")
    assert (
        "beta.a.example is closed to crawlers. Remove line 4 of https://a.example/robots.txt"
        in advice
    )
    assert "Replace line 3 of https://blog.a.example/robots.txt" in advice
    assert advice.count("Sitemap: https://maps.s3") == 1 and not re.findall(
        "Allow: /s|ublish", advice
    )
    assert page.violations() == {}


def test_a_client_is_told_what_it_can_do_itself(visit):
    page = visit(jobs.closed_to_us, domains=(SHOP,))
    assert "its robots.txt keeps the audit out" in page.text("#verdict")
    assert not re.findall(r"--\w+|audit-spider (?!report ·|\d)", page.text("body"))


def test_one_site_gets_no_survey_figure(visit):
    assert not re.findall(
        r"%|candidate|that gave a clear answer|interval", visit(jobs.shop).text("body")
    )


def test_groups_are_one_for_each_value_and_add_up(visit):
    page = visit(jobs.grouped, by=("country", "suffix"))
    rows = page.each(
        "#groups tbody tr", "[...e.children].slice(0, 5).map(cell => cell.innerText.trim())"
    )
    assert rows == [
        ["y", "3", "1", "1", "1"],
        ["x", "2", "2", "0", "0"],
        ["US", "4", "2", "1", "1"],
        ["DE", "1", "1", "0", "0"],
    ]


def paper_lines(sheet):
    return [" ".join(line.split()) for line in sheet.splitlines() if line.strip()]


def test_paper_repeats_headings_fills_its_pages_and_spares_a_watcher_the_rates(visit):
    sheets = visit(jobs.bad_week).printed()
    with_clients = [
        sheet
        for sheet in sheets
        if re.search(r"^\s*a\d\d\.example\s+1 +0 +1\b", sheet, re.MULTILINE)
    ]
    assert len(with_clients) > 1 and all("Sitemap URLs" in sheet for sheet in with_clients)
    assert "interval" not in "".join(sheets)
    for job in (client_weeks, jobs.shop):
        assert min(map(len, map(paper_lines, visit(job).printed()[:-1]))) >= 22


def test_an_open_list_is_printed_alone(visit):
    page = visit(jobs.shop, view=f"#list=pages&of={SHOP}&only=standing:broken")
    listed(page)
    paper = "".join(page.printed())
    assert set(re.findall(r"https://\S+", paper)) == GONE and "Do this first" not in paper


@pytest.mark.parametrize("size", [PHONE, DESKTOP])
@pytest.mark.parametrize("view", ["", f"#list=findings&of={SHOP}", f"#list=pages&of={SHOP}"])
def test_the_picture_and_the_lists_suit_every_reader(visit, view, size):
    page = visit(jobs.shop, view=view, size=size)
    assert not view or listed(page)
    assert page.violations() == {}
    assert not any(page.each("html, #list", "e.scrollWidth > e.clientWidth"))


def test_a_trend_suits_every_reader(visit, browser, tmp_path):
    assert visit(jobs.moving_rates).violations() == {}
    assert browser.open(written([survey_of(4, "run")]), size=PHONE).violations() == {}
