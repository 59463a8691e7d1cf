"""Which URLs may be announced. A ledger proves intent; only the sitemap proves publication."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from audit_spider.core.config import Config
from audit_spider.core.errors import InputError
from audit_spider.core.model import Target
from audit_spider.crawl.transfer import trusted_authorities
from audit_spider.runs.direct import visit_each
from audit_spider.targets import parse_target
from audit_spider.tools.contract.days import parse_day
from audit_spider.tools.published.asking import Question, answer
from audit_spider.tools.published.ledger import read_ledger
from audit_spider.tools.published.result import Announcement, Counts, Drop, DropReason, Publication

__all__ = [
    "Announcement",
    "Counts",
    "Drop",
    "DropReason",
    "Publication",
    "check_ledger",
    "check_published",
]

MAX_SITEMAPS = 1000
"""Far more than an audit reads, since here an unread file leaves every miss in doubt."""


def check_published(
    site: str,
    slugs: Iterable[str] = (),
    *,
    date: datetime.date | str | None = None,
    tz: str | ZoneInfo = "UTC",
    exact: bool = False,
    **network_options: Any,
) -> Publication:
    """Which of a site's slugs its live sitemap lists, and under which URLs.

    When none does and `date` is given, the articles whose lastmod falls on that day in `tz` stand
    in. With `exact`, a slug must be a URL's whole last segment. `network_options` are the
    command's options with underscores, such as `timeout=5`.
    """
    return check_ledger({site: slugs}, date=date, tz=tz, exact=exact, **network_options)[0]


def check_ledger(
    ledger: str | Path | Mapping[str, Iterable[str]],
    *,
    date: datetime.date | str | None = None,
    tz: str | ZoneInfo = "UTC",
    exact: bool = False,
    **network_options: Any,
) -> list[Publication]:
    """As `check_published`, for every site of a JSON or CSV file, or of a mapping, at once."""
    if unknown := network_options.keys() - {field.name for field in fields(Config)}:
        raise InputError(f"unknown option {min(unknown)!r}")
    config = Config(**{"max_sitemaps": MAX_SITEMAPS, **network_options})
    sites = ledger if isinstance(ledger, Mapping) else read_ledger(str(ledger))
    return ask(config, sites.items(), date, str(tz), exact)


def ask(
    config: Config,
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
    trusted_authorities(config)
    jobs = [
        (target, partial(answer, Question(_label(target), tuple(slugs), day, zone, exact)))
        for target, slugs in merged.values()
    ]
    return visit_each(config, jobs)


def _label(target: Target) -> str:
    return target.origin.removeprefix("https://") if target.bare else target.origin


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo("UTC" if name.upper() == "UTC" else name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"--tz {name!r} is not a time zone name such as Asia/Tokyo") from None
