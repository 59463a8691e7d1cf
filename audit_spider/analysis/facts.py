"""Changes in what a site says, whether or not a check objects to them."""

import sqlite3
from collections.abc import Iterator, Mapping

from audit_spider.analysis.changes import Change, Kind
from audit_spider.core.model import ANSWERED

Tables = Mapping[str, list[sqlite3.Row]]

QUERIES = {
    "hosts": "SELECT domain, host, robots, robots_reason, robots_host, sitemap FROM hosts",
    "declarations": "SELECT domain, host, coalesce(url, raw) AS url FROM declarations",
    "policy": "SELECT * FROM policy",
    "edge": "SELECT domain, url, verdict FROM edge",
    "siblings": "SELECT domain, host, standing FROM siblings",
}
_POLICIES = {
    "default_access": "access for unnamed crawlers",
    "search_blocked": "search crawlers shut out",
    "ai_training_blocked": "AI-training crawlers shut out",
    "ai_fetch_blocked": "AI agents shut out",
    "content_signal": "Content-Signal",
}
_NAMES = _POLICIES | {
    "robots": "robots.txt",
    "robots_host": "the host that serves robots.txt",
    "sitemap": "sitemap",
    "verdict": "edge verdict",
    "standing": "sibling host",
}
_UNSURE = ("blocked", "unknown", "inconclusive", "varies")


def changes(domain: str, old: Tables, new: Tables, same_settings: bool) -> Iterator[Change]:
    for host, was, now in _pairs(old, new, "hosts", "host"):
        why = f" ({now['robots_reason']})" if now["robots_reason"] else ""
        yield from _changed(domain, host, "robots", was, now, why)
        if was["robots"] in ANSWERED and now["robots"] in ANSWERED:
            yield from _changed(domain, host, "robots_host", was, now)
            yield from _declarations(domain, host, old, new)
            if same_settings:  # a survey tries no usual paths, so it knows less
                yield from _changed(domain, host, "sitemap", was, now)
    for host, was, now in _pairs(old, new, "policy", "host"):
        for fact in _POLICIES:
            yield from _changed(domain, host, fact, was, now)
    if same_settings:
        for url, was, now in _pairs(old, new, "edge", "url"):
            yield from _changed(domain, url, "verdict", was, now)
        for host, was, now in _pairs(old, new, "siblings", "host"):
            yield from _changed(domain, host, "standing", was, now)
        yield from _siblings_on_one_side(domain, old, new)


def _pairs(
    old: Tables, new: Tables, table: str, key: str
) -> Iterator[tuple[str, sqlite3.Row, sqlite3.Row]]:
    before = {row[key]: row for row in old[table]}
    return ((row[key], before[row[key]], row) for row in new[table] if row[key] in before)


def _changed(
    domain: str, subject: str, fact: str, was: sqlite3.Row, now: sqlite3.Row, why: str = ""
) -> Iterator[Change]:
    before, after = was[fact], now[fact]
    if before == after:
        return
    kind = Kind.BECAME_KNOWN if before in _UNSURE else Kind.NEW
    kind = Kind.BECAME_UNKNOWN if after in _UNSURE else kind
    message = f"{_NAMES[fact]}: was {before or 'none'}, now {after or 'none'}{why}"
    yield Change(domain, None, subject, kind, message, None, fact, before, after)


def _declarations(domain: str, host: str, old: Tables, new: Tables) -> Iterator[Change]:
    before, after = (
        {row["url"] for row in side["declarations"] if row["host"] == host} for side in (old, new)
    )
    for url in sorted(before ^ after):
        verb, values = ("added to", (None, url)) if url in after else ("removed from", (url, None))
        message = f"declaration {verb} the robots.txt of {host}"
        yield Change(domain, None, url, Kind.NEW, message, None, "declaration", *values)


def _siblings_on_one_side(domain: str, old: Tables, new: Tables) -> Iterator[Change]:
    before, after = (
        {row["host"]: row["standing"] for row in side["siblings"]} for side in (old, new)
    )
    for host in sorted(before.keys() ^ after.keys()):
        if "live" in (values := (before.get(host), after.get(host))):
            side = "new" if host in after else "old"
            message = f"a live sibling host that only the {side} run looked at"
            yield Change(
                domain, None, host, Kind.NOT_COMPARABLE, message, None, "standing", *values
            )
