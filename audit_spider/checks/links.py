"""What only the links between all the pages show."""

import re
from collections.abc import Iterator

from audit_spider.checks import causes, examined
from audit_spider.checks.causes import Template
from audit_spider.checks.listed import LOOK_FIRST, by_rule, is_indexable, looks_like_a_draft
from audit_spider.checks.registry import (
    ANY_PAGE,
    GOOGLE,
    GOOGLE_STATUS_CODES,
    INFO,
    WARNING,
    Area,
    Hit,
    Instance,
)
from audit_spider.core import urls
from audit_spider.core.pagelog import Mark
from audit_spider.core.scope import Profile
from audit_spider.core.words import counted, some_of
from audit_spider.formats.page import Page
from audit_spider.site import unlisted
from audit_spider.site.artifacts import Artifact
from audit_spider.site.coverage import saw_every_link
from audit_spider.site.inventory import SOURCES, Listing
from audit_spider.site.view import Site

area = Area(Profile.FULL, f"{GOOGLE}/links-crawlable", examined.link)

_MANY_UNLINKED = 20
# Error pages, and the tokens that prove to a search engine who owns the site.
_NEVER_LINKED = re.compile(
    r"/(?:[45]\d[\dx]|200|_?not[-_]?found|_?error|offline|maintenance|google[0-9a-f]{12,}"
    r"|(?:yandex_|naver|baidu_verify_|pinterest-|ezoic-)\w[\w-]+|verifyforzoho|[a-z0-9]{28,})"
    r"(?:\.html?|/)$",
    re.IGNORECASE,
)
_LEFT_OVER = re.compile(r"[-_.](?:draft|wip|old|bak|backup|copy|tmp)\d*(?:\.html?|/)$|%20copy")
# These hosts serve each of a user's other repositories in a folder of that user's site.
_IN_A_PROJECT = re.compile(
    r"https?://[\w-]+\.(?:github\.io|gitlab\.io)/([\w-]+|[\w.-]+(?=/))(?:/|$)"
)
_TRAPS = {
    "calendar": "a calendar without end",
    "sequence": "a numbered series without end",
    "session": "a session id that makes every link a new URL",
    "filters": "filters that combine into countless URLs",
    "copies": "countless URLs for the same few pages",
    "loop": "relative links that lead ever deeper into copies of one page",
}
_NO_SESSION_IDS = (
    "Keep the session id in a cookie, and out of the links. Do not disallow these URLs before "
    "then, since crawlers reach the real pages through them."
)


def _linked_from(site: Site, number: int) -> str:
    count = site.graph.inlinks[number]
    sources = some_of(site.graph.sources(number), count)
    return f"linked from {sources}" if count == 1 else f"linked from {count:,} pages: {sources}"


def _told_by(listing: Listing, fault: str) -> str | None:
    """The check that reports the same fault because a list names the URL."""
    return f"agreement.sitemap-{fault}" if "sitemap" in listing.documents else None


