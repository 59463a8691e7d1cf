"""One site as one run saw it. Two snapshots are what a change is judged from."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

from audit_spider.core.evidence import Evidence
from audit_spider.core.model import ANSWERED, NOT_ASKED, Reason
from audit_spider.core.rows import PARTS, DomainRow, FindingRow, SitemapRow
from audit_spider.core.scope import Scope
from audit_spider.core.tables import Row
from audit_spider.formats.robots import Robots
from audit_spider.site.artifacts import Artifact
from audit_spider.site.coverage import Unchecked
from audit_spider.site.listing import ListedUrls
from audit_spider.site.stored import StoredSite
from audit_spider.site.view import Site

R = TypeVar("R", bound=Row)

DOWN = ("site.certificate", "site.down")
"""The checks that say that a site as a whole is out of reach."""
_MANY_PAGES = 5
_CLEAR_FAILURES = (Reason.REFUSED, Reason.TLS_CERTIFICATE)


class StoredRun(Protocol):
    def rows(self, record: type[R], domain: str | None = None) -> Iterator[R]: ...

    def load(self, domain: str) -> Evidence: ...


class Outage(NamedTuple):
    why: str
    clear: bool  # a bad answer, where a time-out or a wall would leave us in doubt
    fix: str | None = None


@dataclass(eq=False)
class Snapshot:
    run: StoredRun
    scope: Scope
    domain: str
    origin: str
    faults: Mapping[str, FindingRow]  # the checks that fail, each with one of its findings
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
        return StoredSite(self.run.load(self.domain), self.rows(SitemapRow), self.listing)

    @cached_property
    def templates(self) -> frozenset[str]:
        """The checks that fail for a template."""
        return frozenset(row.check for row in self.findings() if row.cause == row.check)

    @property
    def usable(self) -> bool:
        """Whether the site was asked, and no bug of ours kept it from being judged."""
        return self.row.robots_reason not in (*NOT_ASKED, Unchecked.INTERNAL_ERROR)

    @property
    def _is_survey(self) -> bool:
        """Whether only robots.txt was read. Its rows then spare us loading the evidence."""
        return not self.scope.profile.reads_sitemaps

    @cached_property
    def outage(self) -> Outage | None:
        """Why the site did not answer, if it did not."""
        if self.row.answers:
            return None
        if down := self.faults.get("site.down"):
            return Outage(down.message, clear=True, fix=down.fix)
        target = self.site.target
        return self._robots_outage or self._outage_of(target.home or target.robots)

    @cached_property
    def _robots_outage(self) -> Outage | None:
        if self.row.robots in ANSWERED:
            return None
        outage = self._outage_of(self.site.target.robots)
        diagnoses = (self.faults.get(one) for one in ("site.certificate", "robots.server-error"))
        diagnosis = next(filter(None, diagnoses), None)
        if diagnosis and outage.clear:
            return outage._replace(why=f"{outage.why}; {diagnosis.message}", fix=diagnosis.fix)
        return outage

    def _outage_of(self, found: Artifact[object]) -> Outage:
        clear = found.broken or found.outage or found.reason in _CLEAR_FAILURES
        why = f"{found.fetch.url} could not be read: {found.why}"
        return Outage(why, clear and not self.site.evidence.network_in_doubt)

    def outage_unlike(self, other: "Snapshot") -> Outage | None:
        """How the site, its robots.txt or most of its pages fail, where in `other` they did not."""
        if not other.row.answers:
            return None
        if self.outage:
            return self.outage
        if self._robots_outage and other.row.robots in ANSWERED:
            return self._robots_outage
        # A cache may keep the home page up while all behind it fails.
        (unread, asked), (unread_then, asked_then) = self._unread_of_asked, other._unread_of_asked
        if unread >= max(_MANY_PAGES, asked * 0.8) and unread_then < asked_then / 2:
            return Outage(f"{unread} of the {asked} pages asked for gave no clear answer", False)
        return None

    @property
    def _unread_of_asked(self) -> tuple[int, int]:
        unread = self.row.pages_unread or 0
        return unread, unread + (self.row.pages_examined or 0)

    @property
    def home_host(self) -> str | None:
        """Where the home page ends, after redirects."""
        if self._is_survey or not (home := self.site.target.home) or home.not_asked:
            return None
        return self.site.target.moved_to or home.host

    def has_robots_of(self, other: "Snapshot") -> bool:
        if self._is_survey and other._is_survey:
            return self.row.robots_digest == other.row.robots_digest
        return self.robots.text == other.robots.text

    @cached_property
    def robots(self) -> Robots:
        """The file that governs the site's pages. A missing one is as an empty one."""
        return self.site.target.robots_files[-1].document or Robots()

    @property
    def robots_url(self) -> str:
        return self.site.target.robots_files[-1].url

    def has_scope_of(self, other: "Snapshot") -> bool:
        """Whether it is of the same part of the host, and was given all the other's --sitemap."""
        same_part = self.scope.base_path == other.scope.base_path
        return same_part and set(self.site.target.submitted) >= set(other.site.target.submitted)

    @cached_property
    def sitemaps(self) -> list[SitemapRow]:
        """The sitemaps that the target leads to, without those of its sibling hosts."""
        return [row for row in self.rows(SitemapRow) if row.own]

    @cached_property
    def listing(self) -> ListedUrls:
        return ListedUrls(self.origin, lambda: self.listed(True), lambda: self.listed(False))

    @property
    def fully_read(self) -> bool:
        """Whether no earlier run could tell anything that this one cannot."""
        return not self.doubts and all(getattr(self.row, part) in (True, None) for part in PARTS)
