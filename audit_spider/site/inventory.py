"""For each URL that matters: where it is listed, and who may fetch it."""

import re
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property

from audit_spider.core import urls
from audit_spider.core.model import Purpose
from audit_spider.formats.answers import Kind
from audit_spider.formats.feed import Feed
from audit_spider.formats.llms import LlmsTxt
from audit_spider.formats.page import Page
from audit_spider.formats.problems import quoted
from audit_spider.formats.rules import Rules
from audit_spider.formats.sitemap import SitemapEntry
from audit_spider.site.artifacts import Artifact, rules_of
from audit_spider.site.hosts import Host
from audit_spider.site.siblings import nonsense

_NOT_FOUND = re.compile(r"(error )?(404\W*)?((page )?not found|404)\s*($|[-|–—·:])")
_SHORT_PAGE = 300  # words; an article about errors is longer than an error page
_SHELL_WORDS = 60  # a menu and a plea to turn scripts on
_LONG_PAGE = 200
SOURCES = ("sitemap", "feed", "llms")


@dataclass
class Listing:
    url: str
    documents: dict[str, str] = field(default_factory=dict)  # source -> the first that lists it
    alternates: tuple[str, ...] = ()


@dataclass
class Inventory:
    """The target's own pages. Sitemaps are streamed; only the sample is held in memory."""

    target: Host
    link_lists: list[tuple[str, str, Feed | LlmsTxt]]  # source, URL and content
    pages: dict[str, Artifact[Page]]
    is_family: Callable[[str], bool]
    rules_tried: int = 0
    _keys: dict[str, set[int]] = field(default_factory=dict)

    def keys(self, source: str) -> Set[int]:
        """The hashes of a source's comparable URLs."""
        if source not in self._keys:
            self._keys[source] = {hash(urls.comparable(url)) for url, _, _ in self.listed(source)}
        return self._keys[source]

    def alternates(self, key: str) -> list[str]:
        """A sampled page's hreflang links, from itself and its sitemap, as comparable URLs."""
        page = self.pages[key].document
        named = (*(page.hreflang if page else ()), *self.sample[key].alternates)
        return list(dict.fromkeys(map(urls.comparable, named)))

    def binding_alternates(self, key: str) -> list[str] | None:
        """All the alternates that count for a page, or None where that cannot be said."""
        found = self.pages.get(key)
        if not found or not found.document or found.fetch.redirected or not found.document.complete:
            return None
        if not self.is_own(key) and not self.sitemap_lists(key):
            return None  # they may stand in that site's own sitemap, which we did not read
        canonical = found.document.canonical
        if found.document.refreshes_to or (
            canonical and urls.page_key(canonical) != urls.page_key(key)
        ):
            return None  # search engines take them from the page that this one stands for
        return self.alternates(key)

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
        return self.target.resolved(self.target.artifacts.scope.pages)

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
    def sample(self) -> dict[str, Listing]:
        """Where each sampled page is listed, by comparable URL."""
        sample = {key: Listing(found.fetch.url) for key, found in self.pages.items()}
        for source in SOURCES if sample else ():
            for url, document, entry in self.listed(source):
                if (listing := sample.get(urls.comparable(url))) is not None:
                    if not listing.documents:
                        listing.url = url
                    listing.documents.setdefault(source, document)
                    listing.alternates += entry.alternates if entry else ()
        return sample

    def sitemap_lists(self, key: str) -> bool:
        """Whether a comparable URL is of a sampled page that a sitemap lists."""
        return key in self.sample and "sitemap" in self.sample[key].documents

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

    @property
    def control_url(self) -> str:
        """The URL of a page that no site has."""
        return self.target.front_page + nonsense(self.target.name)

    @cached_property
    def control(self) -> Page | None:
        """What the site shows for a missing URL, if it answers 200 for one."""
        controls = self.target.artifacts.evidence.of(Purpose.CONTROL)
        asked = (fetch for fetch in controls if fetch.url.endswith(nonsense(self.target.name)))
        return next((self.target.artifacts.as_page(fetch).document for fetch in asked), None)

    def soft_404(self, found: Artifact[Page]) -> str | None:
        """Why a 200 stands for a missing page, if it does."""
        page = found.document
        if not page or not page.html or self._is_front_page(found.url):
            return None
        its_own = page.canonical and urls.comparable(page.canonical) == urls.comparable(found.url)
        says_so = found.kind is Kind.NOT_FOUND or _NOT_FOUND.match(page.title)
        if says_so and page.words < _SHORT_PAGE and not its_own:
            return f"it answers 200 with the title {quoted(page.title)}"
        if not self._resembles_control(page):
            return None
        home = self.target.home_page
        if home and not home.resembles(page):
            missing = page.says_missing if page.scripted else page.words > 1
            return "it answers 200 with the site's page for a missing URL" if missing else None
        if self._is_application_shell(found.url, page):
            return None
        return "it answers 200 with the home page, as any missing URL does"

    def _is_front_page(self, url: str) -> bool:
        return urls.page_path(urls.split(url)).partition("?")[0] == self.target.base_path[:-1]

    def _resembles_control(self, page: Page) -> bool:
        if not self.control or not page.resembles(self.control):
            return False
        # Where only one has a canonical, it is a thin page inside a large template.
        return bool(page.canonicals) == bool(self.control.canonicals)

    def _is_application_shell(self, url: str, page: Page) -> bool:
        """Whether it is a shell, which is the same at every path until its script runs."""
        if urls.split(url).path.endswith((".md", ".txt", ".pdf")):
            return False  # no script turns a page into such a file
        others = (other.document for other in self.pages.values())
        differs = any(other and other.html and not other.resembles(page) for other in others)
        if differs:
            return page.scripted and page.words < _SHELL_WORDS
        return page.words < _LONG_PAGE
