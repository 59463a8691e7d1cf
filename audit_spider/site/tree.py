"""Sitemaps and all that their indexes lead to."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.formats.sitemap import Sitemap
from audit_spider.site.artifacts import Artifact, Artifacts, distinct

File = Artifact[Sitemap]


def children(index: File) -> Iterator[str]:
    if index.document and index.document.kind == "index":
        resolved = (urls.resolve(index.url, entry.url) for entry in index.document.entries)
        yield from filter(None, resolved)


def https_twin(url: str) -> str | None:
    """The same address over https, for a plain http one."""
    parsed = urls.split(url)
    if (parsed.scheme, parsed.port) != ("http", 80):
        return None
    return str(parsed._replace(scheme="https", port=443))


class Loop(NamedTuple):
    """An entry of an index that leads back to that index, or to one above it."""

    url: str
    listed_in: str
    leads_to: str
    hides_a_file: bool  # the URL is not the index's own, so another sitemap was meant to be there


@dataclass
class Tree:
    files: dict[str, File] = field(default_factory=dict)  # by the URL that is named
    above: dict[str, tuple[File, ...]] = field(default_factory=dict)  # the indexes, root first
    dead_http: dict[str, File] = field(default_factory=dict)  # `files` has their https twins
    loops: list[Loop] = field(default_factory=list)
    all_tried: bool = True

    @classmethod
    def from_roots(cls, artifacts: Artifacts, roots: list[str]) -> "Tree":
        tree = cls()
        expanded: set[str] = set()
        queue: deque[tuple[Iterator[str], tuple[File, ...]]] = deque([(iter(roots), ())])
        while queue:
            named, above = queue.popleft()
            for url in named:
                found = tree.files.get(url) or tree._add(artifacts, url, above)
                if found is None:
                    tree.all_tried = False
                elif loop := _loop(url, found, above):
                    tree.loops.append(loop)
                elif found.url not in expanded:
                    expanded.add(found.url)
                    queue.append((children(found), (*above, found)))
        return tree

    def _add(self, artifacts: Artifacts, url: str, above: tuple[File, ...]) -> File | None:
        found = artifacts.sitemap(url)
        if found is None:
            return None
        if not found.document and (twin_url := https_twin(url)):
            twin = artifacts.sitemap(twin_url)
            if twin and twin.document:
                self.dead_http[url] = found
                found = twin
        self.files[url] = found
        self.above[url] = above
        return found

    def documents(self) -> Iterator[tuple[File, Sitemap]]:
        """Each file once, however many redirects lead to it."""
        files = distinct(self.files.values())
        return ((found, found.document) for found in files if found.document)

    def lists(self) -> Iterator[tuple[File, Sitemap]]:
        """The files that list pages."""
        return (pair for pair in self.documents() if pair[1].kind != "index")

    @cached_property
    def served(self) -> frozenset[str]:
        """The URLs of its files, after redirects."""
        return frozenset(found.url for found in self.files.values())

    @property
    def settled(self) -> bool:
        """Whether all that a crawler could read was read."""
        return (
            self.all_tried
            and all(found.state.settled for found in self.files.values())
            and all(document.complete for _, document in self.documents())
        )

    @property
    def whole(self) -> bool:
        """Whether every file is there and was read to its end, so a URL not seen is not listed."""
        all_there = all(found.document for found in self.files.values())
        return bool(self.files) and self.settled and all_there and not self.hides_a_file

    @property
    def hides_a_file(self) -> bool:
        return any(loop.hides_a_file for loop in self.loops)


def _loop(url: str, found: File, above: tuple[File, ...]) -> Loop | None:
    """The loop that a file closes, by a redirect or by a rewrite that serves an index again."""
    for index in above:
        if found.document and (found.url == index.url or _digest(found) == _digest(index)):
            own_urls = (index.url, index.fetch.url)
            its_own = urls.split(url).target in (urls.split(own).target for own in own_urls)
            return Loop(url, above[-1].url, index.url, hides_a_file=not its_own)
    return None


def _digest(found: File) -> str | None:
    return found.fetch.response.body.digest if found.fetch.response else None
