"""How a run was made, what it left out and what it cannot see, from the run itself."""

from typing import NamedTuple

from audit_spider.analysis import omissions
from audit_spider.analysis.headline import headline
from audit_spider.analysis.scope import Scope
from audit_spider.core.config import Config
from audit_spider.core.model import Profile
from audit_spider.report.text import counted

_PROFILES = {
    Profile.SURVEY: "robots.txt only",
    Profile.DISCOVERY: "robots.txt, sitemaps, the home page, sibling hosts and the CDN edge",
    Profile.FULL: "robots.txt, sitemaps, sibling hosts, the CDN edge, feeds, llms.txt and a "
    "sample of pages",
}
_LIMITS = {
    Profile.SURVEY: (
        "Sitemaps submitted in a search console, and proof of ownership given there.",
        "What a verified search crawler is served. A site that refused us may let it in.",
        "Other places and times. Each answer is what one client got at one moment.",
        "Who owns a host. A third party may be the same organisation under another name.",
    ),
    Profile.DISCOVERY: (
        "Sibling hosts that no list, file, link, certificate or common name leads to.",
        "Other edge locations, and a cache that ignores queries, unless the origin was given.",
    ),
    Profile.FULL: ("Pages outside the sample, and anything that JavaScript adds to a page.",),
}


class Method(NamedTuple):
    facts: dict[str, str]
    left_out: list[str]
    limits: list[str]


def moment(stamp: str | None) -> str:
    return f"{stamp[:10]} {stamp[11:16]} UTC" if stamp else "an unknown time"


def describe(scope: Scope) -> Method:
    run, config = scope.run, scope.run.config
    first, last, requests, examined, known = scope.query(
        f"""SELECT min(checked_at), max(checked_at), total(requests), total(pages_examined),
        total(pages_known) FROM {scope.rows("domains")}"""
    ).fetchone()
    facts = {"Date": " to ".join(dict.fromkeys((moment(first), moment(last))))}
    if scope.only is None:
        facts["List"] = f"{run.meta('source')}, {counted(run.total, 'domain')}"
    facts["Profile"] = f"{config.profile}: {_PROFILES[config.profile]}"
    facts["Requests"] = f"{requests:,.0f}, as {config.full_user_agent}"
    facts["Conduct"] = (
        f"{'run as the owner, not bound by' if config.owner else 'obeyed'} robots.txt; "
        f"{config.delay:g} s between requests to a host; {config.request_seconds:g} s time-out"
    )
    if config.stands_in:
        facts["Stand-in"] = "a built folder or a preview server answered for the production host"
    facts["Rules judged for"] = ", ".join(config.agents)
    if config.profile is Profile.FULL:
        facts["Pages"] = f"{examined:,.0f} examined of {known:,.0f} known"
    if config.profile is not Profile.SURVEY:
        facts["Budgets a domain"] = _budgets(config)
    facts["Versions"] = ", ".join(map(" ".join, (run.meta("versions") or {}).items()))
    limits = [
        text for p, texts in _LIMITS.items() if p in config.profile.and_smaller for text in texts
    ]
    if config.profile is Profile.SURVEY:
        limits.append("Whether a declared sitemap exists. This profile fetches none.")
    return Method(facts, _left_out(scope), limits)


def _budgets(config: Config) -> str:
    pages = f"{config.max_pages:,} pages, " if config.profile is Profile.FULL else ""
    return (
        f"{config.max_sitemaps:,} sitemaps, {config.max_urls:,} URLs, "
        f"{config.max_megabytes:,} MB, {config.max_siblings:,} hosts, {pages}"
        f"{config.max_seconds:g} s"
    )


def _left_out(scope: Scope) -> list[str]:
    lines = []
    if scope.only is None:
        inputs = headline(scope.run).inputs
        lines += omissions.of_the_input(scope.run)
        lines += [
            f"{counted(inputs[state], f'{state} row')} of the list"
            for state in ("invalid", "duplicate", "pending")
            if inputs[state]
        ]
    cuts = f"SELECT what, sum(count), count(*) FROM {scope.rows('cuts')} GROUP BY 1 ORDER BY 2 DESC"
    lines += [f"{n:,} {what}, on {counted(sites, 'site')}" for what, n, sites in scope.query(cuts)]
    folded = scope.run.value(
        f"""SELECT count(*) FROM {scope.rows("siblings")}
        WHERE standing IN ('no_site', 'wildcard', 'mirror')"""
    )
    if folded:
        lines.append(f"{folded:,} candidate hosts that do not exist or are no site of their own")
    return lines
