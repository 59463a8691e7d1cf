"""One domain's hosts, and who points to whom."""

import sqlite3
from typing import NamedTuple

from audit_spider.analysis.scope import Audited, Scope
from audit_spider.core import urls
from audit_spider.site.view import WAYS

_WAY_NAMES = {"declaration": "Sitemap line", "llms": "llms.txt", "link": "HTML link only"}
_SITEMAPS = {"declared": "has a sitemap", "undeclared": "has a sitemap", "absent": "no sitemap"}


class Arrow(NamedTuple):
    source: str
    host: str
    how: str

    @property
    def label(self) -> str:
        return _WAY_NAMES.get(self.how, self.how)


class Node(NamedTuple):
    host: str
    kind: str  # target, sibling, invisible, unsure or outside
    note: str
    arrows: list[Arrow]  # those that end here, the firmest first


class Graph(NamedTuple):
    nodes: list[Node]
    left_out: int


def graph(scope: Scope, site: Audited, most: int) -> Graph:
    def rows(table: str) -> list[sqlite3.Row]:
        return scope.query(f"SELECT * FROM {scope.rows(table)} WHERE audit = {site.id}").fetchall()

    hosts = {row["host"]: row for row in rows("hosts")}
    siblings = {row["host"]: row for row in rows("siblings")}
    served = hosts[site.domain]["robots_host"] or site.domain
    arrows = _arrows(site.domain, served, rows("declarations"), rows("paths"))
    names = [site.domain, served]
    names += [host for host, row in siblings.items() if row["invisible"]]
    names += [host for host, row in hosts.items() if row["role"] == "sibling"]
    names += [arrow.host for arrow in arrows] + [arrow.source for arrow in arrows]
    names = list(dict.fromkeys(names))
    shown = set(names[:most])  # so the cut spares the invisible hosts
    arrows = [arrow for arrow in arrows if {arrow.source, arrow.host} <= shown]
    order = dict.fromkeys([site.domain, served, *(arrow.host for arrow in arrows), *names[:most]])
    nodes = []
    for host in order:
        kind, note = _describe(site, served, host, siblings.get(host))
        nodes.append(Node(host, kind, note, [arrow for arrow in arrows if arrow.host == host]))
    return Graph(nodes, len(names) - len(nodes))


def _arrows(
    domain: str, served: str, declarations: list[sqlite3.Row], paths: list[sqlite3.Row]
) -> list[Arrow]:
    """The firmest way for each pair. A survey has no paths, but its declarations give some."""
    found = [Arrow(domain, served, "redirect")]
    for line in declarations:
        if line["host"] == domain and line["sitemap_host"]:
            found.append(Arrow(served, line["sitemap_host"], "declaration"))
    for path in paths:
        moved = path["source"] == domain and path["how"] != "redirect"
        found.append(Arrow(served if moved else path["source"], path["host"], path["how"]))
    firmest: dict[tuple[str, str], Arrow] = {}
    for arrow in sorted(found, key=lambda arrow: WAYS.index(arrow.how)):
        if arrow.source != arrow.host:
            firmest.setdefault((arrow.source, arrow.host), arrow)
    return list(firmest.values())


def _describe(
    site: Audited, served: str, host: str, sibling: sqlite3.Row | None
) -> tuple[str, str]:
    if host == site.domain:
        return "target", "the site audited"
    if host == served:
        return "target", "serves its robots.txt"
    if sibling is None:
        relation = urls.relation(host, site.domain)
        kind = "outside" if relation is urls.Relation.THIRD_PARTY else "sibling"
        return kind, relation.replace("_", " ")
    if sibling["invisible"]:
        return "invisible", "invisible: no sitemap, and no index names it"
    if sibling["standing"] == "live":
        return "sibling", _SITEMAPS.get(sibling["sitemap"], "sitemap unknown")
    note = ": ".join(filter(None, (sibling["standing"], sibling["detail"]))).replace("_", " ")
    return "unsure" if sibling["standing"] in ("blocked", "unknown") else "sibling", note
