"""What a report says, whatever its format."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from audit_spider.analysis import distributions, findings, hostgraph
from audit_spider.analysis.breakdown import breakdowns
from audit_spider.analysis.diff import compare, differing_settings
from audit_spider.analysis.digest import digest
from audit_spider.analysis.omissions import partial_note
from audit_spider.analysis.rates import Funnel
from audit_spider.analysis.scope import Audited, Scope
from audit_spider.analysis.trends import trend
from audit_spider.core import urls
from audit_spider.core.errors import InputError
from audit_spider.report import method
from audit_spider.store.runfile import RunFile

_FEW_SITES = 50  # up to here each site gets more room
_CHANGE_GROUPS = 50


@dataclass(frozen=True)
class Options:
    domains: Sequence[str] = ()
    by: Sequence[str] = ()
    title: str | None = None


class SiteSection(NamedTuple):
    """One domain's part of the report."""

    site: Audited
    groups: list[findings.FindingGroup]
    levels: Counter[str]
    graph: hostgraph.Graph
    columns: list[str]  # its values in the columns that the rates are broken down by


class Report:
    """Of the latest run. The earlier ones give the trend, and the one before it the changes."""

    def __init__(self, runs: Sequence[RunFile], options: Options) -> None:
        runs = sorted(runs, key=lambda run: run.meta("started") or "")
        self.run = run = runs[-1]
        only = [_audited(run, name) for name in options.domains] or None
        self.scope = scope = Scope(run, only)
        self.for_client = only is not None
        self.config = run.config
        self.started = run.meta("started")
        self.notes = list(dict.fromkeys(filter(None, (one.meta("note") for one in runs))))
        self.notes += filter(None, [None if only else partial_note(run)])
        self.pending = 0 if only else run.total - run.done

        self.funnel = funnel = Funnel.of(scope.sites)
        self.single = funnel.checked == 1
        self.conclusive = any(site.conclusive for site in scope.sites)
        self.few = funnel.checked <= _FEW_SITES
        default = scope.sites[0].domain if self.single else "How these sites describe themselves"
        self.title = options.title or default
        self.reasons = Counter(
            site.robots_reason for site in scope.sites if site.robots in ("blocked", "unknown")
        )
        self.charts = list(distributions.charts(scope, funnel))
        self.policy = distributions.crawler_policy(scope, funnel)
        # The list's columns are the sender's own notes, so a client sees only those asked for.
        self.breakdowns, self.other_columns = breakdowns(scope.sites, options.by, not only)
        self.checks = findings.by_check(scope)
        self.levels = findings.by_level(self.checks)
        self.method = method.describe(scope)

        self.trend = trend([Scope(one, only) for one in runs]) if runs[1:] else None
        self.changes = digest(compare(runs[-2], run, only), _CHANGE_GROUPS) if runs[1:] else []
        self.differing = differing_settings(runs[-2].config, self.config) if runs[1:] else []

    def entries(self) -> Iterator[SiteSection]:
        """The worst first, and made one at a time, since a large run shows only some."""
        examples, hosts = (25, 60) if self.single else (10, 30) if self.few else (3, 12)
        names = [one.by for one in self.breakdowns]
        for site in findings.worst_first(self.scope):
            groups = findings.of_site(self.scope, site, examples)
            levels: Counter[str] = Counter()
            for group in groups:
                levels[group.level] += group.count
            columns = [value for name, value in site.columns.items() if name in names]
            yield SiteSection(
                site, groups, levels, hostgraph.graph(self.scope, site, hosts), columns
            )


def _audited(run: RunFile, name: str) -> str:
    domain = urls.host_of(name) or urls.normal_host(name.strip().rstrip("/")) or name
    if run.value("SELECT 1 FROM audits WHERE domain = ?", domain):
        return domain
    if run.value("SELECT 1 FROM entries WHERE domain = ?", domain):
        raise InputError(f"{domain} is still pending in {run.path}; resume the run first")
    bare = domain.removeprefix("www.")
    near = run.value("SELECT domain FROM audits WHERE domain IN (?, ?)", bare, f"www.{bare}")
    hint = f"did you mean {near}?" if near else "`export --table domains` lists those that it has"
    raise InputError(f"{run.path} has no audit of {name!r}; {hint}")
