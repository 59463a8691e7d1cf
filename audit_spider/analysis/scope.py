"""The part of a run that a report is about: all of it, or one client's domains."""

from collections.abc import Iterator
from typing import Any

from audit_spider.store.selection import Audited, Selection

__all__ = ["Audited", "Scope"]


class Scope(Selection):
    _sites: list[Audited] | None = None

    @property
    def sites(self) -> list[Audited]:
        """Kept in memory. What runs at the end of a survey uses `each_site` instead."""
        if self._sites is None:
            seen: dict[Any, Any] = {}  # most values repeat, and one copy of each halves the memory
            self._sites = [
                Audited._make(map(seen.setdefault, one, one)) for one in self.each_site()
            ]
        return self._sites

    def each_site(self) -> Iterator[Audited]:
        return super().each_site() if self._sites is None else iter(self._sites)
