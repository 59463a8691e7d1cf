"""Nearly all listed pages are lost in one way."""

import pytest
from support.memory import findings
from support.sites import causes

from audit_spider.tools.demo.documents import html, redirect, tidy_site

PATHS = [f"/{letter}" for letter in "abcdef"]
ELSEWHERE = {"casino.example": {"/": html("Casino")}}


def canonical(href):
    return html("A page", head=f'<link rel="canonical" href="{href}">')


def errors(reply, paths=PATHS):
    site = tidy_site("a.example", *PATHS) | dict.fromkeys(paths, reply) | {"/gate": html("Age")}
    return causes(findings({"a.example": site} | ELSEWHERE), "warning")


@pytest.mark.parametrize(
    "reply",
    [
        redirect("/"),
        redirect("https://casino.example/", 302),
        html("Page not found"),
        canonical("/"),
        canonical("undefined/page"),
    ],
)
def test_all_pages_but_not_a_few(reply):
    assert errors(reply) == {"site.pages-lost"}
    assert "site.pages-lost" not in errors(reply, PATHS[:3])


@pytest.mark.parametrize("reply", [redirect("/gate", 302), canonical("/a")])
def test_a_gate_and_old_versions_of_a_manual_are_no_loss(reply):
    assert "site.pages-lost" not in errors(reply)
