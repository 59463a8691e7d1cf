"""The ways from a site to the other hosts that its files name."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import Step
from audit_spider.formats.feed import Feed
from audit_spider.formats.llms import LlmsTxt
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.hosts import Host
from audit_spider.site.siblings import Sibling, Standing

WAYS = ("redirect", "declaration", "sitemap", "hreflang", "feed", "llms", "link_header", "link")
"""How one host can lead to another, the firmest first. All but the last are machine-readable."""


class Pointer(NamedTuple):
    source: str
    host: str
    how: str
    document: str


def in_robots_and_sitemaps(host: Host) -> Iterator[Pointer]:
    """The hosts that these files name, and those to which a host's first requests are sent on."""
    for start in filter(None, (host.robots, host.home)):
        onward = (one.url for one in start.fetch.exchanges if one.step is Step.REDIRECT)
        yield from _to(map(urls.host_of, onward), host, "redirect", start.fetch.url)
    for robots, line in host.declarations:
        yield from _to([urls.host_of(line.url or "")], host, "declaration", robots.url)
    for found, document in host.tree.documents():
        yield from _to([found.host], host, "sitemap", found.fetch.url)
        yield from _to(document.hosts, host, "sitemap", found.url)
        yield from _to(sorted(document.alternate_hosts), host, "hreflang", found.url)


def in_lists(host: Host, lists: Iterable[tuple[str, str, Feed | LlmsTxt]]) -> Iterator[Pointer]:
    for source, url, listing in lists:
        yield from _to(map(urls.host_of, (url, *listing.links)), host, source, url)


def on_page(host: Host, found: Artifact[Page] | None) -> Iterator[Pointer]:
    if found and (page := found.document):
        ways = {"link_header": page.header_links, "link": [*page.hreflang, *page.links]}
        for how, links in ways.items():
            yield from _to(map(urls.host_of, links), host, how, found.url)


def _to(names: Iterable[str | None], host: Host, how: str, document: str) -> Iterator[Pointer]:
    others = (name for name in names if name and name not in host.names)
    return (Pointer(host.name, other, how, document) for other in others)


def of_redirects(siblings: Iterable[Sibling]) -> Iterator[Pointer]:
    for sibling in siblings:
        if sibling.standing is Standing.REDIRECTS and sibling.detail:
            name, origin = sibling.candidate.host, sibling.candidate.origin
            yield Pointer(name, sibling.detail, "redirect", f"{origin}/")


def one_of_each(pointers: Iterable[Pointer]) -> list[Pointer]:
    """The first pointer of each way from one host to another."""
    first: dict[tuple[str, str, str], Pointer] = {}
    for pointer in pointers:
        first.setdefault((pointer.source, pointer.host, pointer.how), pointer)
    return list(first.values())


def best(pointers: list[Pointer], target: Host) -> dict[str, Pointer]:
    """The last step of the shortest way to each host. Machine-readable ways come before links."""
    onward: dict[str, list[Pointer]] = {}
    for pointer in sorted(pointers, key=lambda pointer: WAYS.index(pointer.how)):
        onward.setdefault(pointer.source, []).append(pointer)
    routes: dict[str, Pointer] = {}
    for by_link in (False, True):
        queue = deque([target.name, *routes])
        while queue:
            for pointer in onward.get(queue.popleft(), ()):
                known = pointer.host in routes or pointer.host in target.names
                if not known and (by_link or pointer.how != "link"):
                    routes[pointer.host] = pointer._replace(how="link") if by_link else pointer
                    queue.append(pointer.host)
    return routes
