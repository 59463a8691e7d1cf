"""Which URLs may be announced. A ledger proves intent; only the sitemap proves publication."""

import datetime
from collections.abc import Iterable
from functools import partial
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from audit_spider.core.errors import InputError
from audit_spider.core.model import Target
from audit_spider.crawl.transfer import trusted_authorities
from audit_spider.runs.direct import visit_each
from audit_spider.runs.request import Request
from audit_spider.targets import parse_target
from audit_spider.tools.contract.days import parse_day
from audit_spider.tools.published.asking import Question, answer
from audit_spider.tools.published.result import Publication

DEFAULTS = {"max_sitemaps": 1000}
"""Far more than an audit reads, since here an unread file leaves every miss in doubt."""


def ask(
    request: Request,
    sites: Iterable[tuple[str, Iterable[str]]],
    date: datetime.date | str | None,
    tz: str,
    exact: bool,
) -> list[Publication]:
    zone = _zone(tz)
    day = parse_day(date, "--date", zone)
    merged: dict[str, tuple[Target, list[str]]] = {}
    for site, slugs in sites:
        target = parse_target(site)
        written = [slugs] if isinstance(slugs, str) else slugs
        merged.setdefault(target.origin, (target, []))[1].extend(slug.strip() for slug in written)
    trusted_authorities(request.network)
    jobs = [
        (target, partial(answer, Question(_label(target), tuple(slugs), day, zone, exact)))
        for target, slugs in merged.values()
    ]
    return visit_each(request, jobs)


def _label(target: Target) -> str:
    return target.origin.removeprefix("https://") if target.bare else target.origin


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo("UTC" if name.upper() == "UTC" else name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"--tz {name!r} is not a time zone name such as Asia/Tokyo") from None
