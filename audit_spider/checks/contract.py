"""The live site against its registry. Without `--contract` these checks find nothing."""

from collections.abc import Callable, Iterator
from functools import wraps

from audit_spider.checks import causes, examined
from audit_spider.checks.examined import Covers, Examined
from audit_spider.checks.registry import (
    ERROR,
    GOOGLE_META,
    RFC_9309,
    WARNING,
    Area,
    Check,
    Finder,
    Hit,
)
from audit_spider.core import urls
from audit_spider.core.model import ANSWERED, State
from audit_spider.core.scope import Profile
from audit_spider.core.words import at_most
from audit_spider.formats.feed import Feed
from audit_spider.formats.llms import LlmsTxt
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact, rules_of
from audit_spider.site.intent import Intent, Status, describes, key
from audit_spider.site.inventory import SOURCES
from audit_spider.site.view import Site

_REBUILD = (
    "If the registry is right, deploy the files that are built from it. If not, correct it first. "
    "`audit-spider contract build` writes those files."
)


def _with_intent(find: Callable[[Site, Intent], Iterator[Hit]]) -> Finder:
    """Make a check that runs only when the site has a registry, and is given it."""

    @wraps(find)
    def finder(site: Site) -> Iterator[Hit]:
        if site.intent:
            yield from find(site, site.intent)

    return finder


def _covers(*needs: Covers) -> Covers:
    """Combine tests of coverage. A run without the registry fixes none of these findings."""

    def covers(site: Site, subject: str, document: str | None) -> Examined:
        if not site.intent:
            return Examined.OUTSIDE
        found = (need(site, subject, document) for need in needs)
        return next((one for one in found if one is not Examined.YES), Examined.YES)

    return covers


def _settled(site: Site, subject: str, document: str | None) -> Examined:
    """Count the subject as examined, unless it is a page that gave no clear answer."""
    found = site.pages.get(urls.comparable(subject))
    return Examined.UNKNOWN if found and _served(site, found) is None else Examined.YES


def _draft_settled(site: Site, subject: str, document: str | None) -> Examined:
    closed = urls.parse(subject) and _is_disallowed(site, subject)
    return Examined.YES if closed else examined.page(None)(site, subject, document)


_LISTS = [examined.source_file(source) for source in SOURCES]
area = Area(Profile.FULL, "docs/contract.md", _covers(*_LISTS))


def _served(site: Site, found: Artifact[Page]) -> bool | None:
    """Whether a visitor gets this very page. None when that cannot be told."""
    if not found.document:
        needs_login = found.reason == "http_401"
        return False if found.broken or needs_login else None
    inventory = site.inventory
    moved = not inventory.is_own(found.url) or key(found.url) != key(found.fetch.url)
    if moved or found.document.refreshes_to or inventory.soft_404(found):
        return False
    # An application shell answers every path alike, so its 200 proves nothing.
    shell = inventory.control and found.document.resembles(inventory.control)
    return None if shell and key(found.url) else True


def _is_disallowed(site: Site, url: str) -> bool | None:
    """Whether robots.txt keeps every judged crawler from a URL."""
    robots = site.artifacts.robots(urls.split(url).origin) or site.target.robots
    rules = [rules_of(robots, agent) for agent in site.scope.agents]
    return None if None in rules else not any(one and one.allows(url) for one in rules)


def _unexamined(site: Site, count: int, what: str) -> Iterator[Hit]:
    if count:
        fix = "Audit these pages before you change anything. A larger --max-pages reaches them."
        yield Hit(site.domain, f"{what} outside the sample: {count:,}", fix=fix, unknown=True)


@area.check(
    "contract.admitted-missing",
    ERROR,
    title="A page that should be public is missing",
    why="Your registry, the file that lists the site's pages, says that this page should be found. "
    "It is broken or left out of a list, so search engines and readers may miss it.",
    fix=f"Restore the page if it is broken and should be public. {_REBUILD}",
    covers=_covers(*_LISTS, _settled),
    caused_by=[*causes.LISTED_ELSEWHERE, causes.SITE_DOWN],
)
@_with_intent
def admitted_missing(site: Site, intent: Intent) -> Iterator[Hit]:
    """It is gone, or the sitemap, its feed or llms.txt lacks it. Only a list that was read whole
    can lack a page."""
    inventory, doubted = site.inventory, 0
    in_sitemap = {key(url) for url, _, _ in inventory.listed("sitemap") if inventory.is_own(url)}
    sitemap_read = examined.source_read(site, "sitemap")
    lists = _whole_link_lists(site)
    for page in intent.having(Status.INDEXABLE):
        listed = key(page.url) in in_sitemap
        lacking = ["the sitemap"] if sitemap_read and not listed else []
        names = {key(url) for url in (page.url, page.markdown) if url}
        for url in filter(None, (page.feed, f"{intent.origin}/llms.txt")):
            if key(url) in lists and names.isdisjoint(lists[key(url)]):
                lacking.append(url)
        faults = [f"it is not in {' or '.join(lacking)}"] if lacking else []
        found = site.pages.get(urls.comparable(page.url))
        if found and found.broken:
            faults.append(f"it is broken: {found.why}")
        if faults:
            yield Hit(page.url, f"the registry admits it, but {', and '.join(faults)}")
        elif not listed:
            doubted += 1
    if doubted:
        message = f"the sitemap was not read whole; admitted pages not seen in it: {doubted:,}"
        yield Hit(site.domain, message, unknown=True)


