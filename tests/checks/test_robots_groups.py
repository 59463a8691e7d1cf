import pytest
from support.memory import findings, fired
from support.sites import MAP, altered, rules

from audit_spider.tools.demo.documents import robots


def surveyed(text, **options):
    return findings(altered({"/robots.txt": text}), profile="survey", **options)


@pytest.mark.parametrize("text", ["Disallow: /", "Disallow: /\nAllow: /ads.txt"])
def test_all_blocked(text):
    for owner, severity in ((False, "warning"), (True, "error")):
        (finding,) = surveyed(robots(rules=text), owner=owner)
        assert (finding.check, finding.severity) == ("robots.all-blocked", severity)


@pytest.mark.parametrize("between", [f"Sitemap: {MAP}", "Crawl-delay: 5", ""])
def test_merged_groups_are_explained_and_the_fix_parts_them(between):
    start, rest = f"User-agent: *\n{between}\n", "User-agent: BadBot\nDisallow: /\n"
    (finding,) = surveyed(start + rest)
    assert "merges with the one for BadBot on line 3" in finding.message
    assert surveyed(f"{start}{finding.paste}\n{rest}") == []


def test_agents_that_are_listed_together_do_not_merge_by_accident():
    (finding,) = surveyed("User-agent: *\nUser-agent: BadBot\nDisallow: /")
    assert "merge" not in finding.message


def test_an_allow_list_is_not_told_to_remove_its_rule():
    (finding,) = surveyed("User-agent: Googlebot\nAllow: /\n\nUser-agent: *\nDisallow: /")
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
