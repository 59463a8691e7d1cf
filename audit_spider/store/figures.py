"""The counts behind a survey's rates. SQLite does the grouping, so millions need no memory."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Literal, NamedTuple

from audit_spider.store.selection import Selection

SharedColumn = Literal["registrable", "robots_digest"]
"""What several sites can have in common."""

_ANSWERED = "robots IN ('present', 'absent')"
_MEASURES = "robots = 'present'", "declarations > 0", "cross_host", "cross_host_loose"
_SUMS = ", ".join(f"count(*) FILTER (WHERE {measure})" for measure in _MEASURES)


class Totals(NamedTuple):
    """Of some sites that answered. The fields after the first are named as the rates are."""

    answered: int
    has_robots: int
    declares_sitemap: int
    cross_host: int
    cross_host_loose: int


class Organisation(NamedTuple):
    """The hosts of one registrable domain. It has what any of them has."""

    robots: str
    declarations: int | None
    cross_host: int | None
    cross_host_loose: int | None
    redirect_gap: int | None


class NamedAgent(NamedTuple):
    shut_out: bool
    by_cdn: bool  # only the CDN's lines name it


class Signals(NamedTuple):
    site: int
    content_signal: str | None
    content_usage: str | None
    license: str | None
    signal_written_by: str | None


def totals(selection: Selection) -> Totals:
    query = f"SELECT count(*), {_SUMS} FROM {selection.rows('domains')} WHERE {_ANSWERED}"
    return Totals(*selection.run.db.execute(query).fetchone())


def largest_groups(
    selection: Selection, column: SharedColumn, at_least: int, most: int
) -> dict[str, Totals]:
    query = f"""SELECT {column}, count(*), {_SUMS} FROM {selection.rows("domains")}
        WHERE {_ANSWERED} AND {column} NOT NULL
        GROUP BY 1 HAVING count(*) >= ? ORDER BY 2 DESC, 1 LIMIT ?"""
    rows = selection.run.db.execute(query, (at_least, most))
    return {value: Totals(*counts) for value, *counts in rows}


def shut_out_by_name(selection: Selection) -> Counter[str]:
    """For each agent, how many sites name it and shut it out."""
    query = (
        f"SELECT agent, count(*) FROM {selection.target_rows('agents')} WHERE shut_out GROUP BY 1"
    )
    return Counter(dict(selection.run.db.execute(query)))


def shut_out_by_name_in(
    selection: Selection, column: SharedColumn, values: Collection[str]
) -> dict[str, Counter[str]]:
    """The same within each of some groups."""
    query = f"""SELECT {column}, agent, count(*) FROM {selection.rows("domains")} sites
        CROSS JOIN audits ON id = sites.audit
        CROSS JOIN agents_rows agents ON agents.audit = id AND host = domain
        WHERE {column} IN (SELECT value FROM json_each(?)) AND shut_out GROUP BY 1, 2"""
    counts: dict[str, Counter[str]] = {value: Counter() for value in values}
    for value, agent, sites in selection.run.db.execute(query, (json.dumps(list(values)),)):
        counts[value][agent] = sites
    return counts


def members(selection: Selection, column: SharedColumn, value: str) -> list[int]:
    query = f"SELECT audit FROM {selection.rows('domains')} WHERE {_ANSWERED} AND {column} = ?"
    return [site for (site,) in selection.run.db.execute(query, (value,))]


def first_server_of(selection: Selection, digest: str) -> tuple[str, str]:
    """The first domain that serves this robots.txt, and its registrable domain."""
    query = f"""SELECT min(domain), registrable FROM {selection.rows("domains")}
        CROSS JOIN audits ON id = audit WHERE robots_digest = ?"""
    domain, registrable = selection.run.db.execute(query, (digest,)).fetchone()
    return domain, registrable


def organisations(selection: Selection) -> Iterator[tuple[Organisation, int]]:
    """Each distinct outcome, and the number of registrable domains that have it."""
    states = ("present", "absent", "blocked", "unknown")
    best = " ".join(f"WHEN max(robots = '{state}') THEN '{state}'" for state in states)
    query = f"""SELECT *, count(*) FROM (
            SELECT CASE {best} ELSE 'no_site' END, max(declarations > 0), max(cross_host),
                max(cross_host_loose), max(redirect_gap) AND NOT max(cross_host)
            FROM {selection.rows("domains")} GROUP BY registrable
        ) GROUP BY 1, 2, 3, 4, 5"""
    for *outcome, count in selection.run.db.execute(query):
        yield Organisation(*outcome), count


def named_agents(selection: Selection) -> Iterator[tuple[int, dict[str, NamedAgent]]]:
    """Each site that answered, with the agents that its own robots.txt names."""
    query = f"""SELECT audit, agent, shut_out, written_by IS 'cdn'
        FROM {selection.target_rows("agents")} ORDER BY audit"""
    for site, rows in groupby(selection.run.db.execute(query), itemgetter(0)):
        yield site, {agent: NamedAgent(bool(shut), bool(cdn)) for _, agent, shut, cdn in rows}


def signals(selection: Selection) -> Iterator[Signals]:
    """Of the sites that give any."""
    query = f"""SELECT audit, content_signal, content_usage, license, signal_written_by
        FROM {selection.target_rows("policy")}
        WHERE coalesce(content_signal, content_usage, license) NOT NULL"""
    return map(Signals._make, selection.run.db.execute(query))
