"""What a CDN or another cache serves, against what the owner published."""

from collections.abc import Iterator

from audit_spider.checks import examined
from audit_spider.checks.registry import ERROR, INFO, RFC_9111, RFC_9309, WARNING, Area, Hit
from audit_spider.core.model import Verdict
from audit_spider.core.scope import Profile
from audit_spider.formats import robots
from audit_spider.formats.robots import Robots
from audit_spider.site.copies import Copy, some_quoted
from audit_spider.site.edge import Comparison
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, RFC_9111, examined.edge)
_SHORT_LIFETIME = 3600
_MOST_AGENTS = 200
_MANAGED_ROBOTS = (
    "https://developers.cloudflare.com/bots/additional-configurations/managed-robots-txt/"
)
_TURN_IT_OFF = (
    "If those lines are meant for the public site, turn off Cloudflare's managed robots.txt. "
    "First copy the rules that you want to keep from it into your own file."
)
_BEFORE_A_PURGE = "Check that your server's copy is the right one, since a purge makes it public."


def _with_verdict(site: Site, verdict: Verdict) -> Iterator[Comparison]:
    return (comparison for comparison in site.comparisons if comparison.verdict is verdict)


@area.check(
    "edge.stale",
    ERROR,
    title="A cache serves an outdated copy of a file",
    why="Crawlers do not reach your own server (the origin). They get a stored copy from a cache "
    "in front of it (the edge), which is a CDN, your host's cache or a plug-in. That copy is "
    "older than the file you published, so crawlers follow old rules or miss new pages.",
    fix="If your server's copy is the right one, purge the URL from the cache that holds the old "
    "one. Make that purge a step of every deploy.",
    citation=f"{RFC_9111}#section-4.2",
)
def stale(site: Site) -> Iterator[Hit]:
    """The file is fetched plainly, and again with a unique query or from --origin. The copies must
    differ in meaning each time that both sides are asked. It is only info for a sitemap, feed or
    llms.txt whose copy is within a declared lifetime of an hour or less.
    """
    for comparison in _with_verdict(site, Verdict.STALE):
        cache = comparison.plain.cache
        message = f"{'; '.join(comparison.changes)}. {cache.whereabouts}"
        message += f" Cache headers: {cache.headers or 'none'}"
        if (left := cache.seconds_left) is not None and left > 0:
            message += f". They imply about {left:,} s more (an estimate)"
        if _expires_soon(comparison.plain):
            fix = "The copy expires soon. Nothing needs doing unless it stays out of date."
            yield Hit(comparison.url, message, fix=fix, severity=INFO)
        else:
            purge = cache.purge(comparison.url)
            fix = f"{_BEFORE_A_PURGE} {purge.advice}"
            yield Hit(comparison.url, message, fix=fix, paste=purge.command)


def _expires_soon(copy: Copy) -> bool:
    """Whether it is a list that is cached only briefly.

    A busy site's lists change all day, so such a copy is always a little behind.
    """
    is_list = copy.exists and not isinstance(copy.found.document, Robots)
    return is_list and copy.cache.is_fresh_for_at_most(_SHORT_LIFETIME)


@area.check(
    "edge.lost-lines",
    WARNING,
    title="The CDN serves robots.txt without lines of yours",
    why="The CDN in front of your server (the edge) writes its own robots.txt and leaves lines of "
    "yours out. Crawlers never see those rules or Sitemap lines, and a purge does not bring "
    "them back.",
    fix="If those lines are meant for the public site, add them to the CDN's setting or worker "
    "that writes robots.txt.",
    citation=_MANAGED_ROBOTS,
)
def lost_lines(site: Site) -> Iterator[Hit]:
    """The verdict is edge_rewritten, and the origin's robots.txt has rules that the served one
    lacks, or Sitemap lines where the served one has none. It usually takes --origin to see this.
    """
    for comparison in _with_verdict(site, Verdict.EDGE_REWRITTEN):
        served = comparison.plain.found.document
        if not comparison.confirmed or not isinstance(served, Robots):
            continue
        kept = dict(comparison.plain.facts())
        upstream = (fact for fact, _ in comparison.copies.upstream[0].facts() if fact not in kept)
        # An edge may rightly rewrite a Sitemap line from the origin's name to the public one.
        harmless = ("no restrictions", "Allow: / ", *(["Sitemap:"] if served.declarations else []))
        if lost := [fact for fact in upstream if not fact.startswith(harmless)]:
            fix = _TURN_IT_OFF if comparison.plain.managed else None
            yield Hit(comparison.url, f"crawlers do not get {some_quoted(lost)}", fix=fix)


@area.check(
    "edge.overrides-rules",
    WARNING,
    title="Rules that the CDN adds to robots.txt override yours",
    why="Cloudflare puts rules of its own above yours, and crawlers read the two as one file. "
    "A crawler that you block is let in, or one that you allow by name is shut out.",
    fix="If your own rules are the ones that you mean, change Cloudflare's managed robots.txt to "
    "match them. Or turn it off, after copying the rules that you want to keep into your own "
    "file.",
    citation=f"{RFC_9309}#section-2.2.1",
    covers=examined.robots,
)
def overrides_rules(site: Site) -> Iterator[Hit]:
    """For each agent in Cloudflare's block, the whole file is compared with the owner's part alone.
    Groups for one agent merge and Allow wins a tie, so an added `Allow: /` undoes `Disallow: /`.
    """
    for comparison in site.comparisons:
        copy = comparison.plain
        served, owners = copy.found.document, copy.owners_robots
        if isinstance(served, Robots) and owners:
            agents = list(_edge_part(copy).named)[:_MOST_AGENTS]
            overrides = filter(None, (_override(agent, served, owners) for agent in agents))
            if message := "; ".join(overrides):
                yield Hit(comparison.url, message)


def _edge_part(copy: Copy) -> Robots:
    return robots.parse(copy.managed.edge.encode(), copy.found.url) if copy.managed else Robots()


def _override(agent: str, served: Robots, owners: Robots) -> str | None:
    meant, actual = owners.rules_for(agent), served.rules_for(agent)
    if meant.site_wide_block and not actual.site_wide_block:
        return f"the owner blocks {agent} ({meant.site_wide_block}), but the edge lets it in"
    if owners.names(agent) and not meant.site_wide_block and actual.site_wide_block:
        return f"the owner lets {agent} in, but the edge blocks it ({actual.site_wide_block})"
    return None


@area.check(
    "edge.rewritten",
    INFO,
    title="The CDN adds to a file or replaces it",
    why="Crawlers read what the CDN in front of your server (the edge) writes, and not only what "
    "you published. Cloudflare's managed robots.txt, for example, blocks several AI crawlers.",
    fix="Check that what the CDN adds is the policy that you want.",
    citation=_MANAGED_ROBOTS,
)
def rewritten(site: Site) -> Iterator[Hit]:
    """The file has Cloudflare's markers, or it differs from the origin's even when no cache
    answers from its store.
    """
    for comparison in _with_verdict(site, Verdict.EDGE_REWRITTEN):
        said = [comparison.reason, *comparison.changes]
        added = _edge_part(comparison.plain)
        if blocked := [name for name in added.named if added.rules_for(name).access == "none"]:
            said.append(f"it blocks {', '.join(blocked[:30])}")
        if added.signals:
            said.append(f"it adds Content-Signal: {added.signals[0][:200]}")
        yield Hit(comparison.url, "; ".join(said))