@area.check(
    "link.broken",
    WARNING,
    title="A link leads to a page that is broken",
    citation=GOOGLE_STATUS_CODES,
    why="Whoever follows the link gets an error. Search engines follow it even if a style hides it "
    "from visitors.",
    fix="If the link is wrong, or the page is meant to be gone, correct or remove the link on the "
    "pages that have it. Otherwise restore the page, or redirect it to its new address.",
    caused_by=[*causes.OUT_OF_REACH, causes.PAGES_LOST, causes.LOST],
    pages=ANY_PAGE,
)
def broken(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """A URL of the organisation is gone, is a soft 404, gave a server error twice, or is open to
    crawlers and redirects without end. There is one finding for it, however many pages link to it.
    One that gave no clear answer is unknown. Links to other people's sites are not checked, nor are
    the parts of a page after #, nor the links of a page that stands for a missing one."""
    if not site.graph.inlinks[listing.number]:
        return
    cause = _told_by(listing, "broken")
    if doubt := _doubt(site, listing, found):
        why = doubt
    elif found.broken or (found.loops and not site.inventory.is_closed(listing.key)):
        why = found.why + (f" at {found.url}" if found.moved else "") + by_rule(site, found)
    elif found.document and found.document.is_blank:
        return  # as the first page of a frame often is
    elif soft := site.inventory.soft_404(found):
        why, cause = soft, _told_by(listing, "soft-404")
    else:
        return
    if site.is_family(found.host) and site.is_linked_by_a_real_page(listing.number):
        source = site.graph.sources(listing.number)[0]
        name = listing.key.rstrip("/").rpartition("/")[2]  # a relative link ends alike everywhere
        yield Hit(
            listing.key,
            f"{why}; it is {_linked_from(site, listing.number)}",
            fix=LOOK_FIRST if doubt else None,
            document=source,
            unknown=bool(doubt),
            cause=cause,
            mentions=(found.host,),
            template=Template(name, source),
        )


def _doubt(site: Site, listing: Listing, found: Artifact[Page]) -> str | None:
    """Why a linked URL may be fine: it stayed unread, or a host may serve what a folder lacks."""
    is_shut_out = found.disallowed or found.wall  # which is told once for the whole site
    is_unread = listing.number in site.pages_missed and not (is_shut_out or found.document)
    if is_unread or found.is_up_to_the_host:
        return found.why
    is_missing = site.scope.site_dir and found.broken and site.target.owns_root
    if not is_missing or not (project := _IN_A_PROJECT.match(found.url)):
        return None
    below = site.all_pages.below(f"{urls.split(found.url).origin}/{project[1]}/")
    if any(one.document for one in below):
        return None
    return f"it is not in this build, but your repository {project[1]} may publish it"


@area.check(
    "link.redirect",
    INFO,
    title="A link leads to an address that redirects",
    why="Each redirect slows visitors and crawlers down, and the link breaks if it is removed.",
    fix="If the page has moved for good, link to its new public address, and keep the redirect. "
    "Leave the link if its target is meant to vary, as with /latest.",
    citation=f"{GOOGLE}/consolidate-duplicate-urls#best-practices",
    caused_by=[causes.PAGES_LOST],
    pages=ANY_PAGE,
)
def redirect(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """An HTTP redirect or a meta refresh leads to another page of the organisation. One to a login,
    to a consent page or to another site is as meant, and so is a home page that sends visitors on.
    """
    page = found.document
    if not page or not (found.fetch.redirected or page.refreshes_to):
        return
    onward = found.url if found.moved else page.refreshes_to
    if not onward or not site.graph.inlinks[listing.number] or site.inventory.soft_404(found):
        return
    is_a_gate = page.asks_password or (found.fetch.detour and (page.noindex or "?" in onward))
    is_signpost = urls.page_key(listing.key) == urls.page_key(site.target.front_page)
    if site.is_family(urls.split(onward).host) and not (is_a_gate or is_signpost):
        yield Hit(
            listing.key,
            f"it redirects to {onward}{by_rule(site, found)}; "
            f"it is {_linked_from(site, listing.number)}",
            document=site.graph.sources(listing.number)[0],
            cause=_told_by(listing, "redirect"),
        )


@area.check(
    "page.orphan",
    INFO,
    title="A page is in the sitemap, but no link leads to it",
    why="Visitors cannot reach it from the site, and search engines take a page without links to "
    "be of little weight.",
    fix="If the page should be found, link to it. If not, take it out of the sitemap, and remove "
    "it or mark it noindex.",
    covers=examined.every_link,
    caused_by=[causes.PAGES_LOST],
)
def orphan(site: Site) -> Iterator[Hit]:
    """It is said only when every page was read whole. A redirect, a canonical link and an hreflang
    link also lead to a page. When most listed pages have no link, there is one finding for the
    host, since its menus are then probably made by a script. The URLs that were cut from a crawler
    trap do not count as pages, since many like them had led to nothing new."""
    pages, listed = site.all_pages, site.inventory.numbers_in("sitemap")
    if not listed or not saw_every_link(site):
        return
    unlinked = (n for n in site.pages.numbers if n in listed and not site.graph.inlinks[n])
    orphans = [number for number in unlinked if _is_orphan(site, number)]
    if _are_most(len(orphans), len(listed)):
        every = [pages.log.urls[number] for number in orphans]
        yield _all_at_once(site, f"{len(orphans):,} of its {len(listed):,} listed pages", every)
        return
    for listing in map(site.inventory.listing, orphans):
        message = f"none of the {len(pages.numbers):,} pages that were read links to it"
        yield Hit(listing.url, message, document=listing.documents["sitemap"])


def _is_orphan(site: Site, number: int) -> bool:
    if unlisted.is_linked(site, site.all_pages.log.urls[number]):
        return False
    found = site.all_pages.at(number)
    return not found.moved and is_indexable(site, found)


@area.check(
    "page.stray",
    INFO,
    title="The build holds a page that nothing lists or links to",
    why="It goes live with the rest, and can be indexed as soon as anyone links to it. It may be "
    "a draft or a leftover that nobody knows to be public.",
    fix="If the page should be found, link to it and add it to the sitemap. If not, mark it "
    "noindex, or leave it out of the build if nobody needs it.",
    covers=examined.stray,
    caused_by=causes.LISTED_ELSEWHERE,
)
def stray(site: Site) -> Iterator[Hit]:
    """An HTML file of --site-dir may be indexed, and no sitemap, feed, llms.txt or page names it.
    It is a warning when its path or title marks it as a draft; other pages are named only when
    every page was read whole. Error pages and ownership tokens are as meant."""
    log, others = site.all_pages.log, []
    built = [number for number in site.pages.numbers if log.has(number, Mark.BUILT)]
    for found in unlisted.pages(site, built) if built else ():
        if not unlisted.is_stray(site, found) or not _is_meant_to_be_found(site, found):
            continue
        if looks_like_a_draft(found) or _LEFT_OVER.search(found.url.lower()):
            message = "it looks like a draft, and may be indexed; nothing that was read names it"
            yield Hit(found.url, message, fix=unlisted.HIDE_THE_DRAFT, severity=WARNING)
        else:
            others.append(found.url)
    if not others or not saw_every_link(site) or not site.target.sitemaps_settled:
        return
    if _are_most(len(others), len(site.pages)):
        yield _all_at_once(site, f"{counted(len(others), 'built page')} in no list", others)
    else:
        yield from (Hit(url, "it may be indexed, but no list or page names it") for url in others)


def _is_meant_to_be_found(site: Site, found: Artifact[Page]) -> bool:
    if not found.document or not found.document.title or not is_indexable(site, found):
        return False  # a file without a title is a token, or a part of another page
    listed = (site.inventory.keys(source) for source in SOURCES)
    if any(hash(url) in keys for keys in listed for url in unlisted.spellings(found.url)):
        return False
    return not _NEVER_LINKED.search(found.url) and not unlisted.is_utility(found.url)


def _are_most(unlinked: int, of: int) -> bool:
    return unlinked > max(_MANY_UNLINKED, of / 2)


def _all_at_once(site: Site, which: str, pages: list[str]) -> Hit:
    fix = "If a script makes the site's menus, put the links into the HTML too, as <a href>."
    message = f"no link leads to {which}, such as {', '.join(pages[:3])}"
    every = (Instance(url, "no link leads to it") for url in pages)
    return Hit(site.domain, message, fix=fix, instances=every)


@area.check(
    "site.crawler-trap",
    INFO,
    title="The site has a trap for crawlers: links that never end",
    why="A calendar, a filter or a session id makes ever new addresses. Search engines spend their "
    "visits on those, and come to the real pages later.",
    fix="Make the links end where the real pages do, or disallow the endless URLs in robots.txt "
    "with a rule that spares the real pages. --exclude keeps them out of the audit.",
    citation="https://developers.google.com/search/docs/crawling-indexing/url-structure",
    covers=examined.every_link,
)
def trap(site: Site) -> Iterator[Hit]:
    """The crawl stopped following a family of URLs that led to nothing new. They are counted as
    left out, and do not make a gate undecided."""
    for pattern, found in sorted(site.evidence.traps.items()):
        if site.inventory.is_own(found.example):
            cut = f"; {counted(found.left_out, 'URL')} of it went unasked" if found.left_out else ""
            fix = _NO_SESSION_IDS if found.kind == "session" else None
            yield Hit(pattern, f"{_TRAPS[found.kind]}, as at {found.example}{cut}", fix=fix)
