"""For each URL that matters: where it is listed, and who may fetch it."""

import re
import sys
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import Fetch, Purpose
from audit_spider.formats.answers import Kind
from audit_spider.formats.feed import Feed
from audit_spider.formats.llms import LlmsTxt
from audit_spider.formats.page import Page, says_missing
from audit_spider.formats.problems import quoted
from audit_spider.formats.rules import Rules
from audit_spider.formats.sitemap import SitemapEntry
from audit_spider.site.artifacts import Artifact, rules_of
from audit_spider.site.hosts import Host
from audit_spider.site.pages import Pages, SomePages
from audit_spider.site.siblings import nonsense

_NOT_FOUND = re.compile(r"(error )?(404\W*)?((page )?not found|404)\s*($|[-|–—·:])")
_SHORT_PAGE = 300  # words; an article about errors is longer than an error page
_SHELL_WORDS = 60  # a menu and a plea to turn scripts on
_LONG_PAGE = 200
SOURCES = ("sitemap", "feed", "llms")


class Listing(NamedTuple):
    """Where one page that was asked for is listed."""

    number: int
    key: str  # its comparable URL
    url: str  # as the first list spells it
    documents: dict[str, str]  # source -> the first that lists it
    alternates: tuple[str, ...]  # from its sitemap


@dataclass
class _Listings:
    """The parts of every Listing, by the page's number, in little memory."""

    documents: dict[str, dict[int, str]] = field(default_factory=dict)  # by source
    spellings: dict[int, str] = field(default_factory=dict)
    alternates: dict[int, tuple[str, ...]] = field(default_factory=dict)