def _whole_link_lists(site: Site) -> dict[str, set[str]]:
    """The site's own pages in each feed and llms.txt that was read to its end."""
    files: list[Artifact[Feed | LlmsTxt]] = [*site.feeds, *site.llms]
    return {
        key(found.fetch.url): set(map(key, filter(site.inventory.is_own, found.document.links)))
        for found in files
        if found.document and found.document.complete
    }


@area.check(
    "contract.listed-not-admitted",
    ERROR,
    title="A page is advertised that your registry does not admit",
    why="The sitemap, a feed or llms.txt leads crawlers to a page that was not approved for them.",
    fix=_REBUILD,
)
@_with_intent
def listed_not_admitted(site: Site, intent: Intent) -> Iterator[Hit]:
    """The page is quarantined, a draft, lapsed, on a private site, or not in the registry."""
    files = {key(url) for url in (*intent.feeds, *site.tree.files)} | {"/llms.txt", "/robots.txt"}
    for source in SOURCES:
        for url, document, entry in site.inventory.listed(source):
            page = intent.find(url)
            ours = describes(intent.origin, urls.host_of(url) or "")
            if ours and (page.status != Status.INDEXABLE if page else key(url) not in files):
                said = f"has it as {page.status}" if page else "does not have it"
                message = f"{document} lists it, but the registry {said}"
                yield Hit(url, message, document=document, line=entry.line if entry else None)


@area.check(
    "contract.quarantined-indexable",
    ERROR,
    title="A page that should stay out of search can be indexed",
    why="Your registry holds this page back, but it has no noindex. Leaving it out of the lists is "
    "not enough, because any link leads search engines there.",
    fix="If the page should be found, admit it in the registry. If not, give this page the robots "
    "meta tag from robots-meta.json, or X-Robots-Tag: noindex.",
    citation=GOOGLE_META,
    covers=_covers(examined.page(None), _settled),
)
@_with_intent
def quarantined_indexable(site: Site, intent: Intent) -> Iterator[Hit]:
    """The page is quarantined or its admission has lapsed, and it is served without noindex."""
    unsampled = 0
    for page in intent.having(Status.QUARANTINED, Status.LAPSED):
        if not (found := site.pages.get(urls.comparable(page.url))):
            unsampled += 1
            continue
        served, seen = _served(site, found), found.document
        if served is False or (seen and seen.noindex_for(site.scope.agents)):
            continue
        if served and seen and seen.complete:
            yield Hit(page.url, f"the registry has it as {page.status}, but it has no noindex")
        else:
            why = "the answer may not be the whole page" if seen else found.why
            yield Hit(page.url, f"we could not look for its noindex: {why}", unknown=True)
    yield from _unexamined(site, unsampled, "quarantined or lapsed pages")


@area.check(
    "contract.draft-exposed",
    ERROR,
    title="A draft is open to crawlers",
    why="The unfinished page is served and robots.txt allows it, so it can be copied and indexed.",
    fix="If it is still a draft, take it down, or deploy the built robots.txt, which asks "
    "crawlers to leave it. If it is finished, admit it in the registry.",
    citation=RFC_9309,
    covers=_covers(_draft_settled),
)
@_with_intent
def draft_exposed(site: Site, intent: Intent) -> Iterator[Hit]:
    """A draft that is disallowed, absent or behind a login is as intended."""
    unsampled = 0
    for page in intent.having(Status.DRAFT):
        if closed := _is_disallowed(site, page.url):
            continue
        if not (found := site.pages.get(urls.comparable(page.url))):
            unsampled += 1
            continue
        served = _served(site, found)
        if served is False or (found.document and found.document.asks_password):
            continue
        if served and closed is False:
            yield Hit(page.url, "the registry has it as a draft, but it is served and allowed")
        else:
            why = "the site answers every path alike" if found.document else found.why
            why = why if closed is False else "robots.txt could not be read"
            yield Hit(page.url, f"we could not tell whether it is exposed: {why}", unknown=True)
    yield from _unexamined(site, unsampled, "drafts that robots.txt does not disallow")


