"""Changes in what robots.txt asks of crawlers, and who wrote them."""

from collections.abc import Iterator

from audit_spider.analysis.changes import Change, of_fact
from audit_spider.analysis.history import History
from audit_spider.checks.changes import ROBOTS_READ
from audit_spider.core.rows import PolicyRow
from audit_spider.core.words import some_of
from audit_spider.formats import managed
from audit_spider.formats import robots as robots_txt
from audit_spider.formats.robots import Robots
from audit_spider.formats.rule_changes import changed_rules
from audit_spider.site.snapshot import Snapshot

_POLICIES = {
    "default_access": "access for unnamed crawlers",
    "search_blocked": "search crawlers shut out",
    "ai_training_blocked": "AI-training crawlers shut out",
    "ai_fetch_blocked": "AI agents shut out",
    "content_signal": "Content-Signal",
}
_BY_CDN, _BY_OWNER = "the CDN (Cloudflare's managed robots.txt)", "the site's owner"
_AGENTS_NAMED = 8
_ANYWHERE = "https://any.invalid/robots.txt"  # rules mean the same wherever they are served


def changes(history: History, now: Snapshot) -> Iterator[Change]:
    old = history.last_that(*ROBOTS_READ)
    if old is None or not now.row.robots_read:
        return
    if not now.scope.profile.reads_sitemaps and now.has_robots_of(old):  # it has no other host
        return
    policies = {row.host: row for row in old.rows(PolicyRow)}
    for policy in now.rows(PolicyRow):
        if policy.host not in policies:
            continue
        was, robots = _robots_of(old, policy.host), _robots_of(now, policy.host)
        if was.text != robots.text:
            found = [*_policy(policies[policy.host], policy, was, robots)]
            found += _rules(now.domain, policy.host, was, robots)
            yield from (change._replace(since=old.started) for change in found)


def _robots_of(snapshot: Snapshot, host: str) -> Robots:
    if host == snapshot.site.target.name:
        return snapshot.robots
    files = snapshot.site.robots_by_host.get(host, [])
    return next((found.document for found in files if found.document), Robots())


def _rules(domain: str, host: str, old: Robots, new: Robots) -> Iterator[Change]:
    by_cdn = {False: managed.edge_lines(old.text), True: managed.edge_lines(new.text)}
    for text, added, line, agents in changed_rules(old, new):
        named = some_of(agents[:_AGENTS_NAMED], len(agents))
        message = f'"{text}" was {"added" if added else "removed"} for {named}'
        if line in by_cdn[added]:
            message += f", by {_BY_CDN}"
        before, after = (None, text) if added else (text, None)
        change = of_fact(domain, "rule", host, message, before, after)
        yield change._replace(agents=", ".join(agents), line=line if added else None)


def _policy(was: PolicyRow, now: PolicyRow, old: Robots, new: Robots) -> Iterator[Change]:
    for fact, name in _POLICIES.items():
        before, after = getattr(was, fact), getattr(now, fact)
        if before != after:
            message = f"{name}: was {before or 'none'}, now {after or 'none'}"
            message += f"; written by {_authors(fact, before, after, old, new)}"
            yield of_fact(now.domain, fact, now.host, message, before, after)


def _authors(fact: str, before: str | None, after: str | None, old: Robots, new: Robots) -> str:
    """The owner wrote a change if it also shows without the lines that the CDN adds."""
    was, now = _owners_part(old), _owners_part(new)
    if fact == "content_signal":
        return _BY_OWNER if was.signals != now.signals else _BY_CDN
    agents = {"*"}
    if fact != "default_access":
        agents = (set((before or "").split(", ")) ^ set((after or "").split(", "))) - {""}
    by_owner = (was.rules_of_crawler(a).access != now.rules_of_crawler(a).access for a in agents)
    return " and ".join(sorted({_BY_OWNER if own else _BY_CDN for own in by_owner}))


def _owners_part(robots: Robots) -> Robots:
    parts = managed.split(robots.text)
    return robots_txt.parse(parts.owner.encode(), _ANYWHERE) if parts else robots