@dataclass
class Inventory:
    """One site's own pages. Sitemaps are streamed, and pages are loaded one at a time."""

    target: Host
    link_lists: list[tuple[str, str, Feed | LlmsTxt]]  # source, URL and content
    all_pages: Pages
    is_family: Callable[[str], bool]
    rules_tried: int = 0
    _keys: dict[str, set[int]] = field(default_factory=dict)

    def keys(self, source: str) -> Set[int]:
        """The hashes of a source's comparable URLs."""
        if source not in self._keys:
            self._keys[source] = {hash(urls.comparable(url)) for url, _, _ in self.listed(source)}
        return self._keys[source]

    def lists(self, key: str) -> bool:
        """Whether a sitemap, a feed or llms.txt lists a comparable URL."""
        return any(hash(key) in self.keys(source) for source in SOURCES)

    def alternates(self, key: str, page: Page | None) -> list[str]:
        """A page's hreflang links, from itself and its sitemap, as comparable URLs."""
        number = self.all_pages.log.numbers[key]
        named = (*(page.hreflang if page else ()), *self._listings.alternates.get(number, ()))
        return list(dict.fromkeys(map(urls.comparable, named)))

    def binding_alternates(self, key: str) -> list[str] | None:
        """All the alternates that count for a page, or None where that cannot be said."""
        found = self.all_pages.get(key)
        if not found or not found.document or found.fetch.redirected or not found.document.complete:
            return None
        if not self.is_own(key) and not self.sitemap_lists(key):
            return None  # they may stand in that site's own sitemap, which we did not read
        canonical = found.document.canonical
        if found.document.refreshes_to or (
            canonical and urls.page_key(canonical) != urls.page_key(key)
        ):
            return None  # search engines take them from the page that this one stands for
        return self.alternates(key, found.document)

    def listed(self, source: str) -> Iterator[tuple[str, str, SitemapEntry | None]]:
        """Each URL that one source lists, and the document that does. Other sites are left out."""
        listed = self._in_sitemaps() if source == "sitemap" else self._in_link_lists(source)
        if self.target.owns_root:
            return listed
        return (listing for listing in listed if self.is_inside(listing[0]))

    def _in_sitemaps(self) -> Iterator[tuple[str, str, SitemapEntry | None]]:
        for found, document in self.target.tree.lists():
            ours = {h for h in document.hosts if h in self.target.names or self.is_family(h)}
            for entry in document.entries:
                parsed = urls.parse(entry.url)
                if parsed and parsed.host in ours:
                    yield entry.url, found.url, entry
                elif not parsed and entry.url.startswith("/"):
                    yield urls.resolve(found.url, entry.url) or found.url, found.url, entry

    def _in_link_lists(self, source: str) -> Iterator[tuple[str, str, SitemapEntry | None]]:
        for kind, url, listing in self.link_lists:
            if kind == source:
                yield from ((link, url, None) for link in listing.links if self.is_own(link))

    @cached_property
    def pinned(self) -> list[str]:
        """The pages that the user wants in every sample."""
        target = self.target
        return target.resolved(target.artifacts.scope.pages) if target.is_target else []

    @cached_property
    def pinned_keys(self) -> frozenset[str]:
        return frozenset(map(urls.comparable, self.pinned))

    def is_inside(self, url: str) -> bool:
        """Whether a URL is on the target's own host, and below the path where its site begins."""
        return self.is_own(url) and f"{urls.split(url).path}/".startswith(self.target.base_path)

    def is_own(self, url: str) -> bool:
        return self.is_own_host(urls.host_of(url) or "")

    def is_own_host(self, host: str) -> bool:
        return host in self.target.names or (
            urls.relation(host, self.target.name) is urls.Relation.WWW_VARIANT
        )

    @cached_property
    def _listings(self) -> _Listings:
        found, pages = _Listings(), self.all_pages
        for source in SOURCES:
            documents = found.documents[source] = {}
            for url, document, entry in self.listed(source) if pages.log.urls else ():
                key = urls.comparable(url)
                if (number := pages.number_of(key)) is None:
                    continue
                if url != key and not any(number in one for one in found.documents.values()):
                    found.spellings[number] = url
                documents.setdefault(number, document)
                if entry and entry.alternates:
                    known = found.alternates.get(number, ())
                    found.alternates[number] = known + tuple(map(sys.intern, entry.alternates))
        return found

    def listing(self, number: int) -> Listing:
        all_of, key = self._listings, self.all_pages.log.urls[number]
        documents = {source: of[number] for source, of in all_of.documents.items() if number in of}
        url, alternates = all_of.spellings.get(number, key), all_of.alternates.get(number, ())
        return Listing(number, key, url, documents, alternates)

    def numbers_in(self, source: str) -> Set[int]:
        """The numbers of the pages that one source lists, of those that were asked for."""
        return self._listings.documents[source].keys()

    @cached_property
    def pages(self) -> SomePages:
        """The pages on its own host, and those that it lists."""
        every = self.all_pages
        own = (numbers for host, numbers in every.by_host.items() if self.is_own_host(host))
        wanted = set[int]().union(*own, *map(self.numbers_in, SOURCES))
        return SomePages(every, [number for number in every.numbers if number in wanted])

    def sitemap_lists(self, key: str) -> bool:
        """Whether a sitemap lists a comparable URL that was asked for."""
        return self.all_pages.log.numbers.get(key) in self.numbers_in("sitemap")

    def not_in_sitemap(self, wanted: list[str]) -> list[str]:
        missing = {urls.page_key(url) for url in wanted}
        for url, _, entry in self.listed("sitemap") if missing else ():
            missing.discard(urls.page_key(url))
            missing.difference_update(map(urls.page_key, entry.alternates if entry else ()))
        return [url for url in wanted if urls.page_key(url) in missing]

    def refusals(self, url: str) -> dict[str, str] | None:
        """The judged agents that robots.txt keeps from a URL, each with the deciding line."""
        robots = self.target.artifacts.robots(urls.split(url).origin)
        refused = {}
        answers: dict[Rules, str | None] = {}  # agents mostly share one group
        for agent in self.target.artifacts.scope.agents:
            if (rules := rules_of(robots, agent)) is None:
                return None
            if rules not in answers:
                self.rules_tried += rules.cost
                answers[rules] = None if rules.allows(url) else str(rules.deciding(url))
            if line := answers[rules]:
                refused[agent] = line
        return refused

    def is_closed(self, url: str) -> bool:
        """Whether robots.txt keeps every judged agent from a URL."""
        return len(self.refusals(url) or ()) == len(self.target.artifacts.scope.agents)

    @property
    def control_url(self) -> str:
        """The URL of a page that no site has."""
        return self.target.front_page + nonsense(self.target.name)

    @cached_property
    def _control_fetch(self) -> Fetch | None:
        evidence = self.target.artifacts.evidence
        controls = (*evidence.of(Purpose.RENDERED_CONTROL), *evidence.of(Purpose.CONTROL))
        return next((one for one in controls if one.url.endswith(nonsense(self.target.name))), None)

    @cached_property
    def control(self) -> Page | None:
        """What the site shows for a missing URL, if it answers 200 for one."""
        fetch = self._control_fetch
        return self.target.artifacts.as_page(fetch).document if fetch else None

    @cached_property
    def _control_says_missing(self) -> bool:
        response = self._control_fetch and self._control_fetch.response
        return bool(response and says_missing(response))

    def soft_404(self, found: Artifact[Page]) -> str | None:
        """Why a 200 stands for a missing page, if it does."""
        page = found.document
        if page and page.is_blank:
            return "it answers 200, but is empty"
        if not page or not page.html:
            return None
        says_so = found.kind is Kind.NOT_FOUND or _NOT_FOUND.match(page.title)
        if not (says_so or self.control) or self._is_front_page(found.url):
            return None
        its_own = page.canonical and urls.comparable(page.canonical) == urls.comparable(found.url)
        if says_so and page.words < _SHORT_PAGE and not its_own:
            if found.detail not in page.title:
                return f"it answers 200, but says {quoted(found.detail)}"
            return f"it answers 200 with the title {quoted(page.title)}"
        if self._is_where_home_leads(found.url) or not self._resembles_control(page):
            return None
        home = self.target.home_page
        if page.raw and page.raw.needs_script and self.target.home:
            home = self.all_pages.as_rendered(self.target.home)
        if home and not home.resembles(page):
            missing = self._control_says_missing if page.scripted else page.words > 1
            missing = missing or self._is_only_the_layout(page)
            return "it answers 200 with the site's page for a missing URL" if missing else None
        if self._is_application_shell(found.url, page.as_served):
            return None
        return "it answers 200 with the home page, as any missing URL does"

    def _is_only_the_layout(self, page: Page) -> bool:
        """Whether an application shows just what it does for a missing route, unlike others."""
        if not (page.raw and self.control and page.text_digest == self.control.text_digest):
            return False
        return page.words < _SHELL_WORDS and self._routes_differ

    @cached_property
    def _routes_differ(self) -> bool:
        inner = (one.document for one in self.pages if not self._is_front_page(one.url))
        return any(p and p.raw and self.control and not p.resembles(self.control) for p in inner)

    def _is_front_page(self, url: str) -> bool:
        return urls.page_path(urls.split(url)).partition("?")[0] == self.target.base_path[:-1]

    def _is_where_home_leads(self, url: str) -> bool:
        """Whether the home page sends on to a URL, such as /en/, by a redirect or a refresh."""
        home = self.target.home
        return url in (home and home.url, self.target.landing_url)

    def _resembles_control(self, page: Page) -> bool:
        if not self.control or not page.resembles(self.control):
            return False
        # Where only one has a canonical, it is a thin page inside a large template.
        return bool(page.canonicals) == bool(self.control.canonicals)

    def _is_application_shell(self, url: str, page: Page) -> bool:
        """Whether it is a shell, which is the same at every path until its script runs."""
        if urls.split(url).path.endswith((".md", ".txt", ".pdf")):
            return False  # no script turns a page into such a file
        if self._some_page_differs:
            return page.scripted and page.words < _SHELL_WORDS
        return page.words < _LONG_PAGE

    @cached_property
    def _some_page_differs(self) -> bool:
        """Whether any page is unlike the answer for a missing URL."""
        pages = (found.document for found in self.pages)
        return any(p and p.html and self.control and not p.resembles(self.control) for p in pages)
