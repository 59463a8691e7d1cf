"""One domain's hosts as a tree, in which a host's parent is the one that leads a machine to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.rows import DeclarationRow, HostRow, PathRow, SiblingRow
from audit_spider.site.routes import WAYS
from audit_spider.site.siblings import Standing
from audit_spider.store.others import MASK
from audit_spider.store.selection import Selection

_WAYS = {
    "redirect": "by redirect",
    "declaration": "by declaration",
    "sitemap": "by sitemap",
    "hreflang": "by sitemap (hreflang)",
    "feed": "by feed",
    "llms": "by llms.txt",
    "link_header": "by a Link header",
    "link": "only by an HTML link",
    "none": "no path",
    "unknown": "no path seen; not all was read",
}
_NEVER_DRAWN = (Standing.WILDCARD, Standing.MIRROR, Standing.NO_SITE)


@dataclass
class HostNode:
    host: str
    kind: str  # target, sibling, invisible, unsure or outside
    note: str
    how: str = "none"
    source: str | None = None
    below: list["HostNode"] = field(default_factory=list)

    @property
    def way(self) -> str:
        return _WAYS[self.how]

    @property
    def machine_readable(self) -> bool:
        return self.how in WAYS and self.how != "link"


class HostTree(NamedTuple):
    root: HostNode
    siblings: frozenset[str]
    left_out: int


def tree(selection: Selection, domain: str, most: int) -> HostTree:
    own = (row.robots_host for row in selection.records(HostRow, domain) if row.host == domain)
    served = next(own, None) or domain
    candidates = list(selection.records(SiblingRow, domain))
    siblings = [_sibling(row) for row in candidates if _is_worth_showing(row)]
    siblings.sort(key=lambda node: node.kind != "invisible")  # so that the cut spares them

    root = HostNode(domain, "target", "the site audited")
    nodes = {domain: root}
    nodes.setdefault(
        served, HostNode(served, "target", "serves its robots.txt", "redirect", domain)
    )
    for node in siblings:
        nodes.setdefault(node.host, node)
    probed = {row.host for row in candidates}
    for node in _named_hosts(selection, domain, served):
        if node.host not in probed:
            nodes.setdefault(node.host, node)

    _attach(root, list(nodes.values())[1:most], domain, served)
    return HostTree(root, frozenset(node.host for node in siblings), max(len(nodes) - most, 0))


def _is_worth_showing(row: SiblingRow) -> bool:
    unnamed_alias = row.standing == Standing.REDIRECTS and not row.via
    return row.standing not in _NEVER_DRAWN and not unnamed_alias


def _sibling(row: SiblingRow) -> HostNode:
    if row.standing == Standing.LIVE:
        kind, note = "invisible" if row.invisible else "sibling", f"sitemap {row.sitemap}"
    else:
        kind = "unsure" if row.standing in (Standing.BLOCKED, Standing.UNKNOWN) else "sibling"
        note = ": ".join(filter(None, (row.standing, row.detail))).replace("_", " ")
    return HostNode(row.host, kind, note, row.reach, row.via)


def _named_hosts(selection: Selection, domain: str, served: str) -> Iterator[HostNode]:
    """The hosts that a site leads to, the firmest ways first. A survey has only declarations."""
    ways = [
        (served, str(line.sitemap_host), "declaration")
        for line in selection.records(DeclarationRow, domain)
        if line.host == domain and line.sitemap_host not in (None, MASK)
    ]
    ways += [(path.source, path.host, path.how) for path in selection.records(PathRow, domain)]
    for source, host, how in sorted(ways, key=lambda way: WAYS.index(way[2])):
        relation = urls.relation(host, domain)
        kind = "outside" if relation is urls.Relation.THIRD_PARTY else "sibling"
        yield HostNode(host, kind, relation.replace("_", " "), how, source)


def _attach(root: HostNode, nodes: list[HostNode], domain: str, served: str) -> None:
    """Put each node below its source, or below the root if its source is not in the tree."""
    waiting = sorted(nodes, key=lambda node: list(_WAYS).index(node.how))
    for node in waiting:
        if node.source == domain and node.how != "redirect":
            node.source = served  # it is that host's files that name it
    placed = [root]
    for parent in placed:
        parent.below = [node for node in waiting if node.source == parent.host]
        waiting = [node for node in waiting if node.source != parent.host]
        placed += parent.below
    root.below += waiting
