"""Host names and URLs: parsing, spelling and how two hosts are related."""

import ipaddress
import re
import socket
import string
import unicodedata
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin

import idna

DEFAULT_PORTS = {"http": 80, "https": 443}

_NAME = re.compile(r"(?:(?!-)[a-z0-9_-]{1,63}\.)*(?!-)[a-z0-9_-]{1,63}")
_NUMERIC_END = re.compile(r"(?:^|\.)(?:\d+|0x[0-9a-f]*)$")
_URL = re.compile(r"(https?://[^/?#]*+)([^#\x00-\x1f\x7f]*+)(?:#.*)?", re.IGNORECASE | re.DOTALL)
_AUTHORITY = re.compile(r"(?:[^\\]*@)?(\[[^\]]+\]|[^:@]+)(?::([0-9]{1,5}))?")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9\-._~:/?\[\]@!$&'()*+,;=%|]")
_SAFE_IN_TARGET = ":/?[]@!$&'()*+,;=%|"
_PLAIN_URL = re.compile(r"(https?://[^/?#]{1,300})/[A-Za-z0-9\-._~:/@!$&'()*+,;=]*")
_PLAIN_PATH = re.compile(r"((?:/(?!/))?(?:[\w.~-]+/)*+)([\w~-][\w.~-]*|)", re.ASCII)
_FOLDER = re.compile(r"https?://[^/?#]+/(?:[^?#]*/)?")
_LONGEST_CACHED = 500  # characters
_PAGE_NAME = re.compile(r"/[^/]*\.(?:html?|php)$")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_TRACKING = re.compile(
    r"(?:utm_\w+|gclid|dclid|gbraid|wbraid|fbclid|msclkid|yclid|igshid|mc_cid|mc_eid|_ga|_gl"
    r"|_hsenc|_hsmi|mkt_tok|at_medium|at_campaign|(?:pk|mtm)_(?:campaign|source|medium|kwd))(?:=|$)",
    re.IGNORECASE,
)
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.IPv6Network("2000::/3")
_IETF_ASSIGNMENTS = ipaddress.IPv4Network("192.0.0.0/24")  # older Pythons call most of it global


class Relation(StrEnum):
    SAME_HOST = "same_host"
    WWW_VARIANT = "www_variant"
    SIBLING = "sibling"
    THIRD_PARTY = "third_party"
    INVALID = "invalid"


class Url(NamedTuple):
    scheme: str
    host: str
    port: int
    target: str  # path and query, ready to send

    @property
    def origin(self) -> str:
        port = "" if self.port == DEFAULT_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{bracketed(self.host)}{port}"

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    def __str__(self) -> str:
        return self.origin + self.target


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def normal_host(text: str) -> str | None:
    """Spell a host in lower case and punycode, and an address in its usual form."""
    try:
        if ":" in text:
            address = ipaddress.IPv6Address(text.strip("[]"))
            return None if address.scope_id else str(address)
        name = text.lower() if text.isascii() else idna.encode(text, uts46=True).decode()
        name = name.removesuffix(".")
        if len(name) > 253 or not _NAME.fullmatch(name):
            return None
        if _NUMERIC_END.search(name):  # 2130706433 and 0x7f.1 are 127.0.0.1 to a browser
            return socket.inet_ntoa(socket.inet_aton(name))
    except (ValueError, OSError):
        return None
    return name


def hosts_of(*places: str) -> tuple[str, ...]:
    """The hosts of those of the texts that are URLs."""
    return tuple(filter(None, map(host_of, places)))


def is_address(host: str) -> bool:
    return ":" in host or host.rpartition(".")[2].isdigit()


@lru_cache(maxsize=1024)
def is_public(text: str) -> bool:
    """Whether an address is on the internet, so that a fetched file may send us there."""
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    if isinstance(address, ipaddress.IPv4Address):
        return address.is_global and not address.is_multicast and address not in _IETF_ASSIGNMENTS
    if address in _NAT64:
        return is_public(str(ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)))
    if inner := address.ipv4_mapped or address.sixtofour:
        return is_public(str(inner))
    return address in _GLOBAL_UNICAST and address.is_global


def is_local(host: str) -> bool:
    """Whether only its own machine or network can reach a host."""
    return host == "localhost" or (is_address(host) and not is_public(host))


@lru_cache(maxsize=4096)
def _split_origin(text: str) -> tuple[str, str, int] | None:
    scheme, _, authority = text.partition("://")
    scheme = scheme.lower()
    match = _AUTHORITY.fullmatch(authority)
    if not match or scheme not in DEFAULT_PORTS or not (host := normal_host(match[1])):
        return None
    port = int(match[2]) if match[2] else DEFAULT_PORTS[scheme]
    return (scheme, host, port) if 0 < port < 65536 else None


def parse(text: str) -> Url | None:
    """An absolute http(s) URL without its credentials and fragment, or None."""
    match = _URL.fullmatch(text)
    if not match or len(match[1]) > 1000 or not (origin := _split_origin(match[1])):
        return None
    target = match[2] if match[2].startswith("/") else f"/{match[2]}"
    if _NEEDS_ESCAPE.search(target):
        target = quote(target, safe=_SAFE_IN_TARGET, errors="replace")
    return Url(*origin, target)


@lru_cache(maxsize=1024)
def split(url: str) -> Url:
    """Parse a URL that is already known to be valid."""
    if parsed := parse(url):
        return parsed
    raise ValueError(f"not an http(s) URL: {url!r}")


@lru_cache(maxsize=1024)
def host_of(url: str) -> str | None:
    return parsed.host if (parsed := parse(url)) else None


