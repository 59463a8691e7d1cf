"""Checking a registry. Every fault is reported at once, each with the entry that has it."""

import re
import time
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from audit_spider.core import urls
from audit_spider.core.errors import InputError
from audit_spider.formats.dates import FUTURE_SLACK, Moment
from audit_spider.site.intent import Status
from audit_spider.tools.contract import documents, source, values
from audit_spider.tools.contract.days import parse_day
from audit_spider.tools.contract.registry import Registry, RegistryFeed, RegistryPage

T = TypeVar("T")
_FAULTS_SHOWN = 25
_UNDATED = Moment(datetime(1970, 1, 1, tzinfo=UTC))  # of a draft, which no file dates


def load(registry: str | Path | Mapping[str, Any], as_of: date | str | None = None) -> Registry:
    day = parse_day(as_of, "--as-of")
    data = source.read(registry)
    faults = list(source.shape_faults(data))
    if not faults:
        reader = _Reader(day)
        if (found := reader.registry(data)) and not reader.faults:
            return found
        faults = reader.faults
    name = "the registry" if isinstance(registry, Mapping) else f"the registry {registry}"
    more = [f"and {len(faults) - _FAULTS_SHOWN:,} more"] if len(faults) > _FAULTS_SHOWN else []
    raise InputError("\n  ".join([f"{name} is refused:", *faults[:_FAULTS_SHOWN], *more]))


def _is_before(one: Moment, other: Moment) -> bool:
    if one.has_time and other.has_time:
        return one.start < other.start
    return one.start.date() < other.start.date()


class _Reader:
    def __init__(self, as_of: date | None) -> None:
        self.faults: list[str] = []
        self._as_of = as_of
        self._origin = ""
        self._owners: dict[str, str] = {}  # a path's identity -> the entry that has it
        self._feed_paths: dict[str, str] = {}

    def _get(
        self, where: str, table: dict[str, Any], key: str, read: Callable[[str], T]
    ) -> T | None:
        try:
            return read(table[key]) if key in table else None
        except values.BadValueError as fault:
            self.faults.append(f"{where}: {key} {table[key][:120]!r} {fault}")
            return None

    def registry(self, data: dict[str, Any]) -> Registry | None:
        site = data["site"]
        get = partial(self._get, "site", site)
        if not (origin := get("origin", values.origin)):
            return None  # every path would be blamed for it
        self._origin = origin
        feeds = [self._feed(*pair) for pair in enumerate(data.get("feeds", ()))]
        pages = [self._page(*pair) for pair in enumerate(data.get("pages", ()))]
        registry = Registry(
            origin=origin,
            author=get("author", values.text) or "",
            title=get("title", values.text) or urls.split(origin).host,
            summary=get("summary", values.text),
            private=site.get("private", False),
            sitemaps=self._sitemaps(site.get("sitemaps", [])),
            feeds=tuple(sorted(feeds, key=lambda feed: feed.path)),
            pages=tuple(sorted(pages, key=lambda page: page.path)),
            as_of=self._as_of,
        )
        for index, feed in enumerate(() if self.faults or registry.private else feeds):
            if not feed.updated and not registry.entries(feed):
                self.faults.append(
                    f"feed {index + 1} ({feed.path}): no admitted page is in it, so it needs an "
                    "updated date of its own"
                )
        return registry

    def _sitemaps(self, written: list[str]) -> tuple[str, ...]:
        found: dict[str, str] = {}
        read = partial(values.foreign_sitemap, site=self._origin)
        for text in written:
            if url := self._get("site", {"sitemap": text}, "sitemap", read):
                if urls.comparable(url) in found:
                    self.faults.append(f"site: sitemap {text!r} is a duplicate")
                found[urls.comparable(url)] = url
        return tuple(sorted(found.values()))

    def _claim(self, where: str, written: str) -> str:
        path = values.path(written, self._origin)
        key = values.identity(path)
        if documents.is_reserved(key):
            raise values.BadValueError("is the name of a file that is built")
        if key in self._owners:
            raise values.BadValueError(f"is a duplicate of {self._owners[key]}")
        self._owners[key] = where
        return path

    def _feed_path(self, where: str, written: str) -> str:
        path = self._claim(where, values.file_path(written, self._origin))
        key = values.identity(path)
        for other in self._feed_paths:  # some file systems ignore case
            short, long = sorted((f"{key.lower()}/", f"{other.lower()}/"), key=len)
            if long.startswith(short):
                raise values.BadValueError(f"cannot be written beside {self._owners[other]}")
        if documents.is_reserved(re.sub(r"(?<=.)/.*", "", key.lower())):
            raise values.BadValueError("cannot be written beside a file that is built")
        self._feed_paths[key] = path
        return path

    def _known_feed(self, written: str) -> str:
        key = values.identity(values.path(f"/{written.lstrip('/')}", self._origin))
        if key not in self._feed_paths:
            known = ", ".join(self._feed_paths.values()) or "there is none"
            raise values.BadValueError(f"is not the path of a feed ({known})")
        return self._feed_paths[key]

    def _past(self, written: str) -> Moment:
        """The clock can refuse a date, but it never supplies one."""
        moment = values.moment(written)
        reached = self._as_of and moment.start.date() <= self._as_of
        if moment.start.timestamp() > time.time() + FUTURE_SLACK and not reached:
            raise values.BadValueError("is in the future; only a draft may be")
        return moment

    def _feed(self, index: int, entry: dict[str, Any]) -> RegistryFeed:
        where = source.entry_name("feed", index, entry)
        get = partial(self._get, where, entry)
        return RegistryFeed(
            path=get("path", partial(self._feed_path, where)) or "",
            title=get("title", values.text) or "",
            summary=get("summary", values.text),
            updated=get("updated", self._past),
        )

    def _page(self, index: int, entry: dict[str, Any]) -> RegistryPage:
        where = source.entry_name("page", index, entry)
        get = partial(self._get, where, entry)
        lifecycle = Status(entry.get("lifecycle", Status.INDEXABLE))
        read_date = values.moment if lifecycle is Status.DRAFT else self._past
        published = get("published", read_date) or _UNDATED
        updated = get("updated", read_date) or published
        if published is not _UNDATED and _is_before(updated, published):
            self.faults.append(f"{where}: updated is before published")
        return RegistryPage(
            path=get("path", partial(self._claim, where)) or "",
            written_path=values.relative(entry["path"], self._origin),
            title=get("title", values.text) or "",
            summary=get("summary", values.text) or "",
            published=published,
            changed=max(published, updated, key=lambda moment: moment.start),
            author=get("author", values.text),
            feed=get("feed", lambda text: self._known_feed(values.relative(text, self._origin))),
            source=get("source", values.link),
            markdown=get("markdown", partial(self._claim, f"the markdown of {where}")),
            lifecycle=lifecycle,
            reassess=self._reassess(f"{where}: admission", entry.get("admission", {})),
        )

    def _reassess(self, where: str, record: dict[str, Any]) -> date | None:
        for key in ("owner", "reviewer"):
            self._get(where, record, key, values.text)
        reviewed = self._get(where, record, "reviewed", values.moment)
        reassess = self._get(where, record, "reassess", values.moment)
        if reviewed and reassess and _is_before(reassess, reviewed):
            self.faults.append(f"{where}: reassess is before reviewed")
        return reassess.day() if reassess else None
