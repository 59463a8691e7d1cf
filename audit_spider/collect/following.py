"""Which of the URLs that a page names are to be asked for, and by which site's frontier."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from urllib.parse import unquote

from audit_spider.collect import pages
from audit_spider.collect.frontier import Frontier, Pick, Way
from audit_spider.collect.traps import Traps
from audit_spider.collect.visit import Visit
from audit_spider.core import folders, urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import Purpose
from audit_spider.core.pagelog import Links, PageRecord
from audit_spider.formats import placeholders
from audit_spider.formats.page import Page
from audit_spider.site import readings
from audit_spider.site.canonicals import is_for_testing
from audit_spider.site.view import Site

_NOT_A_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|css|js|json|xml|rss|atom|txt|md|pdf|zip|t?gz|bz2|xz|exe"
    r"|dmg|mp[34]|webm|woff2?|asc|sha\d+)$",
    re.IGNORECASE,
)
_ACTION = re.compile(
    r"^/cdn-cgi/|[?&](?:add[-_]?to[-_]?\w+|remove[-_]?item|replytocom|_wpnonce|csrf\w*|sesskey)="
    r"|[?&](?:action|do|op|task)=(?:add|delete|remove|log-?out|unsubscribe|vote)",
    re.IGNORECASE,
)
_LOG_OUT = re.compile(r"(?:log|sign)[-_]?(?:out|off)\b", re.IGNORECASE)


class Following:
    def __init__(
        self,
        visit: Visit,
        site: Site,
        frontiers: Mapping[Site, Frontier],
        traps: Traps,
        left_out: dict[int, Cut],
    ) -> None:
        """It offers URLs to the `frontiers`, and notes in `left_out` those that it does not."""
        self.cuts: Counter[Cut] = Counter()
        self._visit = visit
        self._site = site
        self._frontiers = frontiers
        self._traps = traps
        self._left_out = left_out
        self._log = visit.evidence.pages
        self._linked: set[int] = set()
        self._named_by_a_copy: set[int] = set()  # first by a page that repeats the home page
        self._related: set[int] = set()
        self._feeds: set[str] = set()
        self._new_feeds: list[tuple[Frontier, str, str]] = []  # each with a page that announces it
        self._feeds_read: Counter[Site] = Counter()

    def is_on_a_site(self, host: str) -> bool:
        return self._site.site_of(host).inventory.is_own_host(host)

    async def follow(self, pick: Pick, record: PageRecord, links: Links) -> None:
        url, known = record.exchanges[-1].url, self._log.urls
        frontier = self._frontier_of(url)
        found = readings.of_record(record)
        if not frontier or not (page := found.document):
            await self._traps.note(pick.url, found, [], [])
            return
        anchors = [known[max(number, ~number)] for number in links.anchors]
        looping = await self._traps.looping(url, anchors)
        new = [number for number in links.anchors if number not in self._linked]
        if _repeats_the_home_page(frontier.site, url, page):
            looping.update(link for link in anchors if link.startswith(f"{url}?"))
            # A copy may head a real section. But if it led to another, its links never end.
            is_missing = pick.number in self._named_by_a_copy or self._is_in_no_file(url)
            if is_missing and not page.needs_script:
                looping.update(anchors)
            self._named_by_a_copy.update(max(number, ~number) for number in new)
        self._offer_related(frontier, page, url)
        offered = []
        for signed in new:
            number = max(signed, ~signed)
            if known[number] in looping:  # a real page may still link to it
                self._left_out[number] = Cut.URLS_IN_TRAPS
                continue
            self._linked.add(signed)
            if self._offer_link(frontier, number, nofollow=signed < 0):
                offered.append(known[number])
        await self._traps.note(pick.url, found, anchors, offered)

    def _is_in_no_file(self, url: str) -> bool:
        """Whether a built folder lacks a URL, so that only a rule of its host can answer for it."""
        scope = self._site.scope
        if not scope.site_dir:
            return False
        path = unquote(urls.split(url).path).removeprefix(scope.base_path.removesuffix("/"))
        return not folders.file_at(Path(scope.site_dir).resolve(), path)

    def _frontier_of(self, url: str) -> Frontier | None:
        site = self._site.site_of(urls.host_of(url))
        return self._frontiers.get(site) if site.inventory.is_inside(url) else None

    def _offer_link(self, source: Frontier, number: int, nofollow: bool) -> bool:
        key, scope = self._log.urls[number], self._site.scope
        url, frontier = urls.split(key), self._frontier_of(key)
        is_file, has_query = bool(_NOT_A_PAGE.search(url.path)), "?" in key
        if not frontier and (not scope.whole or scope.stands_in or self.is_on_a_site(url.host)):
            return False
        if (is_file and not scope.is_patient) or not (frontier or self._site.is_family(url.host)):
            return False
        is_not_for_crawlers = has_query and (nofollow or source.site.inventory.is_closed(key))
        logs_out = self._visit.network.credentials and _LOG_OUT.search(url.target)
        if is_not_for_crawlers or logs_out or _ACTION.search(url.target):
            self._left_out[number] = Cut.URLS_OF_ACTIONS
            return False
        self._left_out.pop(number, None)
        way = Way.LINKED if frontier and not (is_file or has_query) else Way.LINKED_LAST
        (frontier or source).offer(number, way)
        return True

    def _offer_related(self, source: Frontier, page: Page, url: str) -> None:
        is_family, numbers = self._site.is_family, self._log.numbers
        named = [
            *page.hreflang,
            *(one for one in page.canonicals if is_family(urls.split(one).host)),
        ]
        if page.refreshes_to and self._frontier_of(page.refreshes_to):
            named.append(page.refreshes_to)
        keys = map(urls.comparable, named)
        self._offer_as_related(source, (key for key in keys if key != url and key in numbers))
        for feed in page.feeds if self._site.scope.whole else ():
            if feed not in self._feeds and source.site.inventory.is_own(feed):
                self._feeds.add(feed)
                self._new_feeds.append((source, feed, url))

    def _offer_as_related(self, source: Frontier, keys: Iterable[str]) -> None:
        for key in keys:
            if (number := self._log.number(key)) not in self._related:
                self._related.add(number)
                if self._can_be_asked(source.site, urls.split(key).host):
                    (self._frontier_of(key) or source).offer(number, Way.RELATED)

    def _can_be_asked(self, site: Site, host: str) -> bool:
        if self.is_on_a_site(host):
            return True
        is_real = placeholders.kind_of(host, site.domain) is None and not is_for_testing(site, host)
        return is_real and not site.scope.stands_in

    def offer_alternates_of_sitemaps(self, taken: Set[int]) -> None:
        """Offer the language versions that the sitemaps give for the pages taken so far."""
        for site, frontier in self._frontiers.items():
            if any(document.alternate_hosts for _, document in site.target.tree.lists()):
                for url, _, entry in site.inventory.listed("sitemap"):
                    if entry and self._log.numbers.get(urls.comparable(url)) in taken:
                        valid = filter(urls.parse, entry.alternates)
                        self._offer_as_related(frontier, map(urls.comparable, valid))

    async def read_new_feeds(self) -> None:
        """Read the feeds that the last round's pages announce, and offer their entries."""
        waiting, self._new_feeds = self._new_feeds, []
        for frontier, url, page in sorted(waiting, key=lambda one: one[1]):
            site = frontier.site
            self._feeds_read[site] += 1
            if self._feeds_read[site] > pages.most_feeds(site.scope):
                self.cuts[Cut.FEEDS_NOT_READ] += 1
            elif not site.scope.is_excluded(url):
                fetch = await self._visit.get(Purpose.FEED, url, page)
                found = await self._visit.compute(self._visit.artifacts.as_feed, fetch)
                links = found.document.links if found.document else ()
                frontier.offer_urls(filter(site.inventory.is_inside, links), Way.LISTED)


def _repeats_the_home_page(site: Site, url: str, page: Page) -> bool:
    """Whether a missing URL got the home page, whose ?page=2 then hangs on that URL too."""
    home = site.landing(site.target)
    if not home or not home.document or home.document.text_digest != page.text_digest:
        return False
    return urls.page_key(url) != urls.page_key(home.url)
