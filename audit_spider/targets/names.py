"""Parses a written name, address or URL into a target, or says why it is not one."""

import ipaddress
import re
from functools import cache
from typing import Any

from audit_spider.core import urls
from audit_spider.core.errors import InputError
from audit_spider.core.model import Target
from audit_spider.targets.passwords import without_logins, without_secrets

PUBLIC_SUFFIX = "a public suffix, not a site"

_PLAIN_NAME = re.compile(r"(?:[a-z0-9][a-z0-9-]{0,62}\.)+[a-z]{2,63}")
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202c\u2060\xad\x1a\0"))
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_BULLET = re.compile(r'^(?:[-*•]\s+|=(?="))')
_WRAPPING = " \t\xa0\"'`“”‘’<>,;"
_COMMENT = re.compile(r"\s+#.*", re.DOTALL)
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*)://", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(?:e[-+]?\d+)?%?", re.IGNORECASE)


def parse_target(text: str) -> Target:
    found = target_or_reason(text)
    if isinstance(found, str):
        raise InputError(f"cannot audit {without_secrets(text)!r}: {found}")
    return found


def target_or_reason(text: str, reversed_names: bool = False) -> Target | str:
    if reversed_names and "/" not in text:
        text = ".".join(reversed(text.strip().split(".")))
    if len(text) <= 253 and _PLAIN_NAME.fullmatch(text):  # nearly every row of a long list
        return _invalid_host_reason(text) or Target(text, f"https://{text}")
    text = unwrapped(text)
    if not text:
        return "no domain given"
    if scheme := _SCHEME.match(text):
        if scheme[1].lower() not in urls.DEFAULT_PORTS:
            return "not an http or https URL"
        return _from_url(f"{scheme[0]}{text[scheme.end() :].removeprefix('*.')}", bare=False)
    return _from_name(text.removeprefix("//").removeprefix("*.").removeprefix("."))


def unwrapped(text: str) -> str:
    """Remove a login, and the quotes, bullet, comment and unseen marks that pasting leaves."""
    text = COLOUR_CODE.sub("", text).translate(INVISIBLE)
    text = _COMMENT.sub("", without_logins(text))
    return _BULLET.sub("", text.strip()).strip(_WRAPPING)


def _from_name(text: str) -> Target | str:
    authority = re.split(r"[/?#]", text, maxsplit=1)[0]
    if "@" in authority:
        return "an e-mail address, not a domain"
    if _is_usual_address(authority):
        if re.fullmatch(r"/\d{1,3}", text.removeprefix(authority)):
            return "an address range, not a site"
        return _from_url(f"https://{urls.bracketed(authority)}", bare=True)
    name, _, port = authority.partition(":")
    if _NUMBER.fullmatch(name) and not _is_usual_address(name):
        return "a number, not a domain"
    found = _from_url(f"{'http' if port == '80' else 'https'}://{authority}", bare=True)
    if isinstance(found, str) or not urls.is_address(found.domain) or name.startswith("["):
        return found
    return found if _is_usual_address(name) else "a number, not a domain"


def _from_url(text: str, *, bare: bool) -> Target | str:
    url = urls.parse(text)
    if url is None:
        return "not a valid host name" if bare else "not a valid URL"
    return _invalid_host_reason(url.host) or Target(url.host, url.origin, bare)


def _is_usual_address(text: str) -> bool:
    """Whether this is an IP address in standard form. Browsers also take 1.5 and 2024."""
    if not text[-1:].isdigit() and text.count(":") < 2:
        return False
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _invalid_host_reason(host: str) -> str | None:
    if "." not in host and host != "localhost" and not urls.is_address(host):
        is_suffix = urls.has_known_suffix(host)
        return PUBLIC_SUFFIX if is_suffix else "a single word, not a domain"
    if "-." in host or host.endswith("-"):
        # Blog platforms give out names such as name-.blog.example, but no registry does.
        registered = _registries().privatesuffix(host) or host  # for a.github.io: github.io
        if any(label.endswith("-") for label in registered.split(".")):
            return "a registered name cannot end in a hyphen"
    return None


def is_registry_suffix(host: str) -> bool:
    """Such as co.uk. A few are sites as well, such as gov.uk, and only DNS can tell which."""
    if urls.below_suffix(host) or "." not in host or urls.is_address(host):
        return False
    return bool(_registries().is_public(host))


@cache
def _registries() -> Any:
    """Without the list's private section, whose entries (github.io) are sites themselves."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=True)
