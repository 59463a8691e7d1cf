"""Compares two versions of a robots.txt: their rules, and their answers for URLs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from audit_spider.formats.robots import Robots
from audit_spider.formats.rules import Rule, Rules


class RuleChange(NamedTuple):
    text: str  # such as "Disallow: /private"
    added: bool
    line: int | None  # in the new file if it was added, else in the old one
    agents: list[str]


class Ruling(NamedTuple):
    url: str
    agent: str
    allowed: bool
    rule: Rule | None  # None when no rule matches


def answer(robots: Robots, url: str, agent: str) -> Ruling:
    rules = robots.rules_of_crawler(agent)
    return Ruling(url, agent, rules.allows(url), rules.deciding(url))


def changed_answers(
    old: Robots, new: Robots, urls: Iterable[str], agents: Sequence[str]
) -> Iterator[Ruling]:
    """Yield the new answer for each URL and agent to which the old file gave the other."""
    # Agents mostly share one group, which then has to be tried only once.
    sharing: dict[tuple[Rules, Rules], list[str]] = {}
    patterns: set[str] = set()
    for agent in agents:
        was, now = old.rules_of_crawler(agent), new.rules_of_crawler(agent)
        if differing := _as_written(was) ^ _as_written(now):
            sharing.setdefault((was, now), []).append(agent)
            patterns.update(pattern for _, pattern in differing)
    for url in filter(_may_match(patterns).search, urls) if sharing else ():
        for (was, now), names in sharing.items():
            allowed = now.allows(url)
            if allowed != was.allows(url):
                rule = now.behind(url, allowed=allowed)
                for agent in names:
                    yield Ruling(url, agent, allowed, rule)


def changed_rules(old: Robots, new: Robots) -> list[RuleChange]:
    """List the rules that each agent gained or lost, ignoring comments, order and grouping."""
    sharing: dict[tuple[object, object], list[str]] = {}
    for agent in dict.fromkeys(("*", *new.named, *old.named)):
        sharing.setdefault((_source(old, agent), _source(new, agent)), []).append(agent)

    changes: dict[tuple[str, bool], RuleChange] = {}
    for names in sharing.values():
        was, now = old.rules_of_crawler(names[0]), new.rules_of_crawler(names[0])
        before, after = _effective_rules(was), _effective_rules(now)
        # To shut out one agent is not to remove the rules of `*`, which it followed until then.
        if now.access == "none" and not old.names(names[0]) and "*" not in names:
            before = {key: before[key] for key in before.keys() & after.keys()}
        if was.access == "none" and not new.names(names[0]) and "*" not in names:
            after = {key: after[key] for key in before.keys() & after.keys()}
        for added, these, those in ((True, after, before), (False, before, after)):
            for key, (text, line) in these.items():
                if key not in those:
                    change = changes.setdefault((key, added), RuleChange(text, added, line, []))
                    change.agents.extend(names)
    return list(changes.values())


def _may_match(patterns: set[str]) -> re.Pattern[str]:
    """Build a quick filter for URLs: one with no escape must hold a pattern's plain parts."""
    words = set()
    for pattern in patterns:
        folder = pattern.partition("index.htm")[0]  # to allow that file is to allow its folder
        words.add(max(re.split(r"%..|[^A-Za-z0-9_./-]", folder), key=len))
    return re.compile("|".join(map(re.escape, ["%", *words])) if len(words) < 100 else "")


def _as_written(rules: Rules) -> set[tuple[bool, str]]:
    return {(rule.allow, rule.pattern) for rule in rules.rules}


def _source(robots: Robots, agent: str) -> object:
    """A key that is equal for agents that get their rules from the very same lines."""
    name = robots.group_for(agent) or ""
    return tuple(map(id, robots.named.get(name, ()))), robots.crawl_delays.get(name)


def _effective_rules(rules: Rules) -> dict[str, tuple[str, int | None]]:
    """Map each effective rule, in a normal spelling, to its text as written and its line."""
    effective: dict[str, tuple[str, int | None]] = {}
    for rule in rules.rules if rules.access != "all" else ():
        path = re.sub(r"\*+\$?$", "", unquote(rule.pattern)) or "/"
        allows_what_is_open_anyway = rule.allow and path == "/"
        if not allows_what_is_open_anyway:
            effective.setdefault(rule._replace(pattern=path).text, (rule.text, rule.line))
    if rules.crawl_delay:
        delay = f"Crawl-delay: {rules.crawl_delay:g}"
        effective[delay] = delay, None
    return effective
