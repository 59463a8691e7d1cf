"""The funnel over several runs, for one fixed set of sites."""

from collections.abc import Sequence
from typing import NamedTuple

from audit_spider.analysis.rates import Funnel
from audit_spider.analysis.scope import Scope


class Point(NamedTuple):
    started: str
    profile: str
    funnel: Funnel  # of the panel
    unknown: int  # common domains that were blocked or unknown in this run


class Trend(NamedTuple):
    points: list[Point]
    common: int  # domains audited in every run
    panel: int  # those of them that answered every time, so that a time-out moves no rate
    others: int  # domains missing from some run


def trend(scopes: Sequence[Scope]) -> Trend:
    """Each run is read twice, so that only one is in memory at a time."""
    seen: set[str] = set()
    common: set[str] | None = None
    silent: set[str] = set()
    for scope in scopes:
        sites = scope.read_sites()
        names = {site.domain for site in sites}
        common = names if common is None else common & names
        seen |= names
        silent |= {site.domain for site in sites if not site.answered}
    common = common or set()
    points = []
    for scope in scopes:
        sites = [site for site in scope.read_sites() if site.domain in common]
        panel = Funnel.of(site for site in sites if site.domain not in silent)
        run = scope.run
        points.append(
            Point(run.meta("started"), run.config.profile, panel, Funnel.of(sites).unknown)
        )
    return Trend(points, len(common), len(common - silent), len(seen - common))
