"""Changes in the state of a site and its hosts, whether or not a check objects to them."""

from collections.abc import Iterator

from audit_spider.analysis.changes import Change, Kind, of_fact
from audit_spider.analysis.history import History, differing_settings
from audit_spider.core import urls
from audit_spider.core.model import ANSWERED
from audit_spider.core.rows import DeclarationRow, EdgeRow, HostRow, SiblingRow
from audit_spider.site.snapshot import Snapshot

_NAMES = {
    "robots": "robots.txt",
    "robots_host": "the host that serves robots.txt",
    "sitemap": "sitemap",
    "verdict": "edge verdict",
    "standing": "sibling host",
}
_UNSURE = ("blocked", "unknown", "inconclusive", "varies")


def changes(history: History, now: Snapshot) -> Iterator[Change]:
    old = previous = history.earlier[0]
    if now.usable and now.row.answers:
        if previous.usable and (outage := previous.outage_unlike(now)):
            message = f"the site answers again; last time {outage.why}"
            recovery = of_fact(
                now.domain, "answers", now.domain, message, "no", "yes", Kind.BECAME_KNOWN
            )
            yield recovery._replace(news=True, since=previous.started)
        old = history.last_that(lambda site: not site.outage_unlike(now)) or previous
        yield from _home_host(old, now)
    yield from (change._replace(since=old.started) for change in _states(old, now))


def _home_host(old: Snapshot, new: Snapshot) -> Iterator[Change]:
    """A planned move looks just like a hijacked or lapsed domain, so it is news but no finding."""
    if not old.usable or not old.row.answers:
        return
    before, after = old.home_host, new.home_host
    if before and after and not urls.same_site(before, after):
        message = f"the home page now ends on {after}, and used to end on {before}"
        moved = of_fact(new.domain, "home_host", new.domain, message, before, after)
        yield moved._replace(news=True, since=old.started)


def _states(old: Snapshot, new: Snapshot) -> Iterator[Change]:
    same_settings = not differing_settings(old.scope, new.scope)
    # A survey tries no usual paths, so all that it knows of sitemaps is in the declarations.
    knows_sitemaps = same_settings and new.scope.profile.reads_sitemaps
    hosts = {row.host: row for row in old.rows(HostRow)}
    for now in new.rows(HostRow):
        if was := hosts.get(now.host):
            yield from _of_host(was, now, knows_sitemaps)
            if was.robots in ANSWERED and now.robots in ANSWERED:
                yield from _declarations(now.host, old, new)
    if same_settings:
        verdicts = {row.url: row.verdict for row in old.rows(EdgeRow)}
        for copy in new.rows(EdgeRow):
            if copy.url in verdicts:
                yield from _changed(
                    new.domain, "verdict", copy.url, verdicts[copy.url], copy.verdict
                )
        yield from _siblings(old, new)


def _of_host(was: HostRow, now: HostRow, knows_sitemaps: bool) -> Iterator[Change]:
    domain, host = now.domain, now.host
    why = f" ({now.robots_reason})" if now.robots_reason else ""
    yield from _changed(domain, "robots", host, was.robots, now.robots, why)
    if was.robots in ANSWERED and now.robots in ANSWERED:
        yield from _changed(domain, "robots_host", host, was.robots_host, now.robots_host)
        if knows_sitemaps:
            yield from _changed(domain, "sitemap", host, was.sitemap, now.sitemap)


def _changed(
    domain: str, fact: str, subject: str, before: str | None, after: str | None, why: str = ""
) -> Iterator[Change]:
    if before == after:
        return
    if after in _UNSURE:
        kind = Kind.BECAME_UNKNOWN
    else:
        kind = Kind.BECAME_KNOWN if before in _UNSURE else Kind.NEW
    message = f"{_NAMES[fact]}: was {before or 'none'}, now {after or 'none'}{why}"
    yield of_fact(domain, fact, subject, message, before, after, kind)


def _declarations(host: str, old: Snapshot, new: Snapshot) -> Iterator[Change]:
    before, after = (
        {row.url or row.raw for row in site.rows(DeclarationRow) if row.host == host}
        for site in (old, new)
    )
    for url in sorted(before - after):
        message = f"declaration removed from the robots.txt of {host}"
        yield of_fact(new.domain, "declaration", url, message, before=url)
    for url in sorted(after - before):
        message = f"declaration added to the robots.txt of {host}"
        yield of_fact(new.domain, "declaration", url, message, after=url)


def _siblings(old: Snapshot, new: Snapshot) -> Iterator[Change]:
    before, after = (
        {row.host: row.standing for row in site.rows(SiblingRow)} for site in (old, new)
    )
    for host in sorted(before.keys() | after.keys()):
        was, now = before.get(host), after.get(host)
        if was and now:
            yield from _changed(new.domain, "standing", host, was, now)
        elif "live" in (was, now):
            message = f"a live sibling host that only the {'new' if now else 'old'} run looked at"
            yield of_fact(new.domain, "standing", host, message, was, now, Kind.NOT_COMPARABLE)
