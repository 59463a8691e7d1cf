"""Options that may hold a password: checking them, and showing them without it."""

import re
from urllib.parse import urlsplit

from audit_spider.core import urls
from audit_spider.core.errors import InputError

_PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:[^\x00-\x08\n-\x1f\x7f]*", re.ASCII)


def without_credentials(url: str) -> str:
    """Drop all up to the last @, since a password may hold a slash, a space or an @ of its own."""
    return re.sub(r"^(\w+://)?.*@", r"\1", url, flags=re.DOTALL)


def without_query(url: str) -> str:
    """A valid URL without its login and its query, either of which may hold a key."""
    return str(urls.split(url)).partition("?")[0]


def check_url(flag: str, url: str) -> None:
    if not urls.parse(url):
        raise InputError(f"{flag} {without_credentials(url)!r} is not an http(s) URL")


def check_proxy(proxy: str) -> None:
    try:
        parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        usable = parts.scheme in _PROXY_SCHEMES and parts.hostname and parts.port != 0
        usable = usable and not (parts.path.strip("/") or parts.query or parts.fragment)
    except ValueError:
        usable = False
    if not usable or re.search(r"\s", proxy) or proxy.count("@") > 1:
        # Not even a part is shown: in a URL that cannot be read, any part may be the password.
        raise InputError(
            "--proxy is not SCHEME://[USER:PASSWORD@]HOST[:PORT]. In a password, write / as %2F, "
            "@ as %40, # as %23, ? as %3F and a space as %20"
        )


def check_credentials(auth: str | None, headers: tuple[str, ...]) -> None:
    if auth and ":" not in auth:
        raise InputError("--auth is not USER:PASSWORD")
    for number, header in enumerate(headers, 1):
        if not _HEADER.fullmatch(header) or not header.isascii():
            raise InputError(f"--header number {number} is not one line of 'Name: value', in ASCII")
