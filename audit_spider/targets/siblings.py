"""Lists of sibling hosts, indexed by the registrable domain that each belongs to."""

from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import Candidate
from audit_spider.targets.list_file import ListFile, bundled
from audit_spider.targets.names import target_or_reason
from audit_spider.targets.passwords import without_secrets
from audit_spider.targets.records import Record


class UnusableRow(NamedTuple):
    line: int
    text: str
    reason: str


class Siblings:
    def __init__(self) -> None:
        self.rejected: list[UnusableRow] = []
        self._by_domain: dict[str, dict[str, Candidate]] = {}

    def for_domain(self, domain: str) -> list[Candidate]:
        """In the file's order, each host once, and never the domain itself."""
        hosts = self._by_domain.get(urls.registrable(domain), {})
        return [candidate for host, candidate in hosts.items() if host != domain]

    def registrable_domains(self) -> list[str]:
        return list(self._by_domain)

    def all_hosts(self) -> set[str]:
        return {host for hosts in self._by_domain.values() for host in hosts}

    def _add(self, record: Record, source: str, reversed_names: bool) -> None:
        site = record.fault or target_or_reason(record.text, reversed_names)
        owner = target_or_reason(record.owner, reversed_names) if record.owner else site
        if isinstance(site, str):
            self._reject(record.line, record.text, site)
        elif isinstance(owner, str):
            self._reject(record.line, record.owner or "", f"the target is unusable: {owner}")
        else:
            hosts = self._by_domain.setdefault(urls.registrable(owner.domain), {})
            hosts.setdefault(site.domain, Candidate(site.domain, site.origin, source))

    def _reject(self, line: int, text: str, reason: str) -> None:
        self.rejected.append(UnusableRow(line, without_secrets(text), reason))


def read_siblings(
    path: str, reversed_names: bool = False, *, encoding: str | None = None
) -> Siblings:
    return _read(path, "user", reversed_names, encoding)


def bundled_siblings() -> Siblings:
    return _read(bundled("siblings.txt"), "bundled", reversed_names=False, encoding="utf-8")


def _read(path: str, source: str, reversed_names: bool, encoding: str | None) -> Siblings:
    siblings = Siblings()
    file = ListFile(path, reversed_names=reversed_names, siblings=True, encoding=encoding)
    for record in file.records():
        assert isinstance(record, Record), "only domain lists are read in stretches"
        siblings._add(record, source, reversed_names)
    return siblings
