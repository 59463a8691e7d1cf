"""What earlier runs add to a report: the changes, the sizes of sitemaps, and the trend."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from audit_spider.analysis import policy
from audit_spider.analysis.changes import Change
from audit_spider.analysis.cohorts import HEADLINE, MEASURES, Cohort, Cohorts
from audit_spider.analysis.diff import latest_changes
from audit_spider.analysis.digest import HEADINGS, digest, section_of
from audit_spider.analysis.history import differing_settings
from audit_spider.analysis.rates import Funnel
from audit_spider.analysis.summary import FEW_SITES
from audit_spider.checks.changes import STOPPED_ANSWERING
from audit_spider.core.model import ANSWERED
from audit_spider.core.rows import DomainRow, FindingRow
from audit_spider.store.others import ACCEPTED
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Selection
from audit_spider.store.totals import Key

_GROUPS_A_SECTION = 50
_MOST_KEPT = 200_000  # changes of one site


class Point(NamedTuple):
    started: str
    profile: str
    funnel: Funnel  # of the panel
    unknown: int  # common domains that were blocked or unknown in this run
    agents: dict[str, policy.AgentPolicy]  # of the panel, by the agent's token


class Trend(NamedTuple):
    """The rates over several runs, for one fixed set of sites: the panel."""

    points: list[Point]
    common: int  # domains audited in every run
    panel: set[str]  # those of them that answered every time, so that a time-out moves no rate
    others: int  # domains missing from some run

    @property
    def agents(self) -> list[str]:
        """The agents that some run names and shuts out, led by the latest run's most common."""
        return [
            token
            for token in self.points[-1].agents
            if any(point.agents[token].named_and_shut_out.sites for point in self.points)
        ]


def trend(selections: Sequence[Selection]) -> Trend:
    """Compute the trend. Each run is read twice, so that only one is in memory at a time."""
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
    return Trend(points, len(common), common - silent, len(seen - common))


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


