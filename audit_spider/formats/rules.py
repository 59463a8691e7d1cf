"""Answers whether one agent may fetch a URL, and names the line that decides."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from protego import Protego

from audit_spider.core.caching import cached_property
from audit_spider.formats.problems import quoted

MAX_RULES_TRIED = 100_000_000
"""URLs times wildcard rules, for one check of one site."""


class Rule(NamedTuple):
    line: int
    allow: bool
    pattern: str

    @property
    def text(self) -> str:
        return f"{'Allow' if self.allow else 'Disallow'}: {self.pattern}"

    def __str__(self) -> str:
        return f"line {self.line}, {quoted(self.text)}"


def _compile(rules: Sequence[Rule], preface: str = "") -> Protego:
    # Escaping keeps protego from splitting a pattern at U+2028 or a form feed.
    lines = (
        f"{'allow' if rule.allow else 'disallow'}: "
        + (rule.pattern if rule.pattern.isprintable() else quote(rule.pattern, safe="/*$%?=&"))
        for rule in rules
    )
    return Protego.parse(f"user-agent: *\n{preface}" + "\n".join(lines))


class Rules:
    """The merged rules of one agent. protego sees no other agent's, so its cost stays linear."""

    def __init__(self, rules: Sequence[Rule], crawl_delay: float | None = None) -> None:
        self.rules = rules
        self.crawl_delay = crawl_delay
        # Only these can close the home page, or every page. Most files have few or none.
        self._broad = [r for r in rules if r.pattern[1:2] in "/*$" and not r.pattern.strip("/*$")]

    @cached_property
    def _matcher(self) -> Protego:
        return _compile(self.rules)

    @cached_property
    def _longest_first(self) -> dict[bool, "_Search"]:
        ordered = sorted(self.rules, key=lambda rule: -len(rule.pattern.encode()))
        return {kind: _Search([r for r in ordered if r.allow == kind]) for kind in (True, False)}

    @cached_property
    def cost(self) -> int:
        """How many patterns protego tries for each URL. Plain prefixes are tried all at once."""
        return sum("*" in rule.pattern or "$" in rule.pattern for rule in self.rules)

    def allows(self, url: str) -> bool:
        return not self.rules or self._matcher.can_fetch(url, "*")

    def deciding(self, url: str) -> Rule | None:
        """The rule behind the answer of `allows`; None when no rule matches."""
        return self.behind(url, allowed=self.allows(url))

    def behind(self, url: str, *, allowed: bool) -> Rule | None:
        """The rule behind an answer that `allows` has given. Only a refusal always has one."""
        search = self._longest_first[allowed]
        return search.first_match(url) if not allowed or search.matches(url) else None

    @cached_property
    def access(self) -> str:
        """How much is open: `all`, `none`, or `part` when only some paths are."""
        if self.site_wide_block:
            return "part" if any(map(_opens_a_path, self.rules)) else "none"
        for rule in self.rules:
            if not rule.allow and rule.pattern not in _EVERYTHING:
                return "part"
        return "all"

    @cached_property
    def shut_out(self) -> bool:
        """Whether both the home page and an arbitrary path are disallowed."""
        closing = [rule.pattern for rule in self._broad if not rule.allow]
        if not closing:
            return False
        if "/" in closing and not any(rule.allow for rule in self.rules):
            return True
        return not self.allows("/") and not self.allows(ARBITRARY_PATH)

    @cached_property
    def closes_every_page(self) -> bool:
        """Whether nothing is open but files for machines, such as ads.txt."""
        return bool(self.site_wide_block) and not self.openings

    @cached_property
    def openings(self) -> list[Rule]:
        """The rules that allow some pages, and not only a file for machines."""
        opened = filter(_opens_a_path, self.rules)
        return [rule for rule in opened if not _FILE_FOR_MACHINES.fullmatch(rule.pattern)]

    @cached_property
    def site_wide_block(self) -> Rule | None:
        """A rule that disallows every path, unless an Allow of every path beats it."""
        if not (broad := [rule for rule in self._broad if rule.pattern in _EVERYTHING]):
            return None
        winner = max(broad, key=lambda rule: (len(rule.pattern), rule.allow))
        return None if winner.allow else winner


NO_RULES = Rules(())
_EVERYTHING = frozenset({"/", "/*", "*", "/*$"})
ARBITRARY_PATH = "/zq7-any-path"
_FILE_FOR_MACHINES = re.compile(
    r"/(?:(?:app-)?ads\.txt|humans\.txt|favicon\.ico|sitemap[\w*-]*\.xml|\.well-known/.*)\$?"
)


def _opens_a_path(rule: Rule) -> bool:
    return rule.allow and rule.pattern not in _EVERYTHING and rule.pattern != "/robots.txt"


class _Search:
    """Finds the first matching rule by bisection, since protego does not name it."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules

    @cached_property
    def _matcher(self) -> Protego:
        return _compile(self._rules, "disallow: *\n" if self._rules[0].allow else "")

    @cached_property
    def _halves(self) -> tuple["_Search", "_Search"]:
        middle = len(self._rules) // 2
        return _Search(self._rules[:middle]), _Search(self._rules[middle:])

    def matches(self, url: str) -> bool:
        return bool(self._rules) and self._matcher.can_fetch(url, "*") == self._rules[0].allow

    def first_match(self, url: str) -> Rule:
        """The first of the rules that match a URL. At least one must."""
        search = self
        while len(search._rules) > 1:
            longer, shorter = search._halves
            search = longer if longer.matches(url) else shorter
        return search._rules[0]
