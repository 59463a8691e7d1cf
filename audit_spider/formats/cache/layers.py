"""Lists the caches that a response passed through, each with the hit or miss that it reports."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import http_sf

from audit_spider.core.model import Response
from audit_spider.formats.cache.vendors import (
    NGINX,
    OWNER_NAMED,
    UNNAMED,
    VENDORS,
    Provenance,
    StatusHeader,
    Vendor,
    conventional,
)

# In these, the word "cache" comes with no word on this response.
_NO_STATUS = re.compile(r"control|lookup|tag|key|group|context|enabled|cacheable")


class Layer(NamedTuple):
    vendor: Vendor
    source: Provenance | None = (
        None  # None: the product shows itself, but says nothing of its store
    )
    header: str = ""
    said: str = ""
    ttl: int | None = None


def read(response: Response) -> list[Layer]:
    """List the layers from the outermost to the innermost, as far as the usual stacks tell."""
    vendors = [vendor for vendor in VENDORS if _identifies(vendor, response)]
    standard = list(_standard_layers(response.header("cache-status")))
    layers = [*standard, *_reported(response, vendors, "cache-status" if standard else None)]
    layers.sort(key=_depth)
    layers = [layer._replace(vendor=_operator(layer, vendors, response)) for layer in layers]
    heard = {layer.vendor.name for layer in layers}
    run_by_others = {name for vendor in vendors for name in vendor.runs_on}
    silent = [vendor for vendor in vendors if vendor.name not in heard | run_by_others]
    return layers + [Layer(vendor) for vendor in silent]


def _identifies(vendor: Vendor, response: Response) -> bool:
    return any(
        re.search(pattern, value.lower())
        for name, pattern in vendor.signs.items()
        for value in response.all(name)
    )


def _depth(layer: Layer) -> int:
    return VENDORS.index(layer.vendor) if layer.vendor in VENDORS else len(VENDORS)


def _operator(layer: Layer, vendors: list[Vendor], response: Response) -> Vendor:
    """The vendor whose purge the owner can use: Wix, say, and not Fastly, on which it runs."""
    for platform in vendors:
        if layer.vendor.name in platform.runs_on:
            return platform
    on_nginx = "nginx" in response.header("server").lower() and layer.header in OWNER_NAMED
    return NGINX if layer.vendor is UNNAMED and on_nginx else layer.vendor


def _reported(response: Response, vendors: list[Vendor], skip: str | None) -> Iterator[Layer]:
    readers = [(vendor, status) for vendor in vendors for status in vendor.statuses]
    known = {status.header for _, status in readers}
    for name in dict.fromkeys(name for name, _ in response.headers):
        other_cache = "cache" in name and name not in known and not _NO_STATUS.search(name)
        if name in OWNER_NAMED or other_cache:
            readers.append((UNNAMED, conventional(name)))
    found: dict[tuple[str, int], Layer] = {}
    for vendor, status in readers:
        for position, value in enumerate(
            _values(status, response) if status.header != skip else ()
        ):
            layer = Layer(vendor, _source(status, value), status.header, value)
            # Several products share X-Cache: the first that understands a value explains it.
            first = found.setdefault((status.header, position), layer)
            if first.source is Provenance.UNCLEAR and layer.source is not Provenance.UNCLEAR:
                found[status.header, position] = layer
    for layer in found.values():
        # An unknown header that holds no known word is no status at all.
        if layer.source is not Provenance.UNCLEAR or layer.header in (*known, *OWNER_NAMED):
            yield layer


def _values(status: StatusHeader, response: Response) -> list[str]:
    """The values of one header, the one nearest the client first."""
    text = response.header(status.header).lower()[:2000]
    parts = text.split(status.separator) if status.separator else [text]
    values = [part for part in map(str.strip, parts) if part and re.search(status.about, part)]
    return values if status.client_first else values[::-1]


def _source(status: StatusHeader, value: str) -> Provenance:
    if re.fullmatch(status.stored, value):
        return Provenance.STORED
    return Provenance.UPSTREAM if re.fullmatch(status.upstream, value) else Provenance.UNCLEAR


def _standard_layers(header: str) -> Iterator[Layer]:
    """Parse RFC 9211's Cache-Status. A bare word such as HIT is left to `conventional`."""
    if ";" not in header:
        return
    try:
        members: Any = http_sf.parse(header.encode("latin-1", "replace"), tltype="list")
    except ValueError:
        yield Layer(UNNAMED, Provenance.UNCLEAR, "cache-status")
        return
    for member in reversed(members):
        name, parameters = member if isinstance(member, tuple) else (member, {})
        served_stale = str(parameters.get("fwd-status", "")).startswith("5")
        if parameters.get("hit") is True or served_stale:
            source = Provenance.STORED
        else:
            source = Provenance.UPSTREAM if "fwd" in parameters else Provenance.UNCLEAR
        ttl = parameters.get("ttl")
        yield Layer(
            _named(str(name)), source, "cache-status", ttl=ttl if type(ttl) is int else None
        )


def _named(member: str) -> Vendor:
    """The product behind a member of Cache-Status, such as Netlify behind "Netlify Edge"."""
    known = (vendor for vendor in VENDORS if vendor.name.lower() in member.lower())
    return next(known, UNNAMED._replace(name=member[:60]))
