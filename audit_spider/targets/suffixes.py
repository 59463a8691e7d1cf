"""The public suffix list, asked quickly enough for a million names."""

from functools import cache
from pathlib import Path
from typing import Any

from audit_spider.core import urls


def quick_below_suffix(host: str) -> str | None:
    """As `urls.below_suffix`, which takes several times as long for an ordinary name.

    The answer is the last two labels, unless a rule of the list could concern them.
    """
    rest, _, top = host.rpartition(".")
    domain = host[rest.rfind(".") + 1 :]
    endings = _rule_endings()
    if rest and top.isalpha() and not (domain in endings or top in endings or "xn--" in domain):
        return domain
    return urls.below_suffix(host)


def is_registry_suffix(host: str) -> bool:
    """Such as co.uk. A few are sites as well, such as gov.uk, and only DNS can tell which."""
    if quick_below_suffix(host):
        return False
    return "." in host and not urls.is_address(host) and bool(_registries().is_public(host))


def registered_name(host: str) -> str:
    """What a registry gave out: for name.github.io, that is github.io."""
    return str(_registries().privatesuffix(host) or host)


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