def is_relative(reference: str) -> bool:
    return not _SCHEME.match(reference)


def resolve(base: str, reference: str) -> str | None:
    """The URL to request for a reference found at `base`, or None if there is no usable one."""
    if is_relative(reference):
        if re.search(r"[\x00-\x1f]", reference):
            return None
        try:
            reference = urljoin(base, reference)
        except ValueError:
            return None
    return str(parsed) if (parsed := parse(reference)) else None


def resolve_all(base: str, references: Iterable[str]) -> Iterator[str]:
    """Yield what `resolve` gives for each usable reference, in less time.

    A site's links lead to few folders, so each way to a folder is resolved only once.
    """
    match = _FOLDER.match(base) if len(base) <= _LONGEST_CACHED else None
    folder = match[0] if match else None
    for reference in references:
        plain = 0 < len(reference) <= _LONGEST_CACHED and _plain_path(reference)
        if folder and plain and (target := _resolve_folder(folder, plain[0])):
            yield target + plain[1]
        elif url := resolve(base, reference):
            yield url


@lru_cache(maxsize=8192)
def _plain_path(reference: str) -> tuple[str, str] | None:
    """The folder and the name of a path in which nothing needs an escape."""
    match = _PLAIN_PATH.fullmatch(reference)
    return (match[1] or "./", match[2]) if match else None


@lru_cache(maxsize=16384)
def _resolve_folder(folder: str, path: str) -> str | None:
    return resolve(folder, path)


@lru_cache(maxsize=1024)
def _is_normal_origin(text: str) -> bool:
    return bool((parsed := parse(text)) and parsed.origin == text)


def comparable(url: str) -> str:
    """One spelling for URLs that differ only in escapes, fragment or tracking parameters."""
    if (plain := _PLAIN_URL.fullmatch(url)) and _is_normal_origin(plain[1]):
        return url
    parsed = parse(url)
    if not parsed:
        return url
    target = _ESCAPE.sub(_normal_escape, parsed.target) if "%" in parsed.target else parsed.target
    if "?" in target:
        path, _, query = target.partition("?")
        kept = "&".join(part for part in query.split("&") if part and not _TRACKING.match(part))
        target = f"{path}?{kept}" if kept else path
    return parsed.origin + target


def _normal_escape(match: re.Match[str]) -> str:
    character = chr(int(match[1], 16))
    return character if character in _UNRESERVED or character in "!'()*,:@" else match[0].upper()


def page_path(url: Url) -> str:
    """One path and query for all spellings of a page.

    Beyond what `comparable` evens out, these are accents, a last slash and a last index.html.
    """
    path, mark, query = comparable(str(url)).removeprefix(url.origin).partition("?")
    if "%" in path:
        letters = unquote(path.replace("%2F", "%252F"), errors="surrogateescape")
        composed = unicodedata.normalize("NFC", letters)
        path = quote(composed, safe=_SAFE_IN_TARGET, errors="surrogateescape")
    return path.removesuffix("/index.html").removesuffix("/index.htm").rstrip("/") + mark + query


def folder_of(*places: str) -> str:
    """The first path among some URLs, as a folder. A site may live below its host's root."""
    parsed = (parse(place if "://" in place else f"https://{place}") for place in places)
    paths = (_PAGE_NAME.sub("", url.path).rstrip("/") for url in parsed if url)
    return next(filter(None, paths), "") + "/"


def page_key(url: str) -> str:
    """A key that is equal for two URLs exactly when they are the same page."""
    parsed = parse(url)
    return parsed.origin + page_path(parsed) if parsed else url


def with_parameter(url: str, parameter: str) -> str:
    return f"{url}{'&' if '?' in url else '?'}{parameter}"


def _suffixes_for(host: str) -> Any:
    # To spell the list in punycode takes most of its loading time, and few hosts need that.
    return _suffixes(in_punycode="xn--" in host.lower())


@cache
def _suffixes(*, in_punycode: bool) -> Any:
    from publicsuffixlist import PublicSuffixList  # slow to load, so not at start-up

    return PublicSuffixList(accept_encoded_idn=in_punycode)


@lru_cache(maxsize=1024)
def below_suffix(host: str) -> str | None:
    """The registrable domain, or None for an address or a public suffix."""
    return None if is_address(host) else _suffixes_for(host).privatesuffix(host)


def registrable(host: str) -> str:
    """The registrable domain. An address or a public suffix stands for itself."""
    return below_suffix(host) or host


def public_suffix(host: str) -> str | None:
    return None if is_address(host) else str(_suffixes_for(host).publicsuffix(host))


def has_known_suffix(host: str) -> bool:
    return _suffixes_for(host).publicsuffix(host, accept_unknown=False) is not None


def is_plausible_name(host: str) -> bool:
    """Whether it ends like a site's name. Documents and tests use the two reserved suffixes."""
    return host.endswith((".example", ".test")) or has_known_suffix(host)


def without_www(host: str) -> str:
    return host.removeprefix("www.")


def www_twin(host: str) -> str:
    """The same name without `www.` if it has that, and else with it."""
    return without_www(host) if host.startswith("www.") else f"www.{host}"


def same_site(host: str, other: str) -> bool:
    """Whether two names differ by `www.` at most."""
    return without_www(host) == without_www(other)


def relation(host: str | None, to: str) -> Relation:
    if host is None:
        return Relation.INVALID
    if host == to:
        return Relation.SAME_HOST
    if host == f"www.{to}" or to == f"www.{host}":
        return Relation.WWW_VARIANT
    return Relation.SIBLING if registrable(host) == registrable(to) else Relation.THIRD_PARTY
