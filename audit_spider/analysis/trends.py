"""The rates over several runs, for one fixed set of sites."""

from collections.abc import Sequence
from typing import NamedTuple

from audit_spider.analysis import policy
from audit_spider.analysis.rates import Funnel
from audit_spider.store.selection import Selection


class Point(NamedTuple):
    started: str
    profile: str
    funnel: Funnel  # of the panel
    unknown: int  # common domains that were blocked or unknown in this run
    agents: dict[str, policy.AgentPolicy]  # of the panel, by the agent's token


class Trend(NamedTuple):
    points: list[Point]
    common: int  # domains audited in every run
    panel: int  # those of them that answered every time, so that a time-out moves no rate
    others: int  # domains missing from some run
    members: frozenset[str]  # the domains of the panel

    @property
    def agents(self) -> list[str]:
        """The agents that some run names and shuts out, led by the latest run's most common."""
        return [
            token
            for token in self.points[-1].agents
            if any(point.agents[token].named_and_shut_out.sites for point in self.points)
        ]


def trend(selections: Sequence[Selection]) -> Trend:
    """Each run is read twice, so that only one is in memory at a time."""
    seen: set[str] = set()
    common: set[str] | None = None
    silent: set[str] = set()
    for selection in selections:
        answered = {site.domain: site.answered for site in selection.each_site()}
        common = set(answered) if common is None else common & answered.keys()
        seen.update(answered)
        silent.update(domain for domain in answered if not answered[domain])
    common = common or set()
    points = [_point(selection, common, silent) for selection in selections]
    panel = frozenset(common - silent)
    return Trend(points, len(common), len(panel), len(seen - common), panel)


def _point(selection: Selection, common: set[str], silent: set[str]) -> Point:
    sites = [site for site in selection.each_site() if site.domain in common]
    panel = [site for site in sites if site.domain not in silent]
    funnel = Funnel.of(panel)
    agents = policy.by_agent(selection, funnel, {site.id for site in panel})
    return Point(
        started=selection.run.meta("started"),
        profile=selection.run.scope.asked.profile,
        funnel=funnel,
        unknown=Funnel.of(sites).unknown,
        agents={one.agent.token: one for one in agents},
    )
