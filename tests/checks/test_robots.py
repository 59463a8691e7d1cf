import pytest
from support.memory import findings, fired
from support.sites import MAP, altered, rules

from audit_spider.core.model import Reason
from audit_spider.tools.demo.documents import redirect, robots

FILE = "/robots.txt"


def surveyed(reply, more=None, **options):
    return fired(altered({FILE: reply} | (more or {})), profile="survey", **options)


def only(text, **options):
    (finding,) = findings(altered({FILE: text}), profile="survey", **options)
    return finding


def test_missing():
    finding = only((404, {}, ""))
    assert (finding.check, finding.paste) == (
        "robots.missing",
        "Sitemap: https://a.example/sitemap.xml",
    )


def test_unreadable():
    assert surveyed((403, {}, "")) == {"robots.unreadable?"}
    assert surveyed("<html><title>403 Forbidden</title></html>") == {"robots.unreadable?"}


def test_server_error():
    found = findings(altered({FILE: (500, {}, "")}))
    assert [(f.check, f.severity) for f in found if not f.cause] == [
        ("robots.server-error", "error")
    ]
    assert surveyed((502, {}, ""), owner=True) == {"robots.server-error"}
    assert surveyed((500, {}, "")) == {"robots.unreadable?"}


@pytest.mark.parametrize(
    "reply",
    [
        (503, {}, ""),
        (504, {}, ""),
        (429, {}, ""),
        (500, {"cf-mitigated": "challenge"}, ""),
        (500, {}, "<title>Under maintenance</title>"),
        Reason.TIMEOUT,
    ],
)
def test_a_passing_trouble_is_no_server_error(reply):
    assert surveyed(reply, owner=True) == {"robots.unreadable?"}


@pytest.mark.parametrize(("hops", "check"), [(5, "robots.all-blocked"), (6, "robots.redirects")])
def test_redirects(hops, check):
    chain = {f"/{n}": redirect(f"/{n + 1}") for n in range(1, hops)}
    chain[f"/{hops}"] = 200, {"Content-Type": "text/plain"}, "User-agent: *\nDisallow: /"
    assert surveyed(redirect("/1"), chain) == {check}


def test_a_redirect_loop():
    finding = only(redirect(FILE))
    assert (finding.check, "loop" in finding.message) == ("robots.redirects", True)


@pytest.mark.parametrize("text", ["Disallow: /", "Disallow: /\nAllow: /ads.txt"])
def test_all_blocked(text):
    assert surveyed(robots(rules=text)) == {"robots.all-blocked"}
    assert only(robots(rules=text), owner=True).severity == "error"


@pytest.mark.parametrize("between", [f"Sitemap: {MAP}", "Crawl-delay: 5", ""])
def test_merged_groups_are_explained_and_the_fix_parts_them(between):
    start, rest = f"User-agent: *\n{between}\n", "User-agent: BadBot\nDisallow: /\n"
    finding = only(start + rest)
    assert "merges with the one for BadBot on line 3" in finding.message
    assert surveyed(f"{start}{finding.paste}\n{rest}") == set()


def test_agents_that_are_listed_together_do_not_merge_by_accident():
    assert "merge" not in only("User-agent: *\nUser-agent: BadBot\nDisallow: /").message


def test_an_allow_list_is_not_told_to_remove_its_rule():
    finding = only("User-agent: Googlebot\nAllow: /\n\nUser-agent: *\nDisallow: /")
    assert (finding.check, finding.severity) == ("robots.all-blocked", "info")
    assert "remove" not in finding.fix.lower()


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ("GPTBot\nAllow: /", {"robots.group-drops-rules"}),
        ("Googlebot\nDisallow:", {"robots.group-drops-rules"}),
        ("bingbot\nCrawl-delay: 2", {"robots.group-drops-rules"}),
        ("NewBot\nAllow: /", {"robots.group-drops-rules"}),
        ("GPTBot\nAllow: /\nDisallow: /private", set()),
        ("Mediapartners-Google\nAllow: /", set()),
        ("NewBot\nCrawl-delay: 2", set()),
    ],
)
def test_group_drops_rules(group, expected):
    assert fired(altered(rules(f"Disallow: /private\n\nUser-agent: {group}"))) == expected


@pytest.mark.parametrize("opening", ["<pre>\n", "<main>"])
def test_rules_inside_html_are_obeyed(opening):
    page = f"<html><body>\n<nav>Menu</nav>{opening}{robots(MAP, rules='Disallow: /private')}</body>"
    assert fired(altered({FILE: (200, {"Content-Type": "text/html"}, page)})) == {"robots.html"}
    assert surveyed(page.replace("/private", "/")) == {"robots.html", "robots.all-blocked"}


def test_content_type():
    assert surveyed((200, {"Content-Type": "text/html"}, robots(MAP))) == {"robots.content-type"}


def test_no_https():
    def only_http(request):
        return robots() if request.scheme == "http" else Reason.REFUSED

    assert surveyed(only_http) == {"robots.no-https"}
