"""A diff of any length, boiled down to what a person can read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from audit_spider.analysis.changes import Change, Kind
from audit_spider.checks import CHECKS
from audit_spider.core.model import ANSWERED

HEADINGS = {
    "silent": "Stopped answering",
    "new": "New findings",
    "fixed": "Fixed",
    "facts": "Changed facts",
    "became_unknown": "Became unknown",
    "became_known": "Became known",
    "not_comparable": "Not comparable",
}
_EXAMPLES = 3
_FACTS = 8
_SEVERITIES = ("error", "warning", None, "info")


@dataclass
class ChangeGroup:
    """The changes of one check on one domain, or of its facts."""

    examples: list[Change] = field(default_factory=list)
    count: int = 0

    @property
    def title(self) -> str:
        first = self.examples[0]
        if first.level == "unknown":
            return "Could not tell"
        return CHECKS[first.check].title if first.check else ""

    @property
    def fixes(self) -> list[str]:
        return list(dict.fromkeys(change.fix for change in self.examples if change.fix))


@dataclass
class Section:
    name: str
    count: int = 0
    groups: list[ChangeGroup] = field(default_factory=list)

    @property
    def heading(self) -> str:
        return HEADINGS[self.name]

    @property
    def left_out(self) -> int:
        return self.count - sum(group.count for group in self.groups)


def _section_of(change: Change) -> str:
    own_robots = change.fact == "robots" and change.subject == change.domain
    if own_robots and change.before in ANSWERED and change.after not in ANSWERED:
        return "silent"
    return "facts" if change.fact and change.change is Kind.NEW else change.change.value


def digest(changes: Iterable[Change], most_groups: int) -> list[Section]:
    """Every section, with its full count and its most serious groups."""
    sections = {name: Section(name) for name in HEADINGS}
    groups: dict[tuple[object, ...], ChangeGroup] = {}
    kept: Counter[tuple[str, str | None]] = Counter()
    for change in changes:
        name = _section_of(change)
        sections[name].count += 1
        key = name, change.domain, change.check, change.level
        if key not in groups and kept[name, change.severity] < most_groups:
            kept[name, change.severity] += 1
            groups[key] = ChangeGroup()
            sections[name].groups.append(groups[key])
        if group := groups.get(key):
            group.count += 1
            if len(group.examples) < (_EXAMPLES if change.check else _FACTS):
                group.examples.append(change)
    for section in sections.values():
        section.groups.sort(key=lambda group: _SEVERITIES.index(group.examples[0].severity))
        del section.groups[most_groups:]
    return list(sections.values())
