"""Warnings that one organisation, or one file that many hosts serve, moves a headline rate."""

from typing import NamedTuple

from audit_spider.analysis.rates import Rate
from audit_spider.store import figures
from audit_spider.store.figures import SharedColumn, Totals
from audit_spider.store.selection import Selection

_FEWEST_HOSTS = 5
_GROUPS_TRIED = 200  # the largest; a smaller one holds under 0.5% of the sites
_MOST_WARNINGS = 3  # of each kind
_LEAST_POINTS = 0.02
_LEAST_PART = 0.1
_MEASURES = {
    "cross_host": "point to another host",
    "declares_sitemap": "declare a sitemap",
    "has_robots": "have a robots.txt",
}


class Shift(NamedTuple):
    measure: str  # a key of Funnel.rates
    rate: Rate
    without: Rate

    @property
    def matters(self) -> bool:
        """The rate leaves its own 95% interval, and by enough to change what a reader is told."""
        if self.rate.share is None or self.without.share is None:
            return False
        low, high = self.rate.interval
        moved = abs(self.rate.share - self.without.share)
        noticeable = moved >= min(_LEAST_POINTS, _LEAST_PART * self.rate.share)
        return noticeable and not low <= self.without.share <= high

    def __str__(self) -> str:
        return (
            f"{self.without.share:.1%} {_MEASURES[self.measure]} instead of {self.rate.share:.1%}"
        )


class Skew(NamedTuple):
    column: SharedColumn
    value: str  # the registrable domain, or the digest of the file
    shifts: list[Shift]
    message: str

    def sites(self, scope: Selection) -> list[int]:
        """The ids of the sites behind it."""
        return figures.members(scope, self.column, self.value)


def skews(scope: Selection) -> list[Skew]:
    whole = figures.totals(scope)
    found = []
    organisations = dict(_movers(scope, "registrable", whole))
    for name, group in organisations.items():
        cause = f"One organisation, {name}, holds"
        found.append(_skew("registrable", name, cause, group, whole))
    for digest, group in _movers(scope, "robots_digest", whole):
        host, registrable = figures.first_server_of(scope, digest)
        if registrable in organisations and group.answered <= organisations[registrable].answered:
            continue  # that organisation's warning covers it
        cause = f"One identical robots.txt, that of {host}, is served by"
        found.append(_skew("robots_digest", digest, cause, group, whole))
    return found


def _movers(scope: Selection, column: SharedColumn, whole: Totals) -> list[tuple[str, Totals]]:
    groups = figures.largest_groups(scope, column, _FEWEST_HOSTS, _GROUPS_TRIED)
    moving = [(value, group) for value, group in groups.items() if _shifts(group, whole)]
    return moving[:_MOST_WARNINGS]


def _shifts(group: Totals, whole: Totals) -> list[Shift]:
    shifts = []
    for measure in _MEASURES:
        rate = Rate(getattr(whole, measure), whole.answered, 0)
        without = Rate(rate.sites - getattr(group, measure), rate.of - group.answered, 0)
        shifts.append(Shift(measure, rate, without))
    return [shift for shift in shifts if shift.matters]


def _skew(column: SharedColumn, value: str, cause: str, group: Totals, whole: Totals) -> Skew:
    shifts = _shifts(group, whole)
    message = (
        f"{cause} {group.answered:,} of the {whole.answered:,} sites that answered. "
        f"Without them, {', and '.join(map(str, shifts))}."
    )
    return Skew(column, value, shifts, message)
