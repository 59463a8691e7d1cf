"""For each URL that matters: where it is listed, and who may fetch it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from audit_spider.core import urls
from audit_spider.core.model import Purpose
from audit_spider.formats import agents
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

    def keys(self, source: str) -> set[int]:
        """The hashes of a source's comparable URLs."""
        if source not in self._keys:
            self._keys[source] = {hash(urls.comparable(url)) for url, _, _ in self.listed(source)}
        return self._keys[source]

    def alternates(self, key: str) -> list[str] | None:
        """A sampled page's hreflang links, from itself and its sitemap. None if it was not read."""
        found = self.pages.get(key)
        if not found or not found.document or found.fetch.redirected or not found.document.complete:
            return None
        named = (*found.document.hreflang, *self.sample[key].alternates)
        return list(dict.fromkeys(map(urls.comparable, named)))

    def listed(self, source: str) -> Iterator[tuple[str, str, SitemapEntry | None]]:
        """Each URL that one source lists, and the document that does. Other sites are left out."""
        if source == "sitemap":
            for found, document in self.target.tree.lists():
                ours = {h for h in document.hosts if h in self.target.names or self.is_family(h)}
                for entry in document.entries:
                    parsed = urls.parse(entry.url)
                    if parsed and parsed.host in ours:
                        yield entry.url, found.url, entry
                    elif not parsed and entry.url.startswith("/"):
                        yield urls.resolve(found.url, entry.url) or found.url, found.url, entry
        for kind, url, listing in self.link_lists:
            if kind == source:
                own = (link for link in listing.links if self.is_own(link))
                yield from ((link, url, None) for link in own)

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
        for agent in self.target.artifacts.config.agents:
            if (rules := rules_of(robots, *agents.tokens(agent))) is None:
                return None
            if rules not in answers:
                self.rules_tried += rules.cost
                answers[rules] = None if rules.allows(url) else str(rules.deciding(url))
            if line := answers[rules]:
                refused[agent] = line
        return refused

    @property
    def control_url(self) -> str:
        return f"{self.target.base}/{nonsense(self.target.name)}"

    def soft_404(self, found: Artifact[Page]) -> str | None:
        """Why a 200 stands for a missing page, if it does."""
        page = found.document
        if not page or not page.html or urls.split(found.url).path in ("/", "/index.html"):
            return None
        its_own = page.canonical and urls.comparable(page.canonical) == urls.comparable(found.url)
        if _NOT_FOUND.match(page.title) and page.words < 300 and not its_own:
            return f"it answers 200 with the title {quoted(page.title)}"
        if self._is_catch_all(page):
            return "it answers 200 with the site's page for a missing URL"
        return None

    def _is_catch_all(self, page: Page) -> bool:
        control = self.target.artifacts.page(self.control_url, Purpose.CONTROL)
        if not control or not control.document or not page.resembles(control.document):
            return False
        if bool(page.canonicals) != bool(control.document.canonicals):
            return False  # a thin page inside a large template
        # An application shell is the same at every path until its script runs, and proves nothing.
        home = self.target.home and self.target.home.document
        if home and not home.resembles(page):
            return page.says_missing if page.scripted else page.words > 1
        others = (other.document for other in self.pages.values())
        return not page.scripted and any(o and o.html and not o.resembles(page) for o in others)