class Timeline:
    def __init__(self, earlier: Sequence[RunFile], selection: Selection, cohorts: Cohorts) -> None:
        self._runs = [*earlier, selection.run]
        self._selection = selection
        self._selections = [*map(Selection, earlier), selection]  # no client's report has a trend
        self._cohorts = cohorts
        self.since = earlier[-1].meta("started")
        self.differing = differing_settings(earlier[-1].scope.asked, selection.run.scope.asked)

        self.findings: list[FindingRow] = []  # of the checks that compare two runs
        self.new: set[Key] = set()
        self._new_checks: dict[str, Counter[str]] = defaultdict(Counter)  # by domain
        self.new_levels: Counter[str] = Counter()
        self._keeps_all = len(selection.sites) <= FEW_SITES
        self._kept: dict[str, list[Change]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        changes = latest_changes(self._runs, selection.only, urls=self._keeps_all)
        recorded = self._recording(_for_the_client(changes, selection, self._runs))
        self.sections = {one.name: one for one in digest(recorded, _GROUPS_A_SECTION)}
        with_news = (site.id for site in selection.sites if site.domain in self._new_checks)
        cohorts.add("new", "Has a new finding", with_news)

    def _recording(self, changes: Iterable[Change]) -> Iterator[Change]:
        for change in changes:
            if finding := change.as_finding():
                self.findings.append(finding)
            if change.check and change.severity and change.is_new_fault and not change.cause:
                self.new.add((change.domain, change.check, change.subject))
                self._new_checks[change.domain][change.check] += 1
                if change.check != STOPPED_ANSWERING:  # which has a count of its own
                    self.new_levels[change.severity] += 1
            if self._keeps_all:
                self._counts[change.domain] += 1
                if self._counts[change.domain] <= _MOST_KEPT:
                    self._kept[change.domain].append(change)
            if change.fact != "url":
                yield change

    def new_on(self, domain: str) -> Counter[str]:
        """How many new findings each check has on a domain."""
        return self._new_checks.get(domain, Counter())

    def changes_of(self, domain: str) -> list[Change]:
        """A domain's changes, with each URL that entered or left. Kept only for few sites."""
        places = {name: place for place, name in enumerate(HEADINGS)}
        return sorted(self._kept.get(domain, ()), key=lambda change: places[section_of(change)])

    def count_on(self, domain: str) -> int:
        return self._counts[domain]

    def _rows_of(self, domain: str) -> list[DomainRow | None]:
        others = self._selection.others
        rows = ((run, next(run.rows(DomainRow, domain), None)) for run in self._runs)
        return [None if others and others.take_over(run, domain) else row for run, row in rows]

    def sitemap_sizes(self, domain: str) -> list[int | None]:
        """A domain's number of listed URLs in each run. None where it is not known in full."""
        return [
            row.sitemap_urls
            if row and (row.inventory_complete or row.sitemap == "absent")
            else None
            for row in self._rows_of(domain)
        ]

    def with_another_robots_txt(self, domain: str) -> Iterator[Selection]:
        """The earlier runs, the latest first, in which a domain's file differs from the next."""
        *rows, latest = self._rows_of(domain)
        digest = latest and latest.robots_digest
        for selection, row in reversed(list(zip(self._selections, rows, strict=False))):
            if row and row.robots in ANSWERED and row.robots_digest != digest:
                digest = row.robots_digest
                yield selection

    @cached_property
    def trend(self) -> Trend:
        return trend(self._selections)

    def policies_of(self, token: str) -> list[policy.AgentPolicy]:
        return [point.agents[token] for point in self.trend.points]

    def trend_cohorts(self) -> list[dict[str, Cohort]]:
        """The cohorts of each point of the trend, by measure and by the token of each agent."""
        latest = {site.domain: site.id for site in self._selection.sites}
        panel = (site.id for site in self._selection.sites if site.domain in self.trend.panel)
        self._cohorts.add("panel", "Answered in every run", panel)
        points = [self._cohorts_at(number, latest) for number in range(len(self._runs))]
        for since, (before, after) in enumerate(itertools.pairwise(points)):
            for name in HEADLINE:
                after |= self._shifts(name, before[name], after[name], since)
        first, last = points[0], points[-1]
        for agent in self.trend.agents:  # an agent's row has the ends only
            last |= self._shifts(agent, first[agent], last[agent], 0)
        return points

    def _shifts(self, name: str, before: Cohort, after: Cohort, since: int) -> dict[str, Cohort]:
        """The sites that joined a figure since an earlier point, and those that left it."""
        was, now = set(before.sites), set(after.sites)
        what, day = (
            after.label.partition(" in the run of")[0],
            self.trend.points[since].started[:10],
        )
        return {
            f"{name}:{word}": self._cohorts.add(
                f"{after.key}:{word}", f"{what}: {word} since the run of {day}", sorted(sites)
            )
            for word, sites in (("gained", now - was), ("lost", was - now))
        }

    def _cohorts_at(self, number: int, latest: dict[str, int]) -> dict[str, Cohort]:
        """The cohorts of one point, with its run's ids turned into those of the `latest` run."""
        point = self.trend.points[number]
        panel = [
            site for site in self._selections[number].each_site() if site.domain in self.trend.panel
        ]
        ids = {site.id: latest[site.domain] for site in panel}

        def cohort(name: str, label: str, sites: Iterable[int]) -> Cohort:
            label += f" in the run of {point.started[:10]}, of those that always answered"
            return self._cohorts.add(f"run:{number + 1}:{name}", label, (ids[one] for one in sites))

        cohorts = {}
        for name in HEADLINE:
            cohorts[name] = cohort(name, MEASURES[name].label, MEASURES[name].among(panel))
        for token in self.trend.agents:
            treatment = point.agents[token]
            label = f"Names {treatment.agent.token} and shuts it out"
            cohorts[token] = cohort(token, label, treatment.named_and_shut_out.sites)
        return cohorts


def _for_the_client(
    changes: Iterable[Change], selection: Selection, runs: Sequence[RunFile]
) -> Iterator[Change]:
    """Leave out the changes of other targets' hosts, and every reason for an ignore."""
    if not (others := selection.others):
        yield from changes
        return
    started = [run.meta("started") for run in runs]
    audits = ((domain, run) for domain in selection.only or () for run in runs)
    theirs = {(one, run.meta("started")) for one, run in audits if others.take_over(run, one)}
    for change in changes:
        compared = (change.domain, change.since or started[-2]), (change.domain, started[-1])
        is_theirs = others.is_about_them(change.host, change.subject, change.document)
        if not is_theirs and theirs.isdisjoint(compared):
            message = others.message_on(change.subject, change.message)
            yield change._replace(message=message, ignored=change.ignored and ACCEPTED)
