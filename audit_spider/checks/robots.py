"""robots.txt: whether it is there, and what crawlers will make of it."""

from collections.abc import Iterator
from functools import partial

from audit_spider.checks import coverage
from audit_spider.checks.registry import (
    ERROR,
    GOOGLE_ROBOTS,
    INFO,
    RFC_9309,
    WARNING,
    Area,
    Hit,
    one_hit,
)
from audit_spider.core import urls
from audit_spider.core.model import Profile, State, Step
from audit_spider.formats import agents
from audit_spider.site.view import Site

area = Area(Profile.SURVEY, RFC_9309, coverage.robots)


@area.check("robots.missing", INFO, fix="Serve a robots.txt with a Sitemap line.")
def missing(site: Site) -> Iterator[Hit]:
    """The host has no robots.txt.

    That allows all crawling, which is fine, but it leaves no standard place to name a sitemap.
    """
    for host in site.hosts if site.target.owns_root else ():
        if all(found.state is State.ABSENT for found in host.robots_files):
            sitemap = host.roots[0] if host.roots else f"{host.base}/sitemap.xml"
            why = "an ordinary page" if host.robots.reason == "catch_all" else host.robots.why
            fix = f"Serve {host.base}/robots.txt with the line: Sitemap: {sitemap}"
            yield Hit(host.name, f"/robots.txt answers with {why}", fix=fix, host=host.name)


@area.check(
    "robots.unreadable",
    WARNING,
    fix="If the site is yours, check that /robots.txt answers 200 or 404 to any client.",
)
def unreadable(site: Site) -> Iterator[Hit]:
    """robots.txt could not be read.

    We were refused or got no clear answer. That says nothing of what a search engine gets, so the
    outcome is always unknown.
    """
    if not (found := site.target.robots).state.settled:
        yield Hit(site.domain, found.why, unknown=True)


@area.check(
    "robots.all-blocked", WARNING, fix="If the site is meant to be found, remove that rule."
)
def all_blocked(site: Site) -> Iterator[Hit]:
    """robots.txt shuts crawlers out of the whole site.

    This is often a staging file that went live. With --owner, shutting Googlebot out of the target
    is an error. When only crawlers that the file does not name are shut out, it is a deliberate
    allow-list and the finding is info.
    """
    for host, found, robots in site.robots_documents:
        rules = {a: robots.rules_for(*agents.tokens(a)) for a in site.config.agents}
        shut = [agent for agent in rules if rules[agent].access == "none"]
        if shut and (rule := rules[shut[0]].site_wide_block):
            severity = INFO if shut == ["*"] and len(rules) > 1 else None
            if site.config.owner and host == site.target.name and "Googlebot" in shut:
                severity = ERROR
            message = f"{rule} blocks every page for {' and '.join(shut)}"
            yield Hit(found.url, message, line=rule.line, severity=severity, host=host)


@area.check("robots.content-type", WARNING, fix="Serve the file as text/plain; charset=utf-8.")
def content_type(site: Site) -> Iterator[Hit]:
    """robots.txt is not served as plain text.

    The standard asks for text/plain. The big search engines read it regardless; others may not.
    """
    for host, found, robots in site.robots_documents:
        kind = found.fetch.response.media_type if found.fetch.response else ""
        if robots.directives and kind not in ("text/plain", ""):
            yield Hit(found.url, f"its Content-Type is {kind[:80]}", host=host)


@area.check(
    "robots.relative-sitemap",
    WARNING,
    fix="Write the sitemap's full URL.",
    citation=GOOGLE_ROBOTS,
)
def relative_sitemap(site: Site) -> Iterator[Hit]:
    """A Sitemap line holds a relative URL.

    Search engines ask for a full URL and may ignore the line. We resolve it and follow it.
    """
    for host, found, robots in site.robots_documents:
        for problem in robots.problems:
            if problem.code == "relative-sitemap" and problem.url:
                fix = f"Sitemap: {problem.url}"
                yield Hit(
                    problem.url,
                    str(problem),
                    fix=fix,
                    document=found.url,
                    line=problem.line,
                    host=host,
                )


@area.check(
    "robots.private-sitemap",
    ERROR,
    fix="Build the site with its public base URL.",
    citation=GOOGLE_ROBOTS,
)
def private_sitemap(site: Site) -> Iterator[Hit]:
    """A Sitemap line points to localhost or a private address.

    A development setting went live. No crawler can fetch that sitemap.
    """
    for host, found, robots in site.robots_documents:
        for line in () if urls.is_local(found.host) else robots.declarations:
            if line.url and urls.is_local(urls.split(line.url).host):
                fix = f"Sitemap: {urls.split(found.url).origin}{urls.split(line.url).target}"
                message = f"line {line.line}: only the site's own machine or network can reach it"
                yield Hit(line.url, message, fix=fix, document=found.url, line=line.line, host=host)


@area.check("robots.no-https", INFO, fix="Serve the site over HTTPS with a valid certificate.")
def no_https(site: Site) -> Iterator[Hit]:
    """robots.txt could be read only over plain HTTP.

    Each scheme has its own robots.txt, and the HTTPS one was out of reach.
    """
    fetch = site.target.robots.fetch
    for before, exchange in zip(fetch.exchanges, fetch.exchanges[1:], strict=False):
        if exchange.step is Step.HTTP and fetch.response and fetch.last.url.startswith("http:"):
            cause = getattr(before.outcome, "reason", "").replace("_", " ")
            yield Hit(site.domain, f"{before.url} failed: {cause}")


def _lint(code: str, site: Site) -> Iterator[Hit]:
    for host, found, robots in site.robots_documents:
        if robots.problems:
            yield from one_hit(found.url, [p for p in robots.problems if p.code == code], host)


for _code, _severity, _fix, _doc in (
    (
        "invalid-sitemap",
        ERROR,
        "Give each sitemap a line of its own: Sitemap: https://host/sitemap.xml",
        "A Sitemap line does not hold exactly one usable URL.\nCrawlers skip such a line.",
    ),
    (
        "encoding",
        ERROR,
        "Save the file as UTF-8.",
        "robots.txt is not UTF-8.\nWe read it, but search engines see no rules in it.",
    ),
    (
        "too-large",
        WARNING,
        "Merge rules with wildcards, and put Sitemap lines first.",
        "robots.txt is over 500 KiB.\nCrawlers need not read more, and Google does not.",
    ),
    (
        "misspelt-directive",
        WARNING,
        "Correct the line.",
        "A directive is misspelt or lacks its colon.\nAt least some crawlers ignore the line.",
    ),
    (
        "unknown-directive",
        INFO,
        "Remove the line, or start it with #.",
        "A line is not a known directive.\nIt does no harm, and has no effect on search engines.",
    ),
    (
        "rule-outside-group",
        WARNING,
        "Put a User-agent line above it, such as: User-agent: *",
        "A rule comes before any User-agent line.\nIt belongs to no group, so nobody obeys it.",
    ),
    (
        "invalid-path",
        WARNING,
        "Write the path alone, starting with /.",
        "A rule's path can never match.\nRules match from the first / of a URL's path.",
    ),
    (
        "noindex-directive",
        WARNING,
        'Put <meta name="robots" content="noindex"> on those pages, and let them be crawled.',
        "robots.txt uses Noindex.\nSearch engines do not support it there.",
    ),
):
    area.check(f"robots.{_code}", _severity, fix=_fix, doc=_doc)(partial(_lint, _code))
