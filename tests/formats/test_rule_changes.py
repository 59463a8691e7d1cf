import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit_spider.formats import robots
from audit_spider.formats.rule_changes import answer, changed_answers, changed_rules

ALL = "User-agent: *\n"


def parse(text):
    return robots.parse(text.encode(), "https://a.example/robots.txt")


def lines(old, new):
    parsed = parse(old), parse(new)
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


PIECES = st.lists(
    st.sampled_from(["/", "a", "b-1", "é", "%C3%A9", "%61", "?", "=", "~", "index.html"]),
    max_size=4,
)
PATTERNS = st.builds(
    "/{}{}{}".format,
    PIECES.map("".join),
    st.sampled_from(["", "*", "*a"]),
    st.sampled_from(["", "$"]),
)
FILES = st.lists(
    st.builds("{}: {}".format, st.sampled_from(["Allow", "Disallow"]), PATTERNS), max_size=4
)


@given(FILES, FILES, st.lists(PIECES.map("".join), max_size=20))
@settings(deadline=None)
def test_no_changed_answer_is_sieved_out(shared, added, paths):
    old, new = (parse(ALL + "\n".join(rules)) for rules in (shared, shared + added))
    listed = [f"https://x.test/{path}" for path in paths]
    expected = [
        url for url in listed if answer(old, url, "*").allowed != answer(new, url, "*").allowed
    ]
    assert [one.url for one in changed_answers(old, new, listed, ["*"])] == expected
