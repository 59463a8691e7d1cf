"""What one former page answers now: itself, a redirect, an error, or nothing clear."""

from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.former import FormerPage, Outcome
from audit_spider.core.model import MAX_REDIRECTS, NO_SUCH_HOST, Reason, Response
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.inventory import Inventory

NOT_ASKED_FOR = "was not asked for"
DOWN = "is on a site that is down"
ON_THE_OLD_DOMAIN = "is still served by the old domain"
GATE = "sent us to a login or a consent page"
RETIRED = "is 410"
NOINDEX, BLOCKED, TO_HOME = "says noindex", "is blocked by robots.txt", "leads to the home page"

_CHAIN = 3  # hops; two are common, as when the scheme or a slash changes on the way
_HOPS = ("three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NEARLY_BLANK = 12  # words, as in a plea to turn scripts on
_SERVER_GONE = (Reason.REFUSED, Reason.TLS_CERTIFICATE)


class Trace(NamedTuple):
    outcome: Outcome
    detail: str | None = None  # it follows "the page"
    status: int | None = None  # of the first answer
    hops: int | None = None
    final: str | None = None
    final_status: int | None = None
    # Of the page at the end:
    has_its_title: bool = False
    text: int = 0  # a digest
    remains: int = 0  # a digest of what it says beside its title, if it has lost half its words


def answer_at(site: Inventory, key: str) -> Artifact[Page] | None:
    """What a comparable URL answered. The home page is read even where the sample lacks it."""
    found = site.all_pages.get(key)
    return found or (site.target.home if key == site.target.front_page else None)


def trace(site: Inventory, former: FormerPage) -> Trace:
    """Follow a former page's redirects and meta refreshes, and judge where they end."""
    if (found := answer_at(site, former.asked_as)) is None:
        return Trace(Outcome.UNKNOWN, NOT_ASKED_FOR)
    steps = [found]
    while len(steps) <= MAX_REDIRECTS and (onward := _refreshes_to(steps[-1])):
        if (found := site.all_pages.get(urls.comparable(onward))) is None:
            return Trace(Outcome.UNKNOWN, "refreshes to a page that was not read", 200)
        steps.append(found)
    answers = [e.outcome for step in steps for e in step.fetch.exchanges]
    responses = [one for one in answers if isinstance(one, Response)]
    redirects = [one for one in responses if one.location]
    hops, end = len(redirects) + len(steps) - 1, steps[-1]
    status = redirects[0].status if steps[0].fetch.redirected and redirects else steps[0].status
    outcome, detail = _failure(site, end) or _arrival(site, former, steps, hops)
    if not responses:
        return Trace(outcome, detail)
    found_there = Trace(outcome, detail, status, hops, end.url, end.status)
    if not (page := end.document):
        return found_there
    return found_there._replace(
        has_its_title=page.written_title == former.title,
        text=page.text_digest,
        remains=hash(page.sketch.beyond_title) if 2 * page.words < former.words else 0,
    )


def _refreshes_to(found: Artifact[Page]) -> str | None:
    return found.document.refreshes_to if found.document else None


def _failure(site: Inventory, end: Artifact[Page]) -> tuple[Outcome, str] | None:
    """The outcome of a former page that leads to no page."""
    if end.loops or _refreshes_to(end):
        return Outcome.GONE, "redirects without end"
    if end.document:
        is_missing = site.soft_404(end) and not end.document.is_blank  # which counts as hidden
        return (Outcome.GONE, "is a soft 404") if is_missing else None
    if end.disallowed and _is_blocked(site, end.url):
        return Outcome.HIDDEN, BLOCKED
    if end.reason in NO_SUCH_HOST or end.reason in _SERVER_GONE:
        is_ours = site.is_own(end.url) and end.reason == Reason.REFUSED  # as in a restart
        return Outcome.UNKNOWN if is_ours else Outcome.GONE, f"cannot be reached ({end.why})"
    if is_gone(end):
        return Outcome.GONE, f"is {end.status}" if end.status != 200 else "is a soft 404"
    return Outcome.UNKNOWN, f"gave no clear answer: {end.why}"


def is_gone(found: Artifact[object]) -> bool:
    """Whether a URL that used to answer is broken. Amazon S3 answers 403 for a missing file."""
    response = found.fetch.response
    is_a_bucket = response and response.header("server") == "AmazonS3"
    return found.broken or bool(is_a_bucket and found.status == 403)


def _arrival(
    site: Inventory, former: FormerPage, steps: list[Artifact[Page]], hops: int
) -> tuple[Outcome, str | None]:
    """The outcome of a former page that leads to a page."""
    end = steps[-1]
    assert end.document
    first = steps[0].document
    if former.lost_by_script and first and first.scripted and not first.raw:
        return Outcome.UNKNOWN, "was not rendered"
    has_moved = urls.comparable(end.url) != former.asked_as
    is_home = is_home_page(site, former.asked_as)
    is_temporary = any(s.fetch.detour or (s.document and s.document.refresh_delay) for s in steps)
    if has_moved and is_temporary and _is_a_gate(end):
        return Outcome.UNKNOWN, GATE
    if has_moved and not is_home and _is_the_home_page_instead(site, former, end):
        return Outcome.TO_HOME, TO_HOME
    if why := why_hidden(site, end) or _why_blank(former, end.document):
        return Outcome.HIDDEN, why
    if not has_moved:
        return Outcome.KEPT, None if site.is_family(end.host) else ON_THE_OLD_DOMAIN
    if is_temporary and not is_home:  # a home page may well choose a language in this way
        return Outcome.TEMPORARY, "redirects only temporarily"
    if hops >= _CHAIN:
        return Outcome.CHAIN, f"takes {_HOPS[min(hops - _CHAIN, len(_HOPS) - 1)]} hops"
    return Outcome.MOVED, None


def is_home_page(site: Inventory, url: str) -> bool:
    """Whether a URL is the home page of the site, or that of an address that it had."""
    path = urls.split(url).target.removesuffix("index.html").rstrip("/")
    return path in ("", site.target.base_path[:-1])


def _is_a_gate(end: Artifact[Page]) -> bool:
    page = end.document
    return bool(page and (page.asks_password or ("?" in end.url and page.noindex)))


def _is_the_home_page_instead(site: Inventory, former: FormerPage, end: Artifact[Page]) -> bool:
    target, final = site.target, urls.page_key(end.url.partition("?")[0])
    homes = [target.front_page, target.landing_url, f"{urls.split(former.asked_as).origin}/"]
    homes += [target.home.url] if target.home else []
    if final not in map(urls.page_key, homes) or not end.document:
        return False
    home = target.home_page
    if "?" in end.url and home and not end.document.resembles(home):
        return False  # such as /?p=12
    is_a_spelling = urls.page_key(former.asked_as) == final
    was_the_same_page = former.title and former.title == end.document.written_title
    return not (is_a_spelling or (was_the_same_page and _is_named_as_a_home_page(former.url)))


def _is_named_as_a_home_page(url: str) -> bool:
    name = urls.split(url).target.strip("/").partition(".")[0].lower()
    return name in ("index", "default", "home", "start") or len(name) == 2  # or a language


def why_hidden(site: Inventory, found: Artifact[Page]) -> str | None:
    """Why search engines will not show a page that was read, if they will not."""
    page = found.document
    assert page
    if page.noindex_for(site.target.artifacts.scope.agents):
        return NOINDEX
    canonical = page.canonical
    if canonical and canonical != found.url and _as_one_page(canonical) != _as_one_page(found.url):
        return "names another canonical"
    return BLOCKED if _is_blocked(site, found.url) else None


def _as_one_page(url: str) -> str:
    return urls.page_key(url).removesuffix(".html")


def _is_blocked(site: Inventory, url: str) -> bool:
    """Whether robots.txt keeps a judged crawler out. An allow-list for the named ones does not."""
    refused, agents = list(site.refusals(url) or ()), site.target.artifacts.scope.agents
    return bool(refused) and (refused != ["*"] or len(agents) == 1)


def _why_blank(former: FormerPage, page: Page) -> str | None:
    has_lost_its_text = page.words <= min(_NEARLY_BLANK, former.words // 10)
    return "is blank" if former.words and page.complete and has_lost_its_text else None


def is_fit(site: Inventory, found: Artifact[Page]) -> bool:
    """Whether search engines can show the page at the end of a fetch."""
    page = found.document
    return bool(page and not (page.refreshes_to or why_hidden(site, found) or site.soft_404(found)))
