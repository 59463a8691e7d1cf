"""robots.txt: a line scan that forms the groups of RFC 9309 and keeps line numbers."""

import difflib
import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from protego import Protego

from audit_spider.core import urls
from audit_spider.formats import body
from audit_spider.formats.problems import Problem, quoted
from audit_spider.formats.rules import Rule, Rules

SIZE_LIMIT = 512_000
"""What search engines read. Rules past it are ignored; declarations are counted and reported."""
_MAX_PROBLEMS = 1000

_LINE_END = re.compile(r"\r\n|\r|\n")
_PLAIN_RULE = re.compile(r"(Allow|Disallow): (/[^#\s]*)")
_TOKEN = re.compile(r"\*(?=\s|$)|[A-Za-z0-9_-]+")
_NO_COLON = re.compile(r"(user[ -]?agent|(?:dis)?allow|sitemap|crawl-delay)\s+(\S+)", re.IGNORECASE)
_ANOTHER_URL = re.compile(r"(?:[\s,;]*\s(?:sitemap:\s*)?|[,;])(?=https?://)", re.IGNORECASE)

_CORE = ("user-agent", "allow", "disallow", "sitemap")
_EXTENSIONS = frozenset(
    {"crawl-delay", "host", "clean-param", "request-rate", "visit-time", "noindex"}
    | {"content-signal", "content-usage", "license", "schemamap"}
)
_FORGIVEN = {  # misspellings that Google's parser and protego both read
    "useragent": "user-agent",
    "user agent": "user-agent",
    "site-map": "sitemap",
    "sitemaps": "sitemap",
} | dict.fromkeys(("dissallow", "dissalow", "disalow", "diasllow", "disallaw"), "disallow")


class Declaration(NamedTuple):
    line: int
    raw: str
    url: str | None


@dataclass
class AgentGroup:
    agents: list[str] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    extras: list[tuple[str, str]] = field(default_factory=list)
    closed: bool = False  # a rule, even an empty one, ends the run of User-agent lines


@dataclass
class Robots:
    text: str = ""
    groups: list[AgentGroup] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    signals: list[str] = field(default_factory=list)
    directives: int = 0
    complete: bool = True
    _by_agent: dict[str, dict[int, AgentGroup]] = field(default_factory=dict)
    _delays: dict[str, float] = field(default_factory=dict)
    _rules: dict[str, Rules] = field(default_factory=dict)

    def names(self, agent: str) -> bool:
        return agent.lower() in self._by_agent

    @property
    def names_any(self) -> bool:
        return any(token != "*" for token in self._by_agent)

    def rules_for(self, *agents: str) -> Rules:
        """The rules of the first agent that the file names, else those of `*`."""
        token = next((agent.lower() for agent in agents if self.names(agent)), "*")
        if token not in self._rules:
            groups = self._by_agent.get(token, {}).values()
            rules = [rule for group in groups for rule in group.rules]
            self._rules[token] = Rules(rules, self._delays.get(token))
        return self._rules[token]


def lines_of(text: str) -> list[str]:
    return _LINE_END.split(text)


def parse(data: bytes, url: str, complete: bool = True) -> Robots:
    """Read the robots.txt that was served at `url`."""
    encoding = body.encoding_of(data)
    text = body.to_text(data).lstrip("\ufffd")  # Google skips a damaged byte order mark too
    last_line = math.inf
    if len(data) > SIZE_LIMIT:
        last_line = len(lines_of(body.to_text(data[:SIZE_LIMIT]))) - 1
    scan = _Scan(Robots(text, complete=complete), url, last_line)
    if not encoding.startswith("utf-8"):
        message = f"the file is {encoding[:6].upper()}; search engines read UTF-8"
        scan.report("encoding", None, message)
    scan.run()
    if len(data) > SIZE_LIMIT:
        late = sum(declaration.line > last_line for declaration in scan.robots.declarations)
        message = (
            f"the file passes 500 KiB after line {last_line}; crawlers may ignore the rest, "
            f"which holds {scan.late_rules:,} rules and {late:,} Sitemap lines"
        ) + ("" if complete else ", and more that we did not read")
        scan.robots.problems.append(Problem("too-large", None, message))
    return scan.robots


