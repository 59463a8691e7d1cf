"""What one host's robots.txt declares and allows."""

from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.rows import AgentRow, DeclarationRow, PolicyRow
from audit_spider.core.urls import Relation
from audit_spider.formats import agents
from audit_spider.formats.robots import Robots
from audit_spider.site.hosts import Host

_CROSS_HOST = (Relation.SIBLING, Relation.THIRD_PARTY)


class Declared(NamedTuple):
    lines: int
    cross_host: bool
    cross_host_loose: bool
    redirect_gap: bool


def digest(host: Host) -> str | None:
    response = host.robots.fetch.response
    return response.body.digest if response and host.robots.document else None


def declarations(host: Host) -> Iterator[DeclarationRow]:
    found = host.robots
    for line in found.document.declarations if found.document else ():
        url = urls.parse(line.url or "")
        sitemap_host = url.host if url else None
        yield DeclarationRow(
            domain=host.domain,
            host=host.name,
            line=line.line,
            raw=line.raw,
            url=line.url,
            relation=urls.relation(sitemap_host, found.host),
            relation_to_requested=urls.relation(sitemap_host, host.name),
            same_origin=url.origin == urls.split(found.url).origin if url else None,
            sitemap_host=sitemap_host,
            kind=None,
            provider=None,
            dangling=None,
        )


def summary(host: Host) -> Declared:
    lines = list(declarations(host))
    valid = [line for line in lines if line.relation != Relation.INVALID]
    away = [line for line in valid if line.relation_to_requested != Relation.SAME_HOST]
    strict = any(line.relation in _CROSS_HOST for line in valid)
    only_by_redirect = all(line.relation == Relation.SAME_HOST for line in away)
    return Declared(len(lines), strict, bool(away), bool(away) and only_by_redirect and not strict)


def policy(host: Host) -> PolicyRow:
    robots = host.robots.document or Robots()

    def shut_out(purpose: str) -> str | None:
        known = agents.AGENTS[purpose]
        closed = (a for a in known if robots.rules_for(*agents.tokens(a)).access == "none")
        return ", ".join(closed) or None

    return PolicyRow(
        domain=host.domain,
        host=host.name,
        default_access=robots.rules_for("*").access,
        search_blocked=shut_out("search"),
        ai_training_blocked=shut_out("ai_training"),
        ai_fetch_blocked=shut_out("ai_fetch"),
        content_signal="; ".join(dict.fromkeys(robots.signals))[:500] or None,
    )


def named_agents(host: Host) -> Iterator[AgentRow]:
    robots = host.robots.document or Robots()
    purposes = {a.lower(): purpose for purpose, known in agents.AGENTS.items() for a in known}
    named = (agent for group in robots.groups for agent in group.agents)
    for agent in dict.fromkeys(("*", *named)):
        access = robots.rules_for(agent).access
        yield AgentRow(host.domain, host.name, agent, purposes.get(agent), access, access == "none")
