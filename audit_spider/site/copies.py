"""One copy of a file, reduced to what it means, and the difference between two copies."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from audit_spider.core.model import Fetch, Purpose, State
from audit_spider.formats import body, cache, dates, managed, page, robots, sitemap
from audit_spider.formats.feed import Feed
from audit_spider.formats.problems import quoted
from audit_spider.site.artifacts import Artifact, Artifacts, triage

PARAMETER = "audit_spider"
_OUR_QUERY = re.compile(rf"(?:\?|&amp;|&|&#0?38;){PARAMETER}=[0-9a-f]+")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_SHOWN = 5


@dataclass
class Copy:
    label: str
    found: Artifact[Any]

    @classmethod
    def read(cls, artifacts: Artifacts, label: str, fetch: Fetch, plain: Fetch) -> "Copy":
        readers: dict[Purpose, Callable[[Fetch], Artifact[Any]]] = {
            Purpose.ROBOTS: artifacts.as_robots,
            Purpose.SITEMAP: artifacts.as_sitemap,
            Purpose.FEED: artifacts.as_feed,
        }
        read = readers.get(plain.purpose, artifacts.as_page)
        first: Artifact[Any] = read(plain)
        if first.document and _same_bytes(fetch, plain) and not triage(fetch):
            return cls(label, dataclasses.replace(first, fetch=fetch))
        if fetch.parent != plain.parent:  # whether a sitemap was declared changes how it is read
            fetch = dataclasses.replace(fetch, parent=plain.parent)
        return cls(label, read(fetch))

    @cached_property
    def cache(self) -> cache.CacheReading:
        assert self.found.fetch.response
        return cache.read(self.found.fetch.response)

    @property
    def usable(self) -> bool:
        """A whole answer from the site: the file, or a clear word that there is none."""
        response = self.found.fetch.response
        return bool(response and self.found.state.settled and not response.truncated)

    @cached_property
    def managed(self) -> managed.Split | None:
        document = self.found.document
        return managed.split(document.text) if isinstance(document, robots.Robots) else None

    @cached_property
    def owners_robots(self) -> robots.Robots | None:
        document = self.found.document
        if self.managed:
            return robots.parse(self.managed.owner.encode(), self.found.url)
        return document if isinstance(document, robots.Robots) else None

    @cached_property
    def exists(self) -> bool:
        """A robots.txt that the edge wrote all by itself stands for none at the origin."""
        edge_only = self.managed and self.owners_robots and not self.owners_robots.directives
        return self.found.state is State.PRESENT and not edge_only

    def facts(self) -> Iterator[tuple[str, str | None]]:
        """What a crawler takes from the file, each with its date: no comments, order or layout."""
        document, response = self.found.document, self.found.fetch.response
        if self.owners_robots:
            yield from ((fact, None) for fact in _robots_facts(self.owners_robots))
        elif isinstance(document, sitemap.Sitemap):
            yield from ((_OUR_QUERY.sub("", e.url), e.lastmod) for e in document.entries)
        elif isinstance(document, Feed):
            yield from document.links.items()
        elif document and response:
            text = _OUR_QUERY.sub("", body.to_text(body.Content(response, page.READ_BYTES).read()))
            lines = _COMMENT.sub("", text).splitlines()
            yield from ((line.strip(), None) for line in lines if line.strip())

    @cached_property
    def _digests(self) -> tuple[int, int]:
        facts = dict(self.facts())
        return hash((self.exists, frozenset(facts))), hash((self.exists, frozenset(facts.items())))

    def same_items(self, other: "Copy") -> bool:
        return (
            _same_bytes(self.found.fetch, other.found.fetch)
            or self._digests[0] == other._digests[0]
        )

    def same(self, other: "Copy") -> bool:
        return (
            _same_bytes(self.found.fetch, other.found.fetch)
            or self._digests[1] == other._digests[1]
        )

    def stamped_on_request(self, other: "Copy") -> bool:
        """Whether every date that differs from the other copy's is the moment of our request."""
        theirs, asked = dict(other.facts()), self.found.fetch.last.at
        changed = (dates.either(when) for item, when in self.facts() if theirs.get(item) != when)
        return all(m and m.has_time and m.start.timestamp() > asked - 1 for m in changed)


def _same_bytes(one: Fetch, other: Fetch) -> bool:
    a, b = one.response, other.response
    return bool(a and b and (a.status, a.body.digest) == (b.status, b.body.digest))


def _robots_facts(document: robots.Robots) -> Iterator[str]:
    for group in document.groups:
        agents = f" (for {', '.join(sorted(set(group.agents)))[:200]})"
        for rule in group.rules:
            yield f"{'Allow' if rule.allow else 'Disallow'}: {rule.pattern}{agents}"
        if not group.rules:
            yield f"no restrictions{agents}"
        yield from (f"{name}: {value}{agents}" for name, value in group.extras)
    yield from (f"Sitemap: {line.raw}" for line in document.declarations)


def difference(edge: Copy, upstream: Copy) -> list[str]:
    """What the edge gets wrong, the most serious first."""
    said = []
    if not edge.exists and upstream.exists:
        what = "no file of the owner's" if edge.managed else edge.found.why
        said.append(f"the edge answers {what}, but the file now exists")
    if edge.exists and not upstream.exists:
        said.append(f"the edge serves a file that is gone upstream ({upstream.found.why})")
    blocks = [
        bool(copy.owners_robots and copy.owners_robots.rules_for("Googlebot").access == "none")
        for copy in (edge, upstream)
    ]
    if blocks == [True, False]:
        said.append("the edge still blocks the whole site")
    if blocks == [False, True]:
        said.append("upstream now blocks the whole site, and the edge does not yet")
    old, new = dict(edge.facts()), dict(upstream.facts())
    for label, items in (
        ("missing at the edge", [item for item in new if item not in old]),
        ("still at the edge", [item for item in old if item not in new]),
        ("with another date at the edge", [i for i in new if i in old and old[i] != new[i]]),
    ):
        if items:
            more = f" and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else ""
            said.append(f"{label}: {', '.join(map(quoted, items[:_SHOWN]))}{more}")
    return said
