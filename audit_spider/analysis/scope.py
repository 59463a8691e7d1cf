"""The part of a run that a report is about: all of it, or one client's domains."""

from functools import cached_property

from audit_spider.store.selection import Audited, Selection

__all__ = ["Audited", "Scope"]


class Scope(Selection):
    def read_sites(self) -> list[Audited]:
        return list(self.each_site())

    @cached_property
    def sites(self) -> list[Audited]:
        """Kept in memory. What runs at the end of a survey uses `each_site` instead."""
        return self.read_sites()
