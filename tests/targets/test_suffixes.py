"""The quick way to a registrable domain agrees with the library."""

from pathlib import Path

from publicsuffixlist import PSLFILE

from audit_spider.core import urls
from audit_spider.targets.suffixes import quick_below_suffix


def test_around_every_rule_of_the_list():
    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    rules = [line.lstrip("!").replace("*", "any") for line in lines if line and line[0] != "/"]
    names = [prefix + rule for rule in rules for prefix in ("", "b.a.")]
    hosts = [*filter(None, map(urls.normal_host, names)), "192.0.2.1", "::1", "www.a.example"]
    assert [host for host in hosts if quick_below_suffix(host) != urls.below_suffix(host)] == []
