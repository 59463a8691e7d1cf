"""What a response's headers say about the caches that it passed through."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import http_sf

from audit_spider.core import urls
from audit_spider.core.model import Response
from audit_spider.formats import dates
from audit_spider.formats.vendors import NGINX_PURGE, OWNER_NAMED, VENDORS, Source, Status, Vendor

_SHOWN = frozenset(
    {status.header for vendor in VENDORS for status in vendor.statuses}
    | {status.header for status in OWNER_NAMED}
    | {"age", "cache-control", "cdn-cache-control", "expires", "last-modified", "etag"}
)


class Tier(NamedTuple):
    name: str
    source: Source
    ttl: int | None = None


@dataclass(frozen=True)
class CacheReading:
    vendors: tuple[Vendor, ...]
    tiers: tuple[Tier, ...]  # within one header, nearest the client first
    age: int | None
    response: Response

    @property
    def stored(self) -> bool:
        """Some tier, named or not, answered from its store."""
        return bool(self.age) or any(tier.source is Source.STORED for tier in self.tiers)

    @property
    def from_upstream(self) -> bool:
        """Every tier that reports went further, and nothing suggests otherwise."""
        sources = {tier.source for tier in self.tiers}
        return sources == {Source.UPSTREAM} and not self.age

    @property
    def any_sign(self) -> bool:
        return bool(self.vendors or self.tiers or self.age is not None)

    @property
    def holder(self) -> Vendor | None:
        """The outermost product with a stored copy; an outer hit replays the inner headers."""
        stored = {tier.name for tier in self.tiers if tier.source is Source.STORED}
        holders = [vendor for vendor in self.vendors if vendor.name in stored]
        return next(iter(holders or self.vendors), None)

    @property
    def name(self) -> str | None:
        if self.holder:
            return self.holder.name
        if not self.tiers:
            return None
        return "nginx" if "nginx" in self.response.header("server").lower() else self.tiers[0].name

    @property
    def headers(self) -> str:
        return "; ".join(f"{k}: {v[:200]}" for k, v in self.response.headers if k in _SHOWN)

    def purge(self, url: str) -> str:
        if self.holder:
            # The advice may be pasted into a shell, and the URL is the site's text.
            path = urls.split(url).target
            return self.holder.purge.format(url=shlex.quote(url), path=shlex.quote(path))
        return NGINX_PURGE if self.name == "nginx" else "Purge this URL from the cache in front"

    @property
    def seconds_left(self) -> int | None:
        """The remaining lifetime that the headers imply. An owner's rule can override it."""
        for tier in self.tiers:
            if tier.source is Source.STORED and tier.ttl is not None:
                return tier.ttl
        lifetime = self._lifetime()
        return None if lifetime is None or self.age is None else lifetime - self.age

    def is_fresh_for_at_most(self, seconds: int) -> bool:
        """Whether the copy is younger than a declared lifetime, and that is no longer than this."""
        declared = self._lifetime() or _directive(self.response.header("cache-control"), "max-age")
        return self.age is not None and self.age < (declared or 0) <= seconds

    def _lifetime(self) -> int | None:
        vendor, header = self.holder, self.response.header
        for name in vendor.lifetime_headers if vendor else ():
            if (seconds := _directive(header(name), "max-age")) is not None:
                return seconds
        if (seconds := _directive(header("cache-control"), "s-maxage")) is not None:
            return seconds
        if vendor and vendor.hides_lifetime:
            return None
        if (seconds := _directive(header("cache-control"), "max-age")) is not None:
            return seconds
        expires, sent = dates.rfc822(header("expires")), dates.rfc822(header("date"))
        return int((expires.start - sent.start).total_seconds()) if expires and sent else None


def _directive(header: str, name: str) -> int | None:
    match = re.search(rf'(?:^|[\s,]){name}="?([0-9]{{1,10}})', header.lower())
    return int(match[1]) if match else None


def read(response: Response) -> CacheReading:
    vendors = tuple(vendor for vendor in VENDORS if _identifies(vendor, response))
    tiers = list(_standard_tiers(response.header("cache-status")))
    explained = {"cache-status"} if tiers else set()
    values: dict[tuple[str, str], Tier] = {}
    readers = [(vendor.name, status) for vendor in vendors for status in vendor.statuses]
    readers += [("unnamed cache", s) for s in OWNER_NAMED if s.header not in explained]
    for name, status in readers:
        for position, value in enumerate(_values(status, response)):
            key, source = (status.header, f"{position}"), _source(status, value)
            # Several products share X-Cache: the first that understands a value explains it.
            if key not in values or (values[key].source is Source.UNCLEAR and source != "unclear"):
                values[key] = Tier(name, source)
    age = re.match(r"([0-9]{1,10})\s*(?:,|$)", response.header("age"))
    return CacheReading(vendors, (*tiers, *values.values()), int(age[1]) if age else None, response)


def _identifies(vendor: Vendor, response: Response) -> bool:
    return any(
        re.search(pattern, value.lower())
        for name, pattern in vendor.signs.items()
        for value in response.all(name)
    )


def _values(status: Status, response: Response) -> list[str]:
    text = response.header(status.header).lower()[:2000]
    values = [
        part.strip() for part in (text.split(status.separator) if status.separator else [text])
    ]
    if status.header == "via":  # it also names proxies that are not this product
        values = [value for value in values if "apachetrafficserver" in value]
    values = [value for value in values if value]
    return values if status.client_first else values[::-1]


def _source(status: Status, value: str) -> Source:
    if re.fullmatch(status.stored, value):
        return Source.STORED
    return Source.UPSTREAM if re.fullmatch(status.upstream, value) else Source.UNCLEAR


def _standard_tiers(header: str) -> Iterator[Tier]:
    """RFC 9211. A bare word such as HIT is left to the owner-named reading."""
    if ";" not in header:
        return
    try:
        members: Any = http_sf.parse(header.encode("latin-1", "replace"), tltype="list")
    except ValueError:
        yield Tier("unnamed cache", Source.UNCLEAR)
        return
    for member in reversed(members):
        name, parameters = member if isinstance(member, tuple) else (member, {})
        ttl = parameters.get("ttl")
        source = Source.UPSTREAM if "fwd" in parameters else Source.UNCLEAR
        served_stale = str(parameters.get("fwd-status", "")).startswith("5")
        if parameters.get("hit") is True or served_stale:
            source = Source.STORED
        yield Tier(str(name)[:60], source, ttl if type(ttl) is int else None)
