"""What the CDN edge serves, against what the owner published."""

from collections.abc import Iterator

from audit_spider.checks import coverage
from audit_spider.checks.registry import ERROR, INFO, RFC_9111, RFC_9309, WARNING, Area, Hit
from audit_spider.core.model import Profile, Verdict
from audit_spider.formats import robots
from audit_spider.formats.robots import Robots
from audit_spider.site.copies import Copy
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, RFC_9111, coverage.edge)
_SHORT_LIFETIME = 3600


@area.check("edge.stale", ERROR, fix="Purge the URL, and do so in every deploy.")
def stale(site: Site) -> Iterator[Hit]:
    """The edge serves an outdated copy.

    Crawlers get the edge's copy, not the one that was published. The difference held when both
    sides were asked again. A list of pages that expires within a short declared lifetime is info.
    """
    for comparison in site.comparisons:
        if comparison.verdict is Verdict.STALE:
            cache = comparison.plain.cache
            evidence = f"Cache headers: {cache.headers or 'none'}"
            if (left := cache.seconds_left) is not None and left > 0:
                evidence += f". They imply about {left:,} s more (an estimate)"
            message = f"{'; '.join(comparison.changes)}. {evidence}"
            if _expires_soon(comparison.plain):
                yield Hit(comparison.url, message, fix="None, unless it stays so.", severity=INFO)
            else:
                yield Hit(comparison.url, message, fix=cache.purge(comparison.url))


def _expires_soon(copy: Copy) -> bool:
    """A busy site's lists change all day, so a briefly cached copy is always a little behind."""
    is_list = copy.exists and not isinstance(copy.found.document, Robots)
    return is_list and copy.cache.is_fresh_for_at_most(_SHORT_LIFETIME)


@area.check(
    "edge.overrides-rules",
    WARNING,
    fix="In Cloudflare, turn off the managed robots.txt or change its settings to match yours.",
    citation=RFC_9309,
    covers=coverage.robots,
)
def overrides_rules(site: Site) -> Iterator[Hit]:
    """Rules written by the edge override the owner's.

    Groups for one agent merge and Allow wins a tie, so an injected `Allow: /` undoes the owner's
    `Disallow: /`. An injected Disallow can also shut out an agent that the owner let in by name.
    """
    for comparison in site.comparisons:
        copy = comparison.plain
        served, owners = copy.found.document, copy.owners_robots
        if copy.managed and isinstance(served, Robots) and owners:
            written = robots.parse(copy.managed.edge.encode(), comparison.url)
            named = dict.fromkeys(agent for group in written.groups for agent in group.agents)
            if said := [text for a in list(named)[:200] if (text := _override(a, served, owners))]:
                yield Hit(comparison.url, "; ".join(said))


def _override(agent: str, served: Robots, owners: Robots) -> str | None:
    meant, actual = owners.rules_for(agent), served.rules_for(agent)
    if meant.site_wide_block and not actual.site_wide_block:
        return f"the owner blocks {agent} ({meant.site_wide_block}), but the edge lets it in"
    if owners.names(agent) and not meant.site_wide_block and actual.site_wide_block:
        return f"the owner lets {agent} in, but the edge blocks it ({actual.site_wide_block})"
    return None


@area.check("edge.rewritten", INFO, fix="Check that this is the policy that you want.")
def rewritten(site: Site) -> Iterator[Hit]:
    """The edge adds to the file or replaces it.

    Crawlers read more than the owner published, as with Cloudflare's managed robots.txt.
    """
    for comparison in site.comparisons:
        if comparison.verdict is Verdict.EDGE_REWRITTEN:
            said = [comparison.reason, *comparison.changes]
            if managed := comparison.plain.managed:
                written = robots.parse(managed.edge.encode(), comparison.url)
                shut = [
                    a
                    for g in written.groups
                    for a in g.agents
                    if written.rules_for(a).access == "none"
                ]
                said += [f"it blocks {', '.join(shut[:30])}"] if shut else []
                said += [
                    f"it adds Content-Signal: {signal[:200]}" for signal in written.signals[:1]
                ]
            yield Hit(comparison.url, "; ".join(said))
