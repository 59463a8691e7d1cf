"""The rates, charts and groups that a report of many sites shows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from audit_spider.analysis import policy
from audit_spider.analysis.breakdown import Breakdown, breakdowns
from audit_spider.analysis.cohorts import Cohort, Cohorts
from audit_spider.analysis.distributions import Charts
from audit_spider.analysis.rates import Funnel, Rate
from audit_spider.analysis.summary import Summary
from audit_spider.formats.agents import Agent
from audit_spider.store import totals


class RatesRow(NamedTuple):
    name: str
    funnel: Funnel
    cohorts: dict[str, Cohort]  # by measure


class RatesTable(NamedTuple):
    by: str
    heading: str
    rows: list[RatesRow]


class Figure(NamedTuple):
    rate: Rate
    cohort: Cohort


class AgentFigures(NamedTuple):
    agent: Agent
    named: Figure
    named_and_shut_out: Figure
    shut_out_with_everyone: Figure
    shut_out_by_cdn: Figure


class Survey:
    def __init__(self, summary: Summary, cohorts: Cohorts, by: Sequence[str]) -> None:
        self._summary = summary
        self._cohorts = cohorts
        selection = summary.selection
        self.skews = [
            (skew.message, cohorts.add(f"skew:{number}", "Moves a rate", skew.sites(selection)))
            for number, skew in enumerate(summary.skews, 1)
        ]
        self.charts = list(Charts(summary, cohorts).all())
        self.policy = list(self._policy())
        agents = policy.by_agent(selection, summary.funnel)
        self.agents = [
            self._agent(one)
            for one in agents
            if one.named.sites or one.shut_out_with_everyone.sites
        ]
        shown, self.other_columns = breakdowns(selection.sites, by)
        self.tables = [self._table(one) for one in shown]

    def _figure(self, key: str, label: str, sites: Sequence[int]) -> Figure:
        return Figure(self._summary.funnel.rate(len(sites)), self._cohorts.add(key, label, sites))

    def _policy(self) -> Iterator[Figure]:
        selection = self._summary.selection
        yield self._figure(
            "closed", "Shuts out all unnamed crawlers", totals.closed_to_unnamed(selection)
        )
        for label, given, by_cdn in policy.signals(selection):
            yield self._figure(f"signal:{label}", label, given)
            if by_cdn:
                yield self._figure(f"signal:{label}:cdn", f"{label}, written by the CDN", by_cdn)

    def _agent(self, one: policy.AgentPolicy) -> AgentFigures:
        token = one.agent.token

        def figure(key: str, label: str, counted: policy.Counted) -> Figure:
            return self._figure(f"agent:{token}:{key}", label, counted.sites)

        return AgentFigures(
            one.agent,
            figure("named", f"Names {token}", one.named),
            figure("shut-out", f"Names {token} and shuts it out", one.named_and_shut_out),
            figure("with-all", f"Shuts out {token} with everyone", one.shut_out_with_everyone),
            figure("by-cdn", f"Its CDN shuts out {token}", one.shut_out_by_cdn),
        )

    def _table(self, breakdown: Breakdown) -> RatesTable:
        rows = []
        for group in breakdown.groups:
            key, label = f"{breakdown.by}:{group.name}", f"of {breakdown.by} {group.name}"
            cohorts = self._cohorts.add_group(key, label, group.sites)
            rows.append(RatesRow(group.name, group.funnel, cohorts))
        return RatesTable(
            breakdown.by, "rank band" if breakdown.is_of_bands else breakdown.by, rows
        )
