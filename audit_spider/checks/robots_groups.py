"""robots.txt: whom its groups shut out, and whom they let in."""

from collections.abc import Iterator

from audit_spider.checks import causes, examined
from audit_spider.checks.registry import ERROR, INFO, RFC_9309, WARNING, Area, Hit
from audit_spider.checks.robots import is_too_far
from audit_spider.core.scope import Profile
from audit_spider.formats import agents
from audit_spider.formats.problems import quoted
from audit_spider.formats.robots import Robots
from audit_spider.formats.rules import Rule
from audit_spider.site.view import Site

area = Area(Profile.SURVEY, RFC_9309, examined.robots)

_NOT_FOR_AN_INDEX = ("ads", "other")  # owners let these see everything on purpose


@area.check(
    "robots.all-blocked",
    WARNING,
    title="robots.txt shuts crawlers out of the whole site",
    why="Crawlers that obey the rule fetch no page at all, so the site drops out of their search "
    "results. This is often a staging site's file that went live.",
    fix="If the site is meant to be found, remove that rule.",
    citation=f"{RFC_9309}#section-2.2.2",
    caused_by=[causes.CRAWLER_BLOCKED],
)
def all_blocked(site: Site) -> Iterator[Hit]:
    """A rule disallows every path for one of the --agent crawlers, and no Allow opens a page.

    With --owner, shutting Googlebot out of the target is an error. A file that names the crawlers
    that it lets in, and shuts out the rest, is a deliberate allow-list, and the finding is info.
    """
    for host, found, robots in site.robots_documents:
        shut = [a for a in site.scope.agents if robots.rules_of_crawler(a).closes_every_page]
        rule = robots.rules_of_crawler(shut[0]).site_wide_block if shut else None
        if rule is None or is_too_far(found):
            continue
        message = f"{rule} blocks every page for {' and '.join(shut)}"
        fix = paste = severity = None
        if merge := robots.merge_behind(rule, shut[0]):
            message += f": {merge}"
            fix, paste = merge.remedy, "Allow: /"
        elif admitted := _allow_list(robots, shut):
            message += f"; the file lets in only the crawlers that it names, such as {admitted}"
            fix = "To let another crawler in, give it a group of its own."
        if shut == ["*"] and len(site.scope.agents) > 1:
            severity = INFO
        elif site.scope.owner and host == site.target.name and "Googlebot" in shut:
            severity = ERROR
        yield Hit(
            found.url, message, fix=fix, paste=paste, line=rule.line, severity=severity, host=host
        )


def _allow_list(robots: Robots, shut: list[str]) -> str:
    """Some of the agents that the file lets in, if those that are shut out merely go unnamed."""
    if any(robots.group_for(agent) != "*" for agent in shut):
        return ""
    admitted = [name for name in robots.named if not robots.rules_for(name).closes_every_page]
    return ", ".join(admitted[:3])


@area.check(
    "robots.group-drops-rules",
    INFO,
    title="A crawler with its own group ignores the rules for all crawlers",
    why="A crawler obeys only the group that names it, and not the one for * as well. A group that "
    'merely says "Allow: /" therefore opens all that you closed to everyone else.',
    fix="If those paths should stay closed, repeat the Disallow lines in that group, or list the "
    'crawler directly above "User-agent: *".',
    citation=f"{RFC_9309}#section-2.2.1",
)
def group_drops_rules(site: Site) -> Iterator[Hit]:
    """The group for `*` closes some paths, and a named group closes none.

    Allow-lists are left alone, and so are the known crawlers for ads, images and link previews.
    A crawler that we do not know counts only if its group has an Allow line.
    """
    for host, found, robots in site.robots_documents:
        dropped = _closed_to_all(robots)
        exempt = [name for name in robots.named if dropped and _is_let_in_everywhere(robots, name)]
        if exempt:
            line = robots.named[exempt[0]][0].lines[exempt[0]]
            who = ", ".join(exempt[:5]) + (f" and {len(exempt) - 5} more" if exempt[5:] else "")
            examples = ", ".join(quoted(rule.pattern, 60) for rule in dropped[:3])
            message = f"line {line}: {who} may fetch what * is told to leave, such as {examples}"
            yield Hit(found.url, message, line=line, host=host)


def _closed_to_all(robots: Robots) -> list[Rule]:
    general = robots.rules_for("*")
    if len(robots.named) < 2 or general.access != "part" or general.site_wide_block:
        return []
    return [rule for rule in general.rules if not rule.allow and rule.pattern[0] in "/*"]


def _is_let_in_everywhere(robots: Robots, name: str) -> bool:
    known, rules = agents.KNOWN.get(name), robots.rules_for(name).rules
    matters = known.purpose not in _NOT_FOR_AN_INDEX if known else bool(rules)
    return matters and all(rule.allow for rule in rules)
