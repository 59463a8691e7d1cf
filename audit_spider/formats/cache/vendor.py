"""How a cache product is described: what its headers mean, and how its owner purges it."""

from enum import StrEnum
from typing import NamedTuple


class Provenance(StrEnum):
    """Where one layer says that its answer came from."""

    STORED = "stored"  # its own store, fresh or expired
    UPSTREAM = "upstream"  # fetched from the next layer, or confirmed by it
    UNCLEAR = "unclear"


class StatusHeader(NamedTuple):
    """A header with one value a layer. The patterns match a whole value, in lower case."""

    header: str
    stored: str
    upstream: str
    separator: str | None = ","
    client_first: bool = False
    about: str = ""  # if the header also carries other things, the values that contain this


class Vendor(NamedTuple):
    name: str
    signs: dict[str, str]  # header -> pattern to search for; any one identifies the product
    statuses: tuple[StatusHeader, ...]
    purge: str  # what the owner does; here and in `command`, {url} and {path} are filled in
    command: str | None = None
    runs_on: tuple[str, ...] = ()  # products whose account is this platform's, not the owner's
    hides_lifetime: bool = False  # its own lifetime is not the one that the client sees
    lifetime_headers: tuple[str, ...] = ()  # read before Cache-Control


def conventional(header: str) -> StatusHeader:
    """The words that nginx began and most caches copy, with or without details after them."""
    return StatusHeader(
        header,
        r"(tcp_(mem_)?)?(hit|stale|updating|cached)([ :;(_-].*)?",
        r"(tcp_)?(miss|expired|bypass|revalidated|pass|dynamic|uncacheable|disabled)([ :;(_-].*)?",
    )


UNNAMED = Vendor(
    "unnamed cache",
    {},
    (),
    "Purge this URL from the cache of your web host, server or caching plug-in.",
)
NGINX = Vendor(
    "nginx",
    {},
    (),
    "Purge this URL from nginx's cache: use your host's or plug-in's purge button, "
    "delete the entry from proxy_cache_path, or use proxy_cache_purge.",
)
OWNER_NAMED = (
    *("x-cache", "x-cache-status", "x-proxy-cache", "x-nginx-cache", "x-fastcgi-cache"),
    *("x-cdn-cache", "x-cdn-cache-status", "cdn-cache-status", "cache-status"),
)
"""nginx and Google Cloud CDN report in a header that the owner names. These are the usual names."""
