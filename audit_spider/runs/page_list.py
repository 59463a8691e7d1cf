"""The URLs of --pages, and the target to which each belongs."""

import hashlib
from collections import defaultdict
from pathlib import Path

from audit_spider import targets
from audit_spider.core import secrets, urls
from audit_spider.core.errors import InputError
from audit_spider.core.pagelog import GivenPage
from audit_spider.store import entries
from audit_spider.store.runfile import RunFile


class PageList:
    def __init__(self, path: str, encoding: str | None) -> None:
        self._name = Path(path).name
        self._traffic: dict[str, int | None] = {}
        self._unusable = self._with_secrets = 0
        for entry in targets.read_pages(path, encoding=encoding):
            if entry.url is None:
                self._unusable += 1
            elif secrets.redacted(entry.url) != entry.url:  # as a link from a sign-up mail has
                self._with_secrets += 1
            elif entry.traffic is None:
                self._traffic.setdefault(entry.url, None)
            else:  # a page has several rows in an export by country or by device
                self._traffic[entry.url] = (self._traffic.get(entry.url) or 0) + entry.traffic
        listed = "\n".join(sorted(self._traffic)).encode(errors="replace")
        self.digest = hashlib.sha256(listed).hexdigest()[:12]

    def write(self, run: RunFile, is_shard: bool) -> dict[str, int]:
        """Store each page for its target, and count the rows that are left out, by why."""
        domains = list(entries.listed_domains(run))
        owners = _Owners(run, domains)
        by_domain: defaultdict[str | None, list[GivenPage]] = defaultdict(list)
        for url, traffic in self._traffic.items():
            if not (host := urls.host_of(url)) and (len(domains) > 1 or is_shard):
                raise InputError(
                    f"{self._name} has paths without a host, so it needs a single target"
                )
            by_domain[owners.of(host) if host else domains[0]].append(GivenPage(url, traffic))
        strangers = by_domain.pop(None, [])
        if not by_domain and not is_shard:
            example = f", such as {strangers[0].url[:200]}" if strangers else ""
            raise InputError(f"none of the URLs in {self._name} is on a target's domain{example}")
        for domain, pages in by_domain.items():
            entries.add_pages(run, str(domain), pages)
        return {
            "rows of --pages that name no page": self._unusable,
            "URLs of --pages with a key or a token in their query": self._with_secrets,
            "URLs of --pages that belong to no target": 0 if is_shard else len(strangers),
        }


class _Owners:
    """Finds a host's target: itself, its `www.` twin, one that lists it, or one of its domain."""

    def __init__(self, run: RunFile, domains: list[str]) -> None:
        self._by_domain = {urls.registrable(domain): domain for domain in reversed(domains)}
        self._by_host = {c.host: d for d in domains for c in run.given_siblings(d)}
        self._by_host |= {urls.www_twin(domain): domain for domain in domains}
        self._by_host |= {domain: domain for domain in domains}

    def of(self, host: str) -> str | None:
        return self._by_host.get(host) or self._by_domain.get(urls.registrable(host))
