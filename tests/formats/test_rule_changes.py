import pytest

from audit_spider.formats import robots
from audit_spider.formats.rule_changes import changed_rules

ALL = "User-agent: *\n"


def lines(old, new):
    parsed = (robots.parse(text.encode(), "https://a.example/robots.txt") for text in (old, new))
    return {("+" if c.added else "-", c.text, " ".join(c.agents)) for c in changed_rules(*parsed)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"{ALL}Disallow: /a\nDisallow: /b", f"# Hi\r\n{ALL}disallow:/b # why\r\n\r\nDisallow: /a"),
        (f"{ALL}Disallow: /a", f"{ALL}Disallow: /a*\nDisallow: /a\nAllow: /"),
        (f"{ALL}Disallow: /café", f"{ALL}Disallow: /caf%C3%A9"),
        (f"{ALL}Disallow:", f"{ALL}Allow: /"),
        ("", f"{ALL}Allow: /a"),
        ("User-agent: A\nUser-agent: B\nDisallow: /x", "User-agent: b\nDisallow: /x\nUser-agent: a\nDisallow: /x"),
        (f"{ALL}Disallow: /a", f"{ALL}Disallow: /a\nUser-agent: Googlebot\nDisallow: /a"),
    ],
)  # fmt: skip
def test_the_same_meaning_is_no_change(old, new):
    assert lines(old, new) == set()


def test_rules_are_named_with_their_agents():
    old = f"{ALL}Disallow: /a\nUser-agent: bingbot\nDisallow: /b"
    new = f"{ALL}Disallow: /*.css\nUser-agent: bingbot\nDisallow: /b\nDisallow: /*.css\nCrawl-delay: 5"
    assert lines(old, new) == {
        ("-", "Disallow: /a", "*"),
        ("+", "Disallow: /*.css", "* bingbot"),
        ("+", "Crawl-delay: 5", "bingbot"),
    }


def test_a_group_of_its_own_frees_an_agent_from_the_rules_for_all():
    old = f"{ALL}Disallow: /a\n"
    assert lines(old, f"{old}User-agent: Googlebot\nAllow: /") == {
        ("-", "Disallow: /a", "googlebot")
    }
    shut = f"{old}User-agent: GPTBot\nDisallow: /"
    assert lines(old, shut) == {("+", "Disallow: /", "gptbot")}
    assert lines(shut, old) == {("-", "Disallow: /", "gptbot")}