class _Scan:
    def __init__(self, robots: Robots, url: str, last_line: float) -> None:
        self.robots = robots
        self.late_rules = 0
        self._url = url
        self._last_line = last_line
        self._group: AgentGroup | None = None
        self._named: list[str] = []  # the latest unbroken run of User-agent lines
        self._previous = ""
        self._unreported = 0

    def report(self, code: str, line: int | None, message: str, url: str | None = None) -> None:
        if len(self.robots.problems) < _MAX_PROBLEMS or url:
            self.robots.problems.append(Problem(code, line, message, url))
        else:
            self._unreported += 1

    def run(self) -> None:
        for number, text in enumerate(lines_of(self.robots.text), 1):
            # Most lines of most files are plain rules, which need none of the checks in `_read`.
            if (plain := _PLAIN_RULE.fullmatch(text)) and self._group and number <= self._last_line:
                self._group.rules.append(Rule(number, plain[1] == "Allow", plain[2]))
                self._group.closed, self._previous = True, "rule"
                self.robots.directives += 1
            elif line := text.partition("#")[0].strip():
                self._read(number, line)
        if self._unreported:
            message = f"{self._unreported:,} more faults are not listed"
            self.robots.problems.append(Problem("unknown-directive", None, message))

    def _read(self, number: int, line: str) -> None:
        name, colon, value = line.partition(":")
        name, value = name.strip().lower(), value.strip()
        if name in _FORGIVEN and colon:
            written, name = name, _FORGIVEN[name]
            message = f'{quoted(written)} should be "{name}"; only some crawlers forgive it'
            self.report("misspelt-directive", number, message)
        elif not colon or not (name in _CORE or name in _EXTENSIONS):
            if not (match := _NO_COLON.fullmatch(line)):
                self._unknown(number, name if colon else "", line)
                return
            name, value = match[1].lower(), match[2]
            name = _FORGIVEN.get(name, name)
            self.report("misspelt-directive", number, f"{quoted(line)} lacks its colon")
        self.robots.directives += 1
        if name == "sitemap":
            self._declare(number, value)
        elif number > self._last_line:
            self.late_rules += name in ("allow", "disallow")
        elif name == "user-agent":
            self._name_agent(value)
        elif name in ("allow", "disallow"):
            self._add_rule(Rule(number, name == "allow", value))
        else:
            self._extend(number, name, value)
        self._previous = name

    def _unknown(self, number: int, name: str, line: str) -> None:
        if len(self.robots.problems) >= _MAX_PROBLEMS:
            self._unreported += 1
        elif urls.parse(line) and (self._previous == "sitemap" or "sitemap" in line.lower()):
            message = f'{quoted(line)} needs "Sitemap:" before it, on the same line'
            self.report("invalid-sitemap", number, message)
        elif meant := _meant(name[:30]):
            message = f'{quoted(line)} is ignored; "{meant}" was probably meant'
            self.report("misspelt-directive", number, message)
        else:
            self.report("unknown-directive", number, f"{quoted(line)} is ignored by crawlers")

    def _declare(self, number: int, value: str) -> None:
        first = value
        if "?" not in value or " " in value:  # a query may itself hold a list of URLs
            first = _ANOTHER_URL.split(value[:8192], maxsplit=1)[0] if len(value) < 8192 else ""
        if first and first != value:
            self.report("invalid-sitemap", number, "several URLs share one Sitemap line")
        read = next(Protego.parse(f"sitemap: {first}").sitemaps, None)
        prose = " " in first and "/" not in first and not first.endswith((".xml", ".gz"))
        usable = read == first and "<" not in first and not prose
        url = urls.resolve(self._url, first) if usable else None
        self.robots.declarations.append(Declaration(number, value, url))
        if url is None:
            what = f"{quoted(value)} is not an http(s) URL" if value else "Sitemap has no value"
            self.report("invalid-sitemap", number, what)
        elif urls.is_relative(first):
            self.report("relative-sitemap", number, f"{quoted(first)} is not a full URL", url)

    def _name_agent(self, value: str) -> None:
        if self._group is None or self._group.closed:
            self._group = AgentGroup()
            self.robots.groups.append(self._group)
        if self._previous != "user-agent":
            self._named = []
        if match := _TOKEN.match(value):
            token = match[0].lower()
            self._group.agents.append(token)
            self._named.append(token)
            self.robots._by_agent.setdefault(token, {})[len(self.robots.groups)] = self._group

    def _add_rule(self, rule: Rule) -> None:
        if self._group is None:
            if rule.pattern:
                message = "a rule before the first User-agent line applies to nobody"
                self.report("rule-outside-group", rule.line, message)
            return
        self._group.closed = True
        if rule.pattern:
            self._group.rules.append(rule)
            if rule.pattern[0] not in "/*":
                message = f"{quoted(rule.pattern)} does not start with / or *, so it never matches"
                self.report("invalid-path", rule.line, message)

    def _extend(self, number: int, name: str, value: str) -> None:
        if self._group:
            self._group.extras.append((name, value))
        if name == "noindex":
            self.report("noindex-directive", number, f"{quoted('Noindex: ' + value)} has no effect")
        elif name == "content-signal" and (not self._named or "*" in self._named[-100:]):
            self.robots.signals.append(value)
        elif name == "crawl-delay" and re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?|\.[0-9]+", value):
            # Owners mean the agents named just above, even where RFC 9309 joins two groups.
            self.robots._delays.update(dict.fromkeys(self._named, float(value)))
            self._named = self._named[-100:]


@lru_cache(maxsize=256)
def _meant(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name, [*_CORE, "crawl-delay"], 1, 0.8)), None)
