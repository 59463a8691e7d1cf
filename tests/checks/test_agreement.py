"""The pages that a sitemap, a feed or llms.txt lists, and those that the user pins."""

from pathlib import Path

import pytest
from support.memory import findings, fired
from support.shops import shop, whole
from support.sites import GOOD, HOME, POST, altered, causes, rules

from audit_spider.core.scope import Ignore
from audit_spider.tools.demo.documents import NOINDEX, atom, html, redirect, robots, urlset

PAGE = "https://@/page"
SCRIPT = '<script src="/app.js"></script>'
LISTS = {
    "sitemap": {"/sitemap.xml": urlset(HOME, POST, PAGE)},
    "feed": {"/feed.xml": atom(POST, PAGE)},
    "llms": {"/llms.txt": "# Site\n\n- [Page](/page)\n"},
}
FAULTS = {
    "disallowed": rules("Disallow: /page") | {"/page": html("Page")},
    "broken": {"/page": (500, {}, "")},
    "noindex": {"/page": html("Page", head=NOINDEX)},
    "not-canonical": {"/page": html("Page", head='<link rel="canonical" href="/">')},
    "soft-404": {"/page": html("Page not found | Site")},
}


def text(words):
    return " ".join(f"word{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(words))


@pytest.mark.parametrize(
    "check",
    [
        "agreement.sitemap-disallowed",
        "agreement.sitemap-broken",
        "agreement.sitemap-noindex",
        "agreement.sitemap-not-canonical",
        "agreement.sitemap-soft-404",
        "agreement.feed-disallowed",
        "agreement.feed-broken",
        "agreement.feed-noindex",
        "agreement.feed-not-canonical",
        "agreement.feed-soft-404",
        "agreement.llms-disallowed",
        "agreement.llms-broken",
        "agreement.llms-noindex",
        "agreement.llms-not-canonical",
        "agreement.llms-soft-404",
    ],
)
def test_each_fault_of_each_list(check):
    source, _, fault = check.removeprefix("agreement.").partition("-")
    assert fired(altered(LISTS[source] | FAULTS[fault])) == {check}


def test_the_good_site_has_no_finding():
    assert fired(altered({})) == fired(altered({}), owner=True) == set()


@pytest.mark.parametrize(
    "reply", [redirect("/"), html("Moved", head='<meta http-equiv=refresh content="10; url=/">')]
)
def test_sitemap_redirect(reply):
    assert fired(altered(LISTS["sitemap"] | {"/page": reply})) == {"agreement.sitemap-redirect"}


@pytest.mark.parametrize("status", [401, 403, 429, 503, 504, 508, 524])
def test_a_refusal_or_a_busy_server_is_unknown(status):
    site = altered(LISTS["sitemap"] | {"/page": (status, {}, "")})
    assert fired(site) == {"agreement.sitemap-broken?"}


def test_an_unescaped_hash_is_named():
    [row] = findings(altered({"/sitemap.xml": urlset(HOME, POST, "https://@/tags/c#/")}))
    assert "%23" in row.message


def test_one_server_error_is_forgiven():
    blips = iter([(500, {}, "")])
    assert fired(altered({"/post": lambda _: next(blips, html("Back"))})) == set()


@pytest.mark.parametrize(
    ("home", "missing", "is_soft_404"),
    [
        (GOOD["/"], html("Sorry, there is nothing here"), True),
        (GOOD["/"], None, True),
        (html("Home", head=SCRIPT + '<link rel=canonical href="/">') + text(300), None, True),
        (html("App", head=SCRIPT) + text(20), None, False),
    ],
)
def test_what_a_site_shows_for_any_missing_path(home, missing, is_soft_404):
    site = altered(LISTS["sitemap"] | {"/": home, "*": missing or home, "/index.html": home})
    assert fired(site) == ({"agreement.sitemap-soft-404"} if is_soft_404 else set())


@pytest.mark.parametrize("blank", ["", "\ufeff \r\n"])
def test_a_listed_page_that_is_empty_is_a_soft_404(blank):
    page = {"/page": (200, {"Content-Type": "text/html"}, blank)}
    [row] = findings(altered(LISTS["sitemap"] | page))
    assert (row.check, row.message) == (
        "agreement.sitemap-soft-404",
        "it answers 200, but is empty",
    )
    assert not fired(altered(page | {"/post": html("A post") + '<iframe src="/page"></iframe>'}))
    assert fired(altered(page), pages=("/page",), max_pages=0) == {"agreement.pinned-unfit"}
    file = {"/page": (200, {"Content-Type": "text/plain"}, blank)}
    assert not fired(altered(LISTS["sitemap"] | file))


@pytest.mark.parametrize(("has_home", "cause"), [(True, "site.pages-lost"), (False, "site.down")])
def test_a_site_of_empty_pages_is_one_error(has_home, cause):
    paths = [f"/p{n}" for n in range(5)]
    blank = 200, {"Content-Type": "text/html"}, ""
    site = dict.fromkeys(paths, blank) | {
        "/": html("Home", *paths) if has_home else blank,
        "/sitemap.xml": urlset(*(f"https://a.example{path}" for path in ("/", *paths))),
    }
    assert causes(findings({"a.example": site}), "error") == {cause}


def test_a_soft_404_quotes_the_words_that_decide():
    page = "<html><title>Shop</title><p>Oh dear. This page does not exist. Try again."
    [row] = findings(altered(LISTS["sitemap"] | {"/page": page}))
    assert row.message == 'it answers 200, but says "this page does not exist"'


def test_a_markdown_link_never_leads_to_an_application_shell():
    shell = html("App", head=SCRIPT)
    site = altered(dict.fromkeys(("/", "/post", "/post.md", "*"), shell))
    assert fired(site) == {"agreement.llms-soft-404"}


@pytest.mark.parametrize("query", ["title=A&diff=9&oldid=8", "rev=17&do=diff"])
def test_a_wiki_may_hide_the_revisions_in_its_feed(query):
    wiki = {"/feed.xml": atom(f"{PAGE}?{query}")} | FAULTS["noindex"]
    assert fired(altered(wiki)) == set()


@pytest.mark.parametrize(
    ("agent", "expected"), [("Googlebot", set()), ("*", {"agreement.llms-disallowed"})]
)
def test_markdown_copies_may_be_closed_to_search_engines(agent, expected):
    file = robots(
        "https://@/sitemap.xml", rules=f"Allow: /\n\nUser-agent: {agent}\nDisallow: /*.md$"
    )
    assert fired(altered({"/robots.txt": file})) == expected


@pytest.mark.parametrize("fault", ["disallowed", "broken", "noindex", "soft-404"])
@pytest.mark.parametrize("pin", ["/page", "https://a.example/page"])
def test_a_pinned_page_is_examined_beyond_the_sample(fault, pin):
    site = altered(FAULTS[fault])
    assert fired(site, pages=(pin,), max_pages=0) == {"agreement.pinned-unfit"}
    assert fired(site, pages=("/post",)) == set()


@pytest.mark.parametrize(
    ("path", "severity"),
    [("/user-guide", "warning"), ("/user/me", "info"), ("/search-results", "info")],
)
def test_a_hidden_page_with_traffic_is_as_meant_only_if_it_is_a_utility(path, severity):
    Path("clicks.csv").write_text(f"url,clicks\nhttps://a.example{path},50\n")
    results = whole(shop(1) | {path: html("Page", head=NOINDEX)}, page_list="clicks.csv")
    assert [(row["check"], row["severity"]) for row in results.findings] == [
        ("agreement.pinned-unfit", severity)
    ]


def test_a_block_of_everything_explains_each_blocked_page_and_is_as_severe():
    site = altered(rules("Disallow: /"))
    rows = findings(site)
    assert causes(rows) == causes(rows, "error") == {"robots.all-blocked"}
    assert {row.cause for row in rows} == {None, "robots.all-blocked"}
    rows = findings(site, owner=True, ignores=(Ignore("robots.all-blocked", "*", "not yet live"),))
    assert {row.ignored for row in rows} == {"not yet live"}


def test_an_allow_list_does_not_explain_what_is_closed_to_a_named_crawler():
    site = altered(rules("Disallow: /\n\nUser-agent: Googlebot\nDisallow: /post"))
    assert causes(findings(site, owner=True), "error") == {"agreement.sitemap-disallowed"}


def test_a_soft_404_in_another_language():
    site = altered(LISTS["sitemap"] | {"/page": html("Seite nicht gefunden")})
    assert fired(site) == {"agreement.sitemap-soft-404"}
