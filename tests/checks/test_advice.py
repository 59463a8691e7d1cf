"""Advice that depends on the case, since the check's own would do harm there."""

import pytest
from support.memory import findings
from support.shops import GONE, canonical
from support.sites import HOME, POST, altered

from audit_spider.checks.listed import LOOK_FIRST
from audit_spider.core.model import Reason
from audit_spider.tools.demo.documents import html, redirect, robots, urlset

WWW = "https://www.a.example"
CLOSED = robots(rules="Disallow: /")


def one(check, sites):
    [row] = [row for row in findings(sites) if row.check == check]
    return row


@pytest.mark.parametrize(("reply", "fix"), [(Reason.TIMEOUT, LOOK_FIRST), (GONE, None)])
@pytest.mark.parametrize(
    "check",
    ["agreement.sitemap-broken", "agreement.feed-broken", "agreement.llms-broken", "link.broken"],
)
def test_a_page_that_gave_no_clear_answer_is_not_to_be_removed(check, reply, fix):
    assert one(check, altered({"/post": reply, "/print": html("Print")})).fix == fix


@pytest.mark.parametrize(
    ("home", "main", "other"),
    [
        (html("Home"), "a.example", "www.a.example"),
        (redirect(f"{WWW}/"), "www.a.example", "a.example"),
        (html("Home", head=canonical(f"{WWW}/")), "www.a.example", "a.example"),
    ],
)
def test_twins_are_redirected_to_the_name_that_the_home_page_uses(home, main, other):
    twin = {"/robots.txt": CLOSED, "/": html("Home")}
    fix = one("site.twin-differs", altered({"/": home}) | {"www.a.example": twin}).fix
    assert f"that {main} serves" in fix and f"every address of {other} to" in fix


@pytest.mark.parametrize(("host", "warns"), [("staging.a.example", True), ("a.example", False)])
def test_a_test_host_is_not_to_be_the_public_base_url(host, warns):
    local = urlset(*(url.replace("https://@", "http://localhost:1313") for url in (HOME, POST)))
    row = one("site.wrong-base-url", altered({"/sitemap.xml": local}, host))
    assert ("out of the public build" in row.fix, row.paste) == (warns, f"https://{host}/")
