"""What a check is, and the list of them all."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from audit_spider.checks.coverage import Covers
from audit_spider.core.model import Profile, Severity
from audit_spider.formats.problems import Problem
from audit_spider.site.view import Site

ERROR, WARNING, INFO = Severity.ERROR, Severity.WARNING, Severity.INFO

RFC_9309 = "https://www.rfc-editor.org/rfc/rfc9309"
RFC_9111 = "https://www.rfc-editor.org/rfc/rfc9111"
SITEMAPS_ORG = "https://www.sitemaps.org/protocol.html"
GOOGLE = "https://developers.google.com/search/docs/crawling-indexing"
GOOGLE_ROBOTS = "https://developers.google.com/crawling/docs/robots-txt/robots-txt-spec"
GOOGLE_SITEMAPS = f"{GOOGLE}/sitemaps/build-sitemap"
GOOGLE_META = f"{GOOGLE}/robots-meta-tag"
LLMS_TXT = "https://llmstxt.org/"
FEED_SPECS = "RFC 4287 (Atom), RSS 2.0 and JSON Feed 1.1"


class Hit(NamedTuple):
    subject: str
    message: str
    fix: str | None = None  # when there is something more exact than the check's own
    document: str | None = None
    line: int | None = None
    unknown: bool = False
    severity: Severity | None = None
    host: str | None = None  # whose file it is, if not the target's


Finder = Callable[[Site], Iterable[Hit]]


@dataclass(frozen=True)
class Check:
    id: str
    severity: Severity
    title: str
    explanation: str
    fix: str
    citation: str
    profile: Profile  # the smallest that collects what it needs
    covers: Covers
    find: Finder
    revision: int = 1  # raise it when the same evidence would be judged differently


CHECKS: dict[str, Check] = {}


@dataclass(frozen=True)
class Area:
    """What the checks of one module have in common."""

    profile: Profile
    citation: str
    covers: Covers

    def check(
        self,
        check_id: str,
        severity: Severity,
        *,
        fix: str,
        citation: str | None = None,
        covers: Covers | None = None,
        doc: str | None = None,
        revision: int = 1,
    ) -> Callable[[Finder], Finder]:
        """Register a function. Its docstring, or `doc`, is a title line and then the reason."""

        def register(find: Finder) -> Finder:
            title, _, rest = inspect.cleandoc(doc or find.__doc__ or "").partition("\n")
            assert check_id not in CHECKS, check_id
            CHECKS[check_id] = Check(
                *(check_id, severity, title.rstrip("."), " ".join(rest.split()), fix),
                *(citation or self.citation, self.profile, covers or self.covers, find, revision),
            )
            return find

        return register


def revisions() -> dict[str, int]:
    return {check.id: check.revision for check in CHECKS.values()}


def one_hit(url: str, problems: Sequence[Problem], host: str | None = None) -> list[Hit]:
    """All problems of one kind in one file, as one finding."""
    if not problems:
        return []
    message = "; ".join(map(str, problems[:3]))
    if rest := problems[3:]:
        lines = ", ".join(str(problem.line) for problem in rest[:20] if problem.line)
        message += f"; and {len(rest):,} more"
        message += f" (line{'s' * (len(rest) > 1)} {lines}{', ...' * (len(rest) > 20)})" * bool(
            lines
        )
    return [Hit(url, message, line=problems[0].line, host=host)]
