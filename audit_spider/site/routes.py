"""The ways from a site to the other hosts that its files name."""

from collections import deque
from typing import NamedTuple

from audit_spider.site.hosts import Host

WAYS = ("redirect", "declaration", "sitemap", "hreflang", "feed", "llms", "link_header", "link")
"""How one host can lead to another, the firmest first. All but the last are machine-readable."""


class Pointer(NamedTuple):
    source: str
    host: str
    how: str
    document: str


def best_routes(pointers: list[Pointer], target: Host) -> dict[str, Pointer]:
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
