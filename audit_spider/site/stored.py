"""A Site from a judged run, which parses a list of pages only if its rows do not say enough.

To parse a million listed URLs again would take longer than all the rest of a comparison.
"""

import dataclasses
from collections.abc import Callable, Iterable, Set
from functools import cached_property, partial
from typing import Any, cast

from audit_spider.core.evidence import Evidence
from audit_spider.core.model import Fetch, Response, State
from audit_spider.core.rows import SitemapRow
from audit_spider.formats.answers import Kind
from audit_spider.formats.sitemap import Sitemap
from audit_spider.site.artifacts import Artifact, Artifacts
from audit_spider.site.inventory import Inventory
from audit_spider.site.listing import ListedUrls
from audit_spider.site.view import Site


class _Unparsed:
    """Stands for a Sitemap. Asking for more than its kind and completeness parses it."""

    def __init__(self, row: SitemapRow, read: Callable[[], Artifact[Sitemap]]) -> None:
        self.kind, self.complete = row.kind, row.complete
        self._read = read

    @cached_property
    def _parsed(self) -> Sitemap | None:
        return self._read().document

    def __getattr__(self, name: str) -> Any:
        return getattr(self._parsed, name)


class _StoredArtifacts(Artifacts):
    def __init__(self, evidence: Evidence, rows: Iterable[SitemapRow]) -> None:
        super().__init__(evidence)
        self._lists = {row.url: row for row in rows if row.kind not in (None, "index")}

    def _read_sitemap(self, fetch: Fetch, response: Response, kind: Kind) -> Artifact[Sitemap]:
        read = partial(super()._read_sitemap, fetch, response, kind)
        if row := self._lists.get(fetch.url):
            return Artifact(fetch, State.PRESENT, document=cast(Sitemap, _Unparsed(row, read)))
        return read()


@dataclasses.dataclass
class _StoredInventory(Inventory):
    listed_urls: ListedUrls = dataclasses.field(kw_only=True)

    def keys(self, source: str) -> Set[int]:
        return self.listed_urls.keys if source == "sitemap" else super().keys(source)


class StoredSite(Site):
    def __init__(
        self, evidence: Evidence, sitemaps: Iterable[SitemapRow], listing: ListedUrls
    ) -> None:
        super().__init__(_StoredArtifacts(evidence, sitemaps))
        self._listing = listing

    @cached_property
    def inventory(self) -> Inventory:
        lists = list(self.link_lists())
        return _StoredInventory(
            self.target, lists, self.all_pages, self.is_family, listed_urls=self._listing
        )
