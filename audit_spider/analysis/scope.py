"""The part of a run that a report is about: all of it, or one client's domains."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

from audit_spider.core.model import ANSWERED
from audit_spider.store.runfile import RunFile


class Audited(NamedTuple):
    """One domain's headline facts, and what the list says of it."""

    id: int
    domain: str
    rank: int | None
    attributes: str | None
    robots: str
    robots_reason: str | None
    declarations: int | None
    cross_host: int | None
    cross_host_loose: int | None
    redirect_gap: int | None
    sitemap: str
    conclusive: int
    pages_examined: int | None
    pages_known: int | None

    @property
    def answered(self) -> bool:
        return self.robots in ANSWERED

    @property
    def columns(self) -> dict[str, str]:
        return json.loads(self.attributes) if self.attributes else {}


class Scope:
    """Reports read rows through this alone, so that one client's cannot show another's."""

    def __init__(self, run: RunFile, only: Collection[str] | None = None) -> None:
        self.run = run
        self.only = only
        self._where = ""
        if only is not None:
            found = (run.value("SELECT id FROM audits WHERE domain = ?", name) for name in only)
            self._where = f"WHERE audit IN ({', '.join(str(n) for n in found if n is not None)})"

    def rows(self, table: str) -> str:
        """SQL to select from. It has the table's columns, and `audit` in place of `domain`."""
        return f"(SELECT * FROM {table}_rows {self._where})"

    def target_rows(self, table: str) -> str:
        """The same, for a table of hosts, without the siblings and the referenced hosts."""
        return f"""(SELECT r.* FROM {self.rows(table)} r
            CROSS JOIN audits ON id = audit AND domain = host)"""

    def query(self, query: str) -> sqlite3.Cursor:
        return self.run.query(query)

    def tally(self, query: str) -> Counter[Any]:
        return Counter(dict(self.run.db.execute(query)))

    def read_sites(self) -> list[Audited]:
        query = f"""SELECT {", ".join(Audited._fields)} FROM {self.rows("domains")}
            CROSS JOIN audits ON id = audit
            LEFT JOIN (SELECT domain, rank, attributes FROM entries WHERE rejected IS NULL)
            USING (domain)"""
        return list(map(Audited._make, self.run.db.execute(query)))

    @cached_property
    def sites(self) -> list[Audited]:
        return self.read_sites()
