"""The copies of one file, each reduced to what it means, and the difference between two."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from audit_spider.core.model import Fetch, Purpose, State
from audit_spider.core.words import some_of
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
        """Whether it is a whole answer: the file, or a clear word that there is none."""
        response = self.found.fetch.response
        return bool(response and self.found.state.settled and not response.truncated)

    @property
    def fault(self) -> str | None:
        """Why a second copy cannot stand for the plain URL's."""
        fetch = self.found.fetch
        if fetch.redirected and PARAMETER in fetch.url and PARAMETER not in fetch.last.url:
            return "a redirect dropped the query"
        if fetch.redirected or (fetch.response and fetch.response.location):
            return "it was redirected"
        return None if self.usable else self.found.why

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
    def written_by_edge(self) -> bool:
        """Whether it is a robots.txt with nothing of the owner's in it."""
        return bool(self.managed and self.owners_robots and not self.owners_robots.directives)

    @property
    def exists(self) -> bool:
        return self.found.state is State.PRESENT and not self.written_by_edge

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
        """Whether only dates differ from the other copy's, each being the time of our request."""
        if not self.same_items(other):
            return False
        theirs, asked = dict(other.facts()), self.found.fetch.last.at
        changed = (dates.either(when) for item, when in self.facts() if theirs.get(item) != when)
        return all(m and m.has_time and m.start.timestamp() > asked - 1 for m in changed)


@dataclass
class Copies:
    """All that was fetched of one file."""

    plain: Copy
    probes: list[Copy]  # each with a query of its own, which most caches have not seen
    origins: list[Copy]
    repeats: list[Copy]  # the plain URL again

    @classmethod
    def read(cls, artifacts: Artifacts, plain: Fetch) -> "Copies":
        def copies(purpose: Purpose, label: str) -> list[Copy]:
            fetches = [f for f in artifacts.evidence.of(purpose) if f.parent == plain.last.url]
            return [Copy.read(artifacts, label, fetch, plain) for fetch in fetches]

        return cls(
            Copy.read(artifacts, "edge", plain, plain),
            copies(Purpose.PROBE, "with a query"),
            copies(Purpose.ORIGIN, "origin"),
            copies(Purpose.REPEAT, "edge"),
        )

    @property
    def origin_fault(self) -> str | None:
        """Why the origin, although it was asked, settles nothing."""
        if not self.origins:
            return None
        origin = self.origins[0]
        if not origin.fault and origin.cache.stored and origin.same(self.plain):
            return "it answered from a cache of its own"
        return origin.fault

    @property
    def by_origin(self) -> bool:
        return bool(self.origins) and not self.origin_fault

    @property
    def upstream(self) -> list[Copy]:
        """The copies with which the plain one is compared."""
        return self.origins if self.by_origin else self.probes

    @property
    def repeats_needed(self) -> int:
        """How often to ask again. With no sign of a stored copy, two servers could fool us once."""
        return 1 if self.plain.cache.stored else 2


def _same_bytes(one: Fetch, other: Fetch) -> bool:
    a, b = one.response, other.response
    return bool(a and b and (a.status, a.body.digest) == (b.status, b.body.digest))


def _robots_facts(document: robots.Robots) -> Iterator[str]:
    for group in document.groups:
        agents = f" (for {', '.join(sorted(set(group.agents)))[:200]})"
        for rule in group.rules:
            yield f"{rule.text}{agents}"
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
            said.append(f"{label}: {some_quoted(items)}")
    return said


def some_quoted(facts: list[str]) -> str:
    return some_of([quoted(fact) for fact in facts[:_SHOWN]], len(facts))
