"""Looking for one document from Python."""

from collections.abc import Callable, Iterable
from typing import Any

from audit_spider.api import keywords
from audit_spider.api.run import PathLike, as_path
from audit_spider.core.config import Config
from audit_spider.tools import find as tool


def find(
    site: str,
    *words: str | Iterable[str],
    siblings: PathLike | None = None,
    on_match: Callable[[tool.Match], None] = lambda match: None,
    **settings: Any,
) -> tool.FindResult:
    """Look for a document on all of a site's hosts, as `audit-spider find` does.

    It asks Wayback unless `sources` names other services, or "none". The other `settings` are the
    command's network options, with underscores. `on_match` is called as each match is confirmed.
    """
    flat = [word for given in words for word in ([given] if isinstance(given, str) else given)]
    config = Config(**keywords.settings_from(settings))
    hosts = str(as_path(siblings)) if siblings else None
    return tool.find(config, site, flat, hosts, on_match=on_match)
