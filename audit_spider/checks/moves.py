"""The former pages that are lost or hidden. They stay so from run to run, until they are mended."""

from collections import Counter
from collections.abc import Iterator

from audit_spider.checks import causes, examined
from audit_spider.checks.registry import ERROR, GOOGLE, WARNING, Area, Hit
from audit_spider.core import urls
from audit_spider.core.evidence import Evidence
from audit_spider.core.former import PAGES_HIDDEN, URLS_LOST
from audit_spider.core.hosting import StaticHost
from audit_spider.core.model import Purpose
from audit_spider.core.scope import Profile
from audit_spider.core.words import counted, joined
from audit_spider.site.view import Site

area = Area(Profile.FULL, f"{GOOGLE}/site-move-with-url-changes", examined.former_pages)

_KINDS = 5
_RESTORE = "Restore the pages that were lost by accident."
_FIX = (
    f"{_RESTORE} Redirect each that has moved with a 301 straight to its new page. Answer 410 only "
    "for a page that is meant to be gone."
)
ON_GITHUB_PAGES = (
    "GitHub Pages reads no file of redirects. At each old address, publish a page that refreshes "
    "at once to the new one, as Hugo's aliases, jekyll-redirect-from and mkdocs-redirects do."
)


def is_on_github_pages(evidence: Evidence, host: str) -> bool:
    """Whether a folder was served as that host would, or else its name or its answer says so."""
    if served_as := evidence.scope.hosting.host:
        return served_as is StaticHost.GITHUB_PAGES
    asked = (one for one in evidence.of(Purpose.ROBOTS) if urls.host_of(one.url) == host)
    answers = filter(None, (fetch.response for fetch in asked))
    return host.endswith(".github.io") or any(one.header("x-github-request-id") for one in answers)


@area.check(
    URLS_LOST,
    WARNING,
    title="Pages that the site used to have are lost",
    why="Links, bookmarks and search results still lead to the old addresses. Without one "
    "permanent redirect from each to its new page, their visitors and their rank are lost.",
    fix=_FIX,
    caused_by=[causes.SITE_DOWN, causes.PAGES_LOST, causes.STOPPED_ANSWERING],
)
def urls_lost(site: Site) -> Iterator[Hit]:
    """With --baseline or `periodic`, a page that was listed or indexable is now missing, leads to
    the home page, takes three hops or more, or redirects only temporarily. It is an error at a
    tenth of the pages or of the traffic. A 410 and ordinary turnover do not count; docs/moves.md
    has the thresholds."""
    for host in filter(site.is_site_of, site.moves.sizes):
        if hit := _hit(site, host, URLS_LOST):
            yield hit
        elif site.scope.whole and (count := site.moves.unclear[host]):
            message = f"{counted(count, 'former page')} gave no clear answer, or went unasked"
            yield Hit(host, message, unknown=True, host=host)


@area.check(
    PAGES_HIDDEN,
    WARNING,
    title="Pages that could be found in search are now hidden",
    why="Search engines drop these pages from their results, although they still answer. Taking "
    "them out of the sitemap does not bring them back.",
    fix="If these pages should be found, undo what hides them. If they are hidden on purpose, "
    "take them out of the sitemap; an ignore for their URLs then tells `audit-spider` so.",
    citation=f"{GOOGLE}/block-indexing",
    caused_by=[
        *(causes.SITE_DOWN, causes.ALL_BLOCKED, causes.HOME_NOINDEX, causes.PAGES_LOST),
        *(causes.STOPPED_ANSWERING, causes.CRAWLER_BLOCKED, causes.URLS_BLOCKED),
    ],
)
def pages_hidden(site: Site) -> Iterator[Hit]:
    """With --baseline or `periodic`, a page that was indexable now says noindex, is blank, names
    another canonical or is blocked by robots.txt, whether or not it is still listed. It is an error
    at a tenth of the pages or of the traffic, and for the home page."""
    for host in filter(site.is_site_of, site.moves.sizes):
        yield from filter(None, [_hit(site, host, PAGES_HIDDEN)])


def _hit(site: Site, host: str, check: str) -> Hit | None:
    """The finding about a host's open pages. If all are ignored, it is about those."""
    counting, ignored = (site.moves.open.get((host, check, one)) for one in (False, True))
    if not (pages := counting or ignored):
        return None
    if not pages.ways:
        message = f"{counted(pages.unclear, 'page')} that had this fault gave no clear answer now"
        return Hit(host, message, unknown=True, host=host) if counting else None
    share = site.moves.losses.share_of(pages.sum, host)
    message = f"of {counted(site.moves.sizes[host], 'former page')}, {_in_words(pages.ways)}"
    if share.of_traffic:
        message += f"; they had {share.of_traffic:.0%} of the known traffic"
    message += f"; such as {', '.join(move.former.url for move in pages.examples)}"
    if pages.unclear:
        message += f"; {pages.unclear:,} more had this fault, and gave no clear answer now"
    if counting and ignored:
        message += f"; {ignored.sum.pages.total():,} more are ignored"
    told_by, *others = pages.told_by
    is_told = not others and (not share.is_large or told_by == "agreement.sitemap-disallowed")
    return Hit(
        host,
        message,
        host=host,
        fix=_fix_of_lost(site.evidence, host, pages.suggested) if check == URLS_LOST else None,
        severity=ERROR if share.is_large else None,
        mentions=urls.hosts_of(*(move.trace.final or "" for move in pages.examples)),
        cause=told_by if is_told else None,
        traffic=pages.sum.traffic,
        ignored=pages.examples[0].ignored,
    )


def _fix_of_lost(evidence: Evidence, host: str, suggested: int) -> str | None:
    check = f" Check the new address that we suggest for {suggested:,} of them."
    export = f"run: audit-spider export RUN --domain {host}"
    if is_on_github_pages(evidence, host):
        listing = f"{check} To list those, {export} --table moves --format csv"
        return f"{_RESTORE} {ON_GITHUB_PAGES}{listing if suggested else ''}"
    rules = f"To write those as rules, {export} --format nginx (or redirects)"
    return f"{_FIX}{check} {rules}" if suggested else None


def _in_words(ways: Counter[str | None]) -> str:
    """Such as "90 are 404 and 1 leads to the home page"."""
    common = ways.most_common(_KINDS)
    parts = [f"{n:,} {way if n == 1 else _plural(str(way))}" for way, n in common]
    others = ways.total() - sum(n for _, n in common)
    return joined([*parts, f"{others:,} fail in other ways"] if others else parts)


def _plural(phrase: str) -> str:
    if phrase.startswith("is "):
        return f"are {phrase[3:]}".replace("a soft 404", "soft 404s")
    verb, _, rest = phrase.partition(" ")
    return f"{verb.removesuffix('s')} {rest}"
