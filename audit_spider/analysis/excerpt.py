"""The lines of a site's robots.txt that a report's figures rest on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.core.model import State
from audit_spider.core.rows import DeclarationRow
from audit_spider.formats.robots import Robots, lines_of
from audit_spider.formats.rules import Rules
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.view import Site
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Audited

_AGENT = re.compile(r"\s*user[ -]?agent\b", re.IGNORECASE)
_RULE = re.compile(r"\s*(dis)?allow\b", re.IGNORECASE)
_SIGNAL = re.compile(r"\s*(content-signal|content-usage|license)\s*:", re.IGNORECASE)


class Line(NamedTuple):
    number: int
    text: str
    meaning: str = ""


def excerpt(run: RunFile, site: Audited, has_policy: bool) -> list[Line]:
    """The Sitemap lines of a site's robots.txt, and those that state a policy.

    The file is parsed again only if it `has_policy`: it shuts someone out, or gives a signal.
    """
    if site.robots != State.PRESENT:
        return []
    lines = [
        _declared(row) for row in run.rows(DeclarationRow, site.domain) if row.host == site.domain
    ]
    if has_policy:
        robots = Site(Artifacts(run.load(site.domain))).target.robots.document
        lines += _policy(robots) if robots else ()
    return sorted(lines)


def _declared(row: DeclarationRow) -> Line:
    words = [row.relation]
    if row.kind not in (None, "own", "sibling", "other"):
        words.append(row.kind)
    meaning = ", ".join(words).replace("_", " ")
    meaning += f" ({row.provider})" if row.provider else ""
    meaning += "; no such host" if row.dangling else ""
    return Line(row.line, f"Sitemap: {row.raw}", meaning)


def _policy(robots: Robots) -> Iterator[Line]:
    blocks = (Rules(group.rules).site_wide_block for group in robots.groups)
    closing = {rule.line for rule in blocks if rule}
    agents: list[Line] = []
    after_rule = False
    for number, text in enumerate(lines_of(robots.text), 1):
        if _AGENT.match(text):
            agents = [] if after_rule else agents
            agents.append(Line(number, text.strip()))
            after_rule = False
        elif number in closing:
            yield from agents
            yield Line(number, text.strip(), "closes the site")
            agents = []
        elif _SIGNAL.match(text):
            yield Line(number, text.strip(), "signal")
        after_rule = after_rule or bool(_RULE.match(text))
