"""One host as its own files present it: robots.txt, the home page and the tree of its sitemaps."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from audit_spider.core import urls
from audit_spider.core.model import Purpose, State
from audit_spider.formats.page import Page
from audit_spider.formats.robots import Declaration, Robots
from audit_spider.formats.sitemap import Sitemap
from audit_spider.site.artifacts import Artifact, Artifacts

USUAL_SITEMAPS = ("/sitemap.xml", "/sitemap_index.xml", "/sitemap-index.xml", "/wp-sitemap.xml")


def children(index: Artifact[Sitemap]) -> Iterator[str]:
    if index.document and index.document.kind == "index":
        resolved = (urls.resolve(index.url, entry.url) for entry in index.document.entries)
        yield from filter(None, resolved)


@dataclass
class Tree:
    """Sitemaps and all that their indexes lead to."""

    files: dict[str, Artifact[Sitemap]] = field(default_factory=dict)  # by the URL asked for
    all_tried: bool = True

    @classmethod
    def grow(cls, artifacts: Artifacts, roots: list[str]) -> "Tree":
        tree = cls()
        queue = deque([iter(roots)])
        while queue:
            for url in queue.popleft():
                if url in tree.files:
                    continue
                if found := artifacts.sitemap(url):
                    tree.files[url] = found
                    queue.append(children(found))
                else:
                    tree.all_tried = False
        return tree

    def documents(self) -> Iterator[tuple[Artifact[Sitemap], Sitemap]]:
        """Each file once, however many redirects lead to it."""
        distinct = {found.url: found for found in reversed(self.files.values())}
        return ((found, found.document) for found in reversed(distinct.values()) if found.document)

    def lists(self) -> Iterator[tuple[Artifact[Sitemap], Sitemap]]:
        return (pair for pair in self.documents() if pair[1].kind != "index")

    @property
    def settled(self) -> bool:
        """Nothing that a crawler could read is unread."""
        return (
            self.all_tried
            and all(found.state.settled for found in self.files.values())
            and all(document.complete for _, document in self.documents())
        )

    @property
    def whole(self) -> bool:
        """Every file is there and was read to its end, so a URL not seen is not listed."""
        return bool(self.files) and self.settled and all(f.document for f in self.files.values())


class Host:
    def __init__(self, artifacts: Artifacts, robots: Artifact[Robots]) -> None:
        self.artifacts = artifacts
        self.robots = robots
        self.domain = artifacts.evidence.target.domain  # the target that led here
        self.name = urls.split(robots.fetch.url).host
        self.origin = urls.split(robots.fetch.start_url).origin  # after fallbacks

    @property
    def owns_root(self) -> bool:
        """False for a site below its host's root, whose robots.txt is someone else's."""
        return self.artifacts.config.base_path_of(self.domain) == "/"

    @property
    def front_page(self) -> str:
        return self.base + self.artifacts.config.base_path_of(self.domain)

    @cached_property
    def home(self) -> Artifact[Page] | None:
        return self.artifacts.page(f"{self.origin}/", Purpose.HOME)

    @cached_property
    def names(self) -> frozenset[str]:
        """The host, and those that its robots.txt or a `www.` redirect show to be the same site."""
        names = {self.name, urls.split(self.origin).host}
        if self.robots.fetch.response and urls.split(self.robots.url).path == "/robots.txt":
            names.add(self.robots.host)
        if self.home and urls.relation(self.home.host, self.name) is urls.Relation.WWW_VARIANT:
            names.add(self.home.host)
        return frozenset(names)

    @cached_property
    def moved_to(self) -> str | None:
        """The other host that the home page redirects to."""
        if self.home is None:
            return None
        onward = self.home.document and self.home.document.refreshes_to
        host = urls.host_of(onward) if onward else self.home.host
        return None if host in self.names else host

    @cached_property
    def base(self) -> str:
        """The origin that serves the pages."""
        if self.home and self.home.fetch.response and self.home.host in self.names:
            return urls.split(self.home.url).origin
        served = urls.parse(self.robots.url)
        return served.origin if served and served.host in self.names else self.origin

    @cached_property
    def robots_files(self) -> list[Artifact[Robots]]:
        """Its robots.txt, and that of `base` where the two differ."""
        other = self.artifacts.robots(self.base)
        return [self.robots, other] if other and other.url != self.robots.url else [self.robots]

    @cached_property
    def declarations(self) -> list[tuple[Artifact[Robots], Declaration]]:
        files = [(found, found.document) for found in self.robots_files if found.document]
        return [(found, line) for found, document in files for line in document.declarations]

    @cached_property
    def declared(self) -> list[str]:
        return list(dict.fromkeys(line.url for _, line in self.declarations if line.url))

    @cached_property
    def guesses(self) -> list[Artifact[Sitemap]]:
        tried = (self.artifacts.sitemap(self.base + path) for path in USUAL_SITEMAPS)
        return [] if self.declared else [found for found in tried if found]

    @cached_property
    def roots(self) -> list[str]:
        return self.declared or [found.fetch.url for found in self.guesses if found.document]

    @cached_property
    def tree(self) -> Tree:
        return Tree.grow(self.artifacts, self.roots)

    @cached_property
    def sitemap(self) -> str:
        """declared, undeclared, absent or unknown."""
        if self.declared:
            return "declared"
        if not all(found.state.settled for found in self.robots_files):
            return "unknown"
        if self.roots:
            return "undeclared"
        absent = [found for found in self.guesses if found.state is State.ABSENT]
        return "absent" if len(absent) == len(USUAL_SITEMAPS) else "unknown"

    @property
    def sitemaps_settled(self) -> bool:
        return self.sitemap != "unknown" and self.tree.settled
