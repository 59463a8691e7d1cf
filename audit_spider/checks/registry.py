"""What a check is, and the list of them all."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass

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


@dataclass(frozen=True, slots=True)
class Hit:
    """One thing that a check found."""

    subject: str
    message: str
    _: KW_ONLY
    fix: str | None = None  # when there is something more exact than the check's own
    paste: str | None = None  # a line or command to copy, which ends the fix
    document: str | None = None
    line: int | None = None
    unknown: bool = False
    severity: Severity | None = None
    host: str | None = None  # whose file it is, if not the target's


Finder = Callable[[Site], Iterable[Hit]]


@dataclass(frozen=True, kw_only=True)
class Check:
    id: str
    severity: Severity
    title: str
    why: str  # for the owner: what happens to the site, and why that matters
    fix: str
    how: str  # how the checker decides
    citation: str
    profile: Profile  # the smallest that collects what it needs
    covers: Covers
    find: Finder

    @property
    def explanation(self) -> str:
        return self.why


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
        title: str = "",
        why: str = "",
        citation: str | None = None,
        covers: Covers | None = None,
        doc: str | None = None,
    ) -> Callable[[Finder], Finder]:
        """Register a function. Its docstring says how it decides."""

        def register(find: Finder) -> Finder:
            text = inspect.cleandoc(doc or find.__doc__ or "")
            first, _, rest = text.partition("\n")
            assert check_id not in CHECKS, check_id
            CHECKS[check_id] = Check(
                id=check_id,
                severity=severity,
                title=title or first.rstrip("."),
                why=why or " ".join(rest.split()),
                fix=fix,
                how=" ".join(text.split()) if title else "",
                citation=citation or self.citation,
                profile=self.profile,
                covers=covers or self.covers,
                find=find,
            )
            return find

        return register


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
