"""One site as one run saw it. Two snapshots are what a change is judged from."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

from audit_spider.core.config import Config
from audit_spider.core.model import ANSWERED, Evidence, Profile, Reason
from audit_spider.core.rows import DomainRow, FindingRow, PageRow, SitemapRow
from audit_spider.core.tables import Row
from audit_spider.formats.robots import Robots
from audit_spider.site.artifacts import Artifact
from audit_spider.site.conclusive import Unchecked
from audit_spider.site.listing import ListedUrls
from audit_spider.site.stored import StoredSite
from audit_spider.site.view import Site

R = TypeVar("R", bound=Row)

DOWN = ("site.certificate", "site.down")
"""The checks that say that a site as a whole is out of reach."""
_CLEAR_FAILURES = (Reason.REFUSED, Reason.TLS_CERTIFICATE)


class StoredRun(Protocol):
    def rows(self, record: type[R], domain: str | None = None) -> Iterator[R]: ...

    def load(self, domain: str) -> Evidence: ...


class Outage(NamedTuple):
    why: str
    clear: bool  # a bad answer, where a time-out or a wall would leave us in doubt


@dataclass(eq=False)
class Snapshot:
    run: StoredRun
    config: Config
    domain: str
    origin: str
    faults: Mapping[str, str]  # the checks that fail, each with one of its messages
    doubts: frozenset[str]  # the checks that could not tell
    listed: Callable[[bool], Iterator[str]]  # the URLs in its own sitemaps, or in its siblings'
    findings: Callable[[], Iterator[FindingRow]]  # by check and subject
    started: str | None  # when the run began

    def rows(self, record: type[R]) -> Iterator[R]:
        return self.run.rows(record, self.domain)

    @cached_property
    def row(self) -> DomainRow:
        return next(self.rows(DomainRow))

    @cached_property
    def site(self) -> Site:
        return StoredSite(
            self.run.load(self.domain), self.config, self.rows(SitemapRow), self.listing
        )

    @property
    def usable(self) -> bool:
        """False if the site was never asked, or if a bug of ours kept it from being judged."""
        crashed = self.row.unchecked == Unchecked.INTERNAL_ERROR
        return not crashed and not self.site.target.robots.not_asked

    @cached_property
    def outage(self) -> Outage | None:
        """Why the site did not answer, if it did not."""
        if "site.down" in self.faults:
            return Outage(self.faults["site.down"], clear=True)
        robots, home = self.site.target.robots, self.site.target.home
        if (home and home.document) or any(p.liveness == "live" for p in self.rows(PageRow)):
            return None
        if robots.state not in ANSWERED:
            return self._outage_of(robots)
        if home and not home.not_asked and not home.disallowed:
            return self._outage_of(home)
        return None

    def _outage_of(self, found: Artifact[object]) -> Outage:
        clear = found.broken or found.outage or found.reason in _CLEAR_FAILURES
        why = f"asking for {found.fetch.url} ended in {found.why}"
        return Outage(why, clear and not self.site.evidence.network_in_doubt)

    @property
    def answers(self) -> bool:
        return self.outage is None

    def outage_unlike(self, other: "Snapshot") -> Outage | None:
        """How the site, or its robots.txt alone, fails to answer where in `other` it did answer."""
        if not other.answers:
            return None
        if self.outage:
            return self.outage
        robots = self.site.target.robots
        if robots.state not in ANSWERED and other.site.target.robots.state in ANSWERED:
            return self._outage_of(robots)
        return None

    @property
    def robots_read(self) -> bool:
        """Whether the rules are known. Those of a site that is down may be an error page's."""
        files = self.site.target.robots_files
        if all(found.document for found in files):
            return True
        return self.answers and all(found.state in ANSWERED for found in files)

    @cached_property
    def robots(self) -> Robots:
        """The file that governs the site's pages. A missing one is as an empty one."""
        return self.site.target.robots_files[-1].document or Robots()

    @property
    def robots_url(self) -> str:
        return self.site.target.robots_files[-1].url

    def has_scope_of(self, other: "Snapshot") -> bool:
        """Whether it is of the same part of the host, and was given all the other's --sitemap."""
        same_part = self.config.base_path_of(self.domain) == other.config.base_path_of(self.domain)
        return same_part and set(self.site.target.submitted) >= set(other.site.target.submitted)

    @cached_property
    def sitemaps(self) -> list[SitemapRow]:
        """Those that the target leads to, without the ones of its sibling hosts."""
        return [row for row in self.rows(SitemapRow) if row.own]

    @property
    def sitemaps_read(self) -> bool:
        """Whether all that is listed is known. A site that is down may only seem to list less."""
        return bool(self.row.inventory_complete or (self.row.sitemaps_settled and self.answers))

    @cached_property
    def listing(self) -> ListedUrls:
        return ListedUrls(self.origin, lambda: self.listed(True), lambda: self.listed(False))

    @property
    def fully_read(self) -> bool:
        """Then no earlier run could tell anything that this one cannot."""
        if self.doubts or not self.row.conclusive or not self.usable:
            return False
        sitemaps = self.config.profile is Profile.SURVEY or self.sitemaps_read
        return self.answers and self.robots_read and sitemaps
