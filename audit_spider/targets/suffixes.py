"""The public suffix list, asked quickly enough for a million names."""

from functools import cache
from pathlib import Path
from typing import Any

from audit_spider.core import urls


def registrable(host: str) -> str:
    """As `urls.registrable`, which takes ten times as long for an ordinary name."""
    return _ordinary_domain(host) or urls.registrable(host)


def is_registry_suffix(host: str) -> bool:
    """Such as co.uk. A few are sites as well, such as gov.uk, and only DNS can tell which."""
    if _ordinary_domain(host) or urls.below_suffix(host):
        return False
    return "." in host and not urls.is_address(host) and bool(_registries().is_public(host))


def registered_name(host: str) -> str:
    """What a registry gave out: for name.github.io, that is github.io."""
    return str(_registries().privatesuffix(host) or host)


def _ordinary_domain(host: str) -> str | None:
    """The last two labels, unless a rule of the list could have something to say about them."""
    rest, _, top = host.rpartition(".")
    domain = host[rest.rfind(".") + 1 :]
    endings = _rule_endings()
    ordinary = rest and top.isalpha() and "xn--" not in domain
    return domain if ordinary and domain not in endings and top not in endings else None


@cache
def _rule_endings() -> frozenset[str]:
    """The last two labels of each rule that has as many. For `*.ck` that is the whole of `ck`."""
    from publicsuffixlist import PSLFILE  # slow to load, so not at start-up

    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    rules = [line.strip().lstrip("!") for line in lines if "." in line and not line.startswith("/")]
    return frozenset(".".join(rule.split(".")[-2:]).removeprefix("*.") for rule in rules)


@cache
def _registries() -> Any:
    """Without the list's private section, whose entries (github.io) are sites themselves."""
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(only_icann=True)
