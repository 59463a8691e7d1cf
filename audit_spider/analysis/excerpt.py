"""The lines of a site's robots.txt that a report's figures rest on."""

from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.core.rows import AgentRow, DeclarationRow, PolicyRow
from audit_spider.core.urls import Relation
from audit_spider.formats import agents
from audit_spider.formats.robots import Robots, lines_of
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.view import Site
from audit_spider.store.selection import Selection

_MOST_BEHIND_FIGURES = 300


class Line(NamedTuple):
    number: int
    text: str
    meaning: str
    behind: object  # the figure that it counts in, if any. Lines that share one have equal values


class Excerpt(NamedTuple):
    started: str | None  # of its run
    lines: list[Line]
    left_out: int


def excerpt(selection: Selection, domain: str, most: int) -> Excerpt:
    """The first line behind each figure, and further lines of their kinds if `most` has room."""
    declared = (row for row in selection.records(DeclarationRow, domain) if row.host == domain)
    lines = list(map(_declared, declared))
    if _has_a_policy(selection, domain):  # only then is the file parsed again
        robots = Site(Artifacts(selection.run.load(domain))).target.robots.document
        lines += _policy(robots) if robots else ()
    firsts = {line.behind: line for line in reversed(lines) if line.behind}
    needed = sorted(firsts.values(), key=_number)[:_MOST_BEHIND_FIGURES]
    by_number = {line.number: line for line in (*needed, *sorted(lines, key=_number))}
    shown = list(by_number.values())[: max(most, len(needed))]
    return Excerpt(
        selection.run.meta("started"), sorted(shown, key=_number), len(by_number) - len(shown)
    )


def _number(line: Line) -> int:
    return line.number


def _has_a_policy(selection: Selection, domain: str) -> bool:
    named = (row for row in selection.records(AgentRow, domain) if row.host == domain)
    policies = (row for row in selection.records(PolicyRow, domain) if row.host == domain)
    signals = (row.content_signal or row.content_usage or row.license for row in policies)
    return any(row.shut_out or row.purpose for row in named) or any(signals)


def _declared(row: DeclarationRow) -> Line:
    words = [row.relation]
    if row.kind not in (None, "own", "sibling", "other"):
        words.append(row.kind)
    meaning = ", ".join(words).replace("_", " ")
    meaning += f" ({row.provider})" if row.provider else ""
    meaning += "; no such host" if row.dangling else ""
    is_charted = row.relation == Relation.THIRD_PARTY or row.dangling
    behind = meaning, row.relation_to_requested, is_charted and row.sitemap_host
    return Line(row.line, f"Sitemap: {row.raw}", meaning, behind)


def _policy(robots: Robots) -> Iterator[Line]:
    texts = lines_of(robots.text)

    def line(number: int, meaning: str, is_counted: bool) -> Line:
        return Line(number, texts[number - 1].strip(), meaning, is_counted and number)

    for token, groups in robots.named.items():
        rules, is_known = robots.rules_for(token), token in agents.KNOWN
        closing = rules.deciding("/") if rules.shut_out else None
        if closing:
            group = next((one for one in groups if closing in one.rules), groups[0])
            yield line(group.lines[token], "", is_known or token == "*")
            whom = "" if "*" in group.agents else " to the crawlers named above"
            yield line(closing.line, f"closes the site{whom}", is_known or token == "*")
        elif is_known:
            yield line(groups[0].lines[token], "named, and not shut out", True)
    for said in robots.statements:
        yield line(said.line, "signal", True)._replace(behind=(said.name, said.value))
