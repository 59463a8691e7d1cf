"""The counts behind the report's charts."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.analysis.rates import Funnel, Rate
from audit_spider.analysis.scope import Scope
from audit_spider.core.model import Profile, Verdict
from audit_spider.core.urls import Relation

_TOP = 10
_DECLARATION_BANDS = {"none": 0, "1": 1, "2": 2, "3–5": 5, "6–20": 20, "21–100": 100}
_ROBOTS = {"present": "main", "absent": "plain", "blocked": "unsure", "unknown": "unsure"}
_SIBLINGS = {
    "named": ("named in an index file", "main"),
    "own": ("not named, but has a sitemap", "plain"),
    "invisible": ("invisible", "alert"),
    "unsure": ("could not tell", "unsure"),
}
_POLICIES = {
    "Shut out all unnamed crawlers": "default_access = 'none'",
    "Shut out a search crawler": "search_blocked NOT NULL",
    "Shut out an AI-training crawler": "ai_training_blocked NOT NULL",
    "Shut out an AI agent acting for a user": "ai_fetch_blocked NOT NULL",
    "Give a Content-Signal": "content_signal NOT NULL",
}


class Bar(NamedTuple):
    label: str
    parts: dict[str, int]  # by tone, or by verdict in a stacked chart

    @property
    def total(self) -> int:
        return sum(self.parts.values())


class Chart(NamedTuple):
    id: str
    title: str
    caption: str
    bars: list[Bar]
    stacked: bool = False


def charts(scope: Scope, funnel: Funnel) -> Iterator[Chart]:
    yield from (_robots(funnel), _declarations(scope, funnel), _relations(scope))
    yield _third_parties(scope)
    if scope.run.config.profile is not Profile.SURVEY:
        yield from (_siblings(scope), _edge(scope))


def _robots(funnel: Funnel) -> Chart:
    bars = [Bar(state, {tone: funnel.robots[state]}) for state, tone in _ROBOTS.items()]
    bars.append(Bar("no such site", {"plain": funnel.robots["no_site"]}))
    return Chart("robots", "robots.txt states", f"Of {funnel.checked:,} sites checked.", bars)


def _declarations(scope: Scope, funnel: Funnel) -> Chart:
    bands = dict.fromkeys((*_DECLARATION_BANDS, "over 100"), 0)
    for lines, sites in Counter(site.declarations for site in scope.sites).items():
        if lines is not None:
            fitting = (name for name, most in _DECLARATION_BANDS.items() if lines <= most)
            bands[next(fitting, "over 100")] += sites
    bars = [Bar(name, {"plain" if name == "none" else "main": n}) for name, n in bands.items()]
    while len(bars) > 4 and not bars[-1].total:
        bars.pop()
    caption = f"Sitemap lines, for the {funnel.answered:,} sites that answered."
    return Chart("declarations", "Declarations per site", caption, bars)


def _relations(scope: Scope) -> Chart:
    lines = scope.tally(
        f"SELECT relation, count(*) FROM {scope.target_rows('declarations')} GROUP BY 1"
    )
    tones = {Relation.SIBLING: "main", Relation.THIRD_PARTY: "main", Relation.INVALID: "alert"}
    bars = [Bar(one.replace("_", " "), {tones.get(one, "plain"): lines[one]}) for one in Relation]
    caption = f"The sites' own {lines.total():,} lines, against the host that served the file."
    return Chart("relations", "Where declarations point", caption, bars)


def _third_parties(scope: Scope) -> Chart:
    hosts = scope.tally(
        f"""SELECT sitemap_host, count(DISTINCT audit) FROM {scope.target_rows("declarations")}
        WHERE relation = 'third_party' GROUP BY 1"""
    )
    caption = "Sites that declare a sitemap on each host."
    if len(hosts) > _TOP:
        caption += f" The {_TOP} most used of {len(hosts):,}."
    bars = [Bar(host, {"main": sites}) for host, sites in hosts.most_common(_TOP)]
    return Chart("third-parties", "Third-party sitemap hosts", caption, bars)


def _siblings(scope: Scope) -> Chart:
    hosts = scope.tally(
        f"""SELECT CASE WHEN invisible THEN 'invisible' WHEN invisible IS NULL THEN 'unsure'
            WHEN reach IN ('link', 'none', 'unknown') AND sitemap IN ('declared', 'undeclared')
            THEN 'own' ELSE 'named' END, count(*)
        FROM {scope.rows("siblings")} WHERE standing = 'live' GROUP BY 1"""
    )
    unread = scope.run.value(
        f"SELECT count(*) FROM {scope.rows('siblings')} WHERE standing IN ('blocked', 'unknown')"
    )
    caption = f"Of {hosts.total():,} live, public sibling hosts."
    if unread:
        caption += f" Another {unread:,} were blocked or unknown."
    bars = [Bar(label, {tone: hosts[key]}) for key, (label, tone) in _SIBLINGS.items()]
    return Chart("siblings", "Sibling visibility", caption, bars)


def _edge(scope: Scope) -> Chart:
    by_cdn: dict[str, Counter[str]] = {}
    query = f"SELECT cdn, verdict, count(*) FROM {scope.rows('edge')} GROUP BY 1, 2"
    for cdn, verdict, files in scope.query(query):
        by_cdn.setdefault(cdn or "no CDN seen", Counter())[verdict] += files
    ranked = sorted(by_cdn.items(), key=lambda pair: -pair[1].total())
    if len(rest := ranked[_TOP:]) > 1:
        ranked[_TOP:] = [(f"{len(rest):,} others", sum((n for _, n in rest), Counter()))]
    bars = [Bar(cdn, {one: n[one] for one in Verdict if n[one]}) for cdn, n in ranked]
    caption = f"Of {sum(bar.total for bar in bars):,} files compared with what upstream serves."
    return Chart("edge", "Edge verdicts by CDN", caption, bars, stacked=True)


def crawler_policy(scope: Scope, funnel: Funnel) -> dict[str, Rate]:
    totals = ", ".join(f"total({condition})" for condition in _POLICIES.values())
    counts = scope.query(f"SELECT {totals} FROM {scope.target_rows('policy')}").fetchone()
    return {name: funnel.rate(int(n)) for name, n in zip(_POLICIES, counts, strict=True)}
