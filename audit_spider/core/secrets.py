"""Passwords, tokens and keys in options and headers: finding, checking and hiding them."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from audit_spider.core import urls
from audit_spider.core.errors import InputError

_PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+:[^\x00-\x08\n-\x1f\x7f]*", re.ASCII)
_SECRET_NAME = re.compile(
    r"token|secret|passw|credential|signature|session|cookie|authorization|jwt|(?:api|access).?key"
    r"|(?:^|[-_])(?:auth|pass|pwd?|sig)$",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}", re.IGNORECASE)
_PARAMETER = re.compile(r"(?<=[?&;])([^=&;#]*=)([^&;#]+)")
_ORDINARY_HEADER = re.compile(
    r"^(?:accept.*|cache-control|user-agent|referer|origin|host|from|x-forwarded-.*)$|lang|locale",
    re.IGNORECASE,
)
_A_PREFERENCE = re.compile(r"[A-Za-z_-]{0,11}|[\d-]{10}")  # such as zh-Hans, or a date
_SCHEME = re.compile(r"\s*[A-Za-z]+ ")  # such as Bearer

REDACTED = "REDACTED"


class Secret(NamedTuple):
    text: str
    prefix: str = ""  # the `name=` before it in a query
    host: str | None = None  # of the URL in which it was given; "" for a mere path


def placeholder(position: int) -> str:
    """What is stored in place of one of the given secrets."""
    return f"{REDACTED}-{position + 1}"


def take_out(url: str, found: list[Secret]) -> str:
    """Put placeholders for the secrets in a URL's query, and add those secrets to `found`."""

    def replace(parameter: re.Match[str]) -> str:
        prefix, value = parameter.groups()
        name = prefix.removesuffix("=").lower()
        is_named = _SECRET_NAME.search(name) or name.endswith(("key", "code"))
        if not (is_named or _RANDOM.search(value) or value.startswith(REDACTED)):
            return parameter[0]
        found.append(Secret(value, prefix, urls.host_of(url) or ""))
        return prefix + placeholder(len(found) - 1)

    return _PARAMETER.sub(replace, url)


def in_header(line: str) -> Iterator[Secret]:
    """The value of a header that the user gave, and the token or the session cookies within it."""
    name, _, value = line.partition(":")
    if _ORDINARY_HEADER.search(name) and not _SECRET_NAME.search(name):
        return
    yield Secret(value.strip())
    if name.lower() == "cookie":
        for cookie, _, content in (part.strip().partition("=") for part in value.split(";")):
            if _SECRET_NAME.search(cookie) or not _A_PREFERENCE.fullmatch(content):
                yield Secret(content.strip('"'))
    elif scheme := _SCHEME.match(value):
        yield Secret(value[scheme.end() :].strip())


def in_proxy(proxy: str) -> Iterator[Secret]:
    if password := urlsplit(proxy if "://" in proxy else f"http://{proxy}").password:
        yield Secret(unquote(password))


def stored_header(name: str, value: str) -> tuple[str, str]:
    """A response's header as it is kept: without its value if that is a cookie or a token."""
    return name, REDACTED if _SECRET_NAME.search(name) else value


def without_credentials(url: str) -> str:
    """Drop a URL's login: all up to the last @, since a password may hold a slash or an @."""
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
