"""What a check of two runs is, and the list of them."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from audit_spider.checks import examined
from audit_spider.checks.causes import Cause
from audit_spider.checks.registry import Area, Hit
from audit_spider.core.model import Severity
from audit_spider.core.scope import Profile
from audit_spider.site.snapshot import Snapshot
from audit_spider.site.view import Site

Comparer = Callable[[Snapshot, Snapshot], Iterable[Hit]]
Need = Callable[[Snapshot], object]

ROBOTS_READ: Sequence[Need] = (lambda site: site.row.robots_read,)
URLS_KNOWN: Sequence[Need] = (
    lambda site: site.row.sitemaps_read,
    lambda site: site.row.sitemap_urls,
)


class ChangeCheck(NamedTuple):
    compare: Comparer
    needs: Sequence[Need]  # the old site is the latest that meets the first, or else the next


CHANGE_CHECKS: dict[str, ChangeCheck] = {}


def change_check(
    check_id: str,
    severity: Severity,
    *,
    needs: Sequence[Need],
    profile: Profile,
    citation: str,
    title: str,
    why: str,
    fix: str,
    caused_by: Sequence[Cause] = (),
) -> Callable[[Comparer], Comparer]:
    """Register a check of two runs. It joins CHECKS too, for `explain`, ignores and SARIF."""

    def register(compare: Comparer) -> Comparer:
        @functools.wraps(compare)
        def in_one_run(site: Site) -> Iterable[Hit]:
            return ()

        area = Area(profile, citation, examined.robots)
        area.check(check_id, severity, title=title, why=why, fix=fix, caused_by=caused_by)(
            in_one_run
        )
        CHANGE_CHECKS[check_id] = ChangeCheck(compare, needs)
        return compare

    return register
