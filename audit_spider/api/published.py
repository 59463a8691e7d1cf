"""`published` for programs."""

import datetime
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from audit_spider.api import keywords
from audit_spider.core.config import Config
from audit_spider.tools.published import MAX_SITEMAPS, ask
from audit_spider.tools.published.ledger import read_ledger
from audit_spider.tools.published.result import Publication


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
    config = Config(**keywords.settings_from({"max_sitemaps": MAX_SITEMAPS, **network_options}))
    sites = ledger if isinstance(ledger, Mapping) else read_ledger(str(ledger))
    return ask(config, sites.items(), date, str(tz), exact)
