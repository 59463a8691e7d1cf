"""The news of a run, as one short message in plain text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from audit_spider.analysis.changes import Change
from audit_spider.analysis.digest import ChangeGroup, grouped
from audit_spider.report.text import counted, visible

# Chat services take about 2,000 characters.
_ROOM = 1750
_ALSO = "Also with news: "
_LINES_A_SITE = 3
_LONGEST_EVIDENCE = 170

# What chat services read as a mention, a link or markup, and its harmless look-alike.
_INERT = str.maketrans("@<>[]`", "＠‹›()'")


class Urgency(IntEnum):
    DOWN = 0
    ERROR = 1
    NO_ANSWER = 2
    WARNING = 3
    RECOVERED = 4


_HEADLINES = {
    Urgency.DOWN: "down",
    Urgency.ERROR: "with new errors",
    Urgency.NO_ANSWER: "not answering us",
    Urgency.WARNING: "with new warnings",
    Urgency.RECOVERED: "recovered",
}


class News(NamedTuple):
    domain: str
    urgency: int
    text: str


class Message(NamedTuple):
    title: str
    body: str
    urgency: Urgency


def news_in(changes: Iterable[Change]) -> list[News]:
    """One item for each cause: a new error or warning, a site gone silent, or a recovery."""
    telling = (change for change in changes if change.news and change.severity != "info")
    groups = list(grouped(telling))
    back = {group.first.domain for group in groups if group.section == "recovered"}
    return [_item(g) for g in groups if not (g.section == "fixed" and g.first.domain in back)]


def _item(group: ChangeGroup) -> News:
    first = group.first
    evidence = first.message
    if first.subject != first.domain:
        evidence = f"{first.subject}: {evidence}"
    if len(evidence) > _LONGEST_EVIDENCE:
        evidence = evidence[:_LONGEST_EVIDENCE].rsplit(" ", 1)[0] + " ..."
    extent = f", {group.count:,} times" if group.count > 1 else ""
    what = f"{group.title} ({first.check}{extent})"

    if group.section == "recovered":
        return News(first.domain, Urgency.RECOVERED, "Recovered: it answers again.")
    if group.section == "fixed":
        return News(first.domain, Urgency.RECOVERED, f"Fixed: {what}.")
    if group.section == "silent" and first.fails:
        return News(first.domain, Urgency.DOWN, f"Stopped answering: {evidence}")
    if group.section == "silent":
        text = f"Stopped answering us, though others may get through: {evidence}"
        return News(first.domain, Urgency.NO_ANSWER, text)
    urgency = Urgency.ERROR if first.severity == "error" else Urgency.WARNING
    return News(first.domain, urgency, f"New {first.severity}: {what}: {evidence}")


def compose(news: Sequence[News], footer: str) -> Message:
    """The worst site comes first. Where room runs out, sites are only named, and then counted."""
    by_site: dict[str, list[News]] = {}
    for item in sorted(news, key=lambda item: item.urgency):
        by_site.setdefault(item.domain, []).append(item)

    body, named, left_out = "", "", 0
    for_details = _ROOM - len(_ALSO + ", ".join(by_site))
    for domain, items in by_site.items():
        details = _details(domain, items)
        if not body or (not named and len(body + details) <= for_details):
            body += details
        elif len(body + named) <= _ROOM:
            named += f", {domain}" if named else _ALSO + domain
        else:
            left_out += 1
    if named:
        body += f"{named}, and {left_out:,} more\n\n" if left_out else f"{named}\n\n"

    worst = Counter(Urgency(items[0].urgency) for items in by_site.values())
    parts = (f"{counted(count, 'site')} {_HEADLINES[one]}" for one, count in worst.items())
    return Message(f"audit-spider: {', '.join(parts)}", body + footer, min(worst))


def _details(domain: str, items: list[News]) -> str:
    lines = [f"- {visible(item.text).translate(_INERT)}" for item in items[:_LINES_A_SITE]]
    if len(items) > _LINES_A_SITE:
        lines.append(f"- and {len(items) - _LINES_A_SITE} more")
    return "\n".join([domain, *lines]) + "\n\n"
