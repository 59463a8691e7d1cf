"""Works out from a response's layers who holds the copy, for how long, and how to purge it."""

import re
import shlex
from dataclasses import dataclass
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import Response
from audit_spider.formats import dates
from audit_spider.formats.cache import layers
from audit_spider.formats.cache.layers import Layer
from audit_spider.formats.cache.vendors import UNNAMED, Provenance

_ALWAYS_SHOWN = ("age", "cache-control", "cdn-cache-control", "expires", "last-modified", "etag")


class Purge(NamedTuple):
    advice: str
    command: str | None  # it ends the advice


@dataclass(frozen=True)
class CacheReading:
    layers: list[Layer]  # the outermost first
    age: int | None
    response: Response

    def _that_say(self, *sources: Provenance | None) -> list[Layer]:
        return [layer for layer in self.layers if layer.source in sources]

    @property
    def stored(self) -> bool:
        """Whether some layer, named or not, answered from its store."""
        return bool(self.age or self._that_say(Provenance.STORED))

    @property
    def from_upstream(self) -> bool:
        """Whether every layer that reports went upstream, and nothing suggests otherwise."""
        doubtful = self.stored or self._that_say(Provenance.UNCLEAR)
        return bool(self._that_say(Provenance.UPSTREAM)) and not doubtful

    @property
    def any_sign(self) -> bool:
        return bool(self.layers) or self.age is not None

    @property
    def holder(self) -> Layer:
        """The layer that holds the copy, if one is held. It is never one that passed it on.

        Of several hits it is the outermost, since an outer hit replays the inner headers.
        """
        passed_on = [layer.vendor for layer in self._that_say(Provenance.UPSTREAM)]
        undecided = [
            x for x in self._that_say(Provenance.UNCLEAR, None) if x.vendor not in passed_on
        ]
        return next(iter(self._that_say(Provenance.STORED) or undecided), Layer(UNNAMED))

    @property
    def name(self) -> str | None:
        """The product that holds the copy, or else the outermost that passed it on."""
        if not self.layers:
            return None
        return (self.holder if self.stored else self.layers[0]).vendor.name

    @property
    def whereabouts(self) -> str:
        """A sentence on where the copy is."""
        holder = self.holder
        if holder.vendor is not UNNAMED:
            where = f"The copy is held by {holder.vendor.name}"
        elif holder.header:
            where = f"The copy is held by the cache that sends {holder.header[:60]}"
        else:
            where = "The copy is held by a cache that does not name itself"
        outer = self.layers[0] if self.layers else holder
        if outer.source is Provenance.UPSTREAM and outer.vendor not in (holder.vendor, UNNAMED):
            return f"{where}; {outer.vendor.name} only passes it on."
        return f"{where}."

    @property
    def header_lines(self) -> list[str]:
        shown = {layer.header for layer in self.layers}.union(_ALWAYS_SHOWN)
        return [f"{name}: {value[:200]}" for name, value in self.response.headers if name in shown]

    @property
    def headers(self) -> str:
        return "; ".join(self.header_lines)

    def purge(self, url: str) -> Purge:
        vendor, path = self.holder.vendor, urls.split(url).target
        advice = vendor.purge.format(url=url, path=path)
        if self.holder.header == "cf-cache-status" and vendor.runs_on:
            advice += " If you put a CDN account of your own in front of it, purge that too."
        hits = (layer.vendor for layer in self._that_say(Provenance.STORED))
        if inner := next((other for other in hits if other not in (vendor, UNNAMED)), None):
            advice = f"First purge {inner.name}, from which the outer cache got the copy. {advice}"
        if not vendor.command:
            return Purge(advice, None)
        # The command may be pasted into a shell, and the URL is the site's text.
        return Purge(advice, vendor.command.format(url=shlex.quote(url), path=shlex.quote(path)))

    @property
    def seconds_left(self) -> int | None:
        """The remaining lifetime that the headers imply. An owner's rule can override it."""
        for layer in self._that_say(Provenance.STORED):
            if layer.ttl is not None:
                return layer.ttl
        lifetime = self._lifetime()
        return None if lifetime is None or self.age is None else lifetime - self.age

    def is_fresh_for_at_most(self, seconds: int) -> bool:
        """Whether the copy is within a declared lifetime, and that is no longer than this."""
        declared = self._lifetime() or _directive(self.response.header("cache-control"), "max-age")
        if not declared or declared > seconds:
            return False
        if self.age is not None:
            return self.age < declared
        # nginx and others send no Age. Their word for a hit says that the copy has not expired.
        overdue = "stale" in self.holder.said or (self.holder.ttl or 0) < 0
        return self.stored and not overdue

    def _lifetime(self) -> int | None:
        vendor, header = self.holder.vendor, self.response.header
        for name in vendor.lifetime_headers:
            if (seconds := _directive(header(name), "max-age")) is not None:
                return seconds
        if (seconds := _directive(header("cache-control"), "s-maxage")) is not None:
            return seconds
        if vendor.hides_lifetime:
            return None
        if (seconds := _directive(header("cache-control"), "max-age")) is not None:
            return seconds
        expires, sent = dates.rfc822(header("expires")), dates.rfc822(header("date"))
        return int((expires.start - sent.start).total_seconds()) if expires and sent else None


def _directive(header: str, name: str) -> int | None:
    match = re.search(rf'(?:^|[\s,]){name}="?([0-9]{{1,10}})', header.lower())
    return int(match[1]) if match else None


def read(response: Response) -> CacheReading:
    age = re.match(r"([0-9]{1,10})\s*(?:,|$)", response.header("age"))
    return CacheReading(layers.read(response), int(age[1]) if age else None, response)