@area.check(
    "contract.private-exposed",
    ERROR,
    title="A private site is open to crawlers",
    why="Your registry says that the whole site is private, but robots.txt lets crawlers in.",
    fix="If this site is meant to be private, put it behind a login, or deploy the built "
    "robots.txt, which disallows everything. If it is the public site, correct the registry.",
    citation=RFC_9309,
    covers=_covers(examined.robots),
)
@_with_intent
def private_exposed(site: Site, intent: Intent) -> Iterator[Hit]:
    """A site whose home page asks for a login is private enough, and raises no finding."""
    robots, home = site.target.robots, site.target.home
    if intent.private and not (home and home.status == 401):
        for agent in site.scope.agents if robots.state is not State.NO_SITE else ():
            if (rules := rules_of(robots, agent)) and rules.access != "none":
                yield Hit(site.domain, f"robots.txt does not disallow everything for {agent}")


@area.check(
    "contract.file-missing",
    WARNING,
    title="A file that your registry describes is not on the site",
    why="The built files were not deployed, or something overwrote them, so crawlers miss them.",
    fix=_REBUILD,
    covers=_covers(examined.robots, *_LISTS),
    caused_by=causes.OUT_OF_REACH,
)
@_with_intent
def file_missing(site: Site, intent: Intent) -> Iterator[Hit]:
    """It looks for each feed, llms.txt and each Sitemap line that names another host."""
    wanted = set() if intent.private else {*intent.feeds, f"{intent.origin}/llms.txt"}
    keys = set(map(key, wanted))
    for found in (*site.feeds, *site.llms):
        if key(found.fetch.url) in keys and not found.document and not found.over_budget:
            message = f"the registry has this file, but we got: {found.why}"
            yield Hit(found.fetch.url, message, unknown=not found.broken)
    if site.target.robots.state in ANSWERED:
        declared = set(map(urls.comparable, site.target.declared))
        for url in intent.sitemaps:
            if urls.comparable(url) not in declared:
                fix, line = "Add to robots.txt:", f"Sitemap: {url}"
                yield Hit(url, "robots.txt does not name it", fix=fix, paste=line)


@area.check(
    "contract.crawler-rule-missing",
    ERROR,
    title="robots.txt lacks a rule that your registry has for a crawler",
    why="The built robots.txt was not deployed, or something overwrote it, so that crawler is not "
    "treated as you decided.",
    fix=_REBUILD,
    citation=RFC_9309,
    covers=_covers(examined.robots),
)
@_with_intent
def crawler_rule_missing(site: Site, intent: Intent) -> Iterator[Hit]:
    """The rules that a crawler of the registry obeys do not have one of its entry's lines."""
    found, lacking = site.target.robots_files[-1], []
    for agent, wanted in intent.crawlers.items():
        if rules := rules_of(found, agent):
            served = {rule.text for rule in rules.rules}
            served.add(f"Crawl-delay: {rules.crawl_delay or 0:g}")
            lacking += [f'"{line}" for {agent}' for line in wanted if line not in served]
    if lacking:
        yield Hit(site.domain, f"it lacks {', '.join(at_most(5, lacking))}", document=found.url)


def intends(site: Site, check: Check, hit: Hit) -> bool:
    """Whether another check's finding is about a state that the registry asks for."""
    intent = site.intent
    if not intent or (hit.host and hit.host not in site.target.names):
        return False
    page = intent.find(hit.subject)
    match check.id:
        case "robots.all-blocked":
            return intent.private
        case "agreement.home-noindex":
            return intent.private or (page is not None and page.status != Status.INDEXABLE)
        case "sitemap.missing":
            return not intent.having(Status.INDEXABLE)
        case "agreement.noindex-unreachable":
            return intent.private or (page is not None and page.status == Status.DRAFT)
        case "agreement.unlisted-indexable" | "page.stray":  # the advice to list it would be wrong
            return page is not None and page.status != Status.INDEXABLE
        case "feed.unreachable":  # only the registry names it, and contract.file-missing says so
            home = site.target.home_page
            return hit.subject in intent.feeds and not (home and hit.subject in home.feeds)
        case "sitemap.lastmod-regenerated":
            found = site.sitemaps_by_url.get(hit.subject)
            entries = found.document.entries if found and found.document else ()
            return all((p := intent.find(e.url)) and p.lastmod == e.lastmod for e in entries)
    return False
