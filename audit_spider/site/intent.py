"""What the registry intends, in the form that a run stores, so that `recheck` needs no file."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from audit_spider import targets
from audit_spider.core import urls
from audit_spider.core.config import Config
from audit_spider.core.errors import InputError
from audit_spider.tools.contract import documents, values
from audit_spider.tools.contract.load import load
from audit_spider.tools.contract.registry import Status

_WITHHELD = (Status.QUARANTINED, Status.LAPSED, Status.DRAFT)


class Intended(NamedTuple):
    url: str
    status: str
    lastmod: str
    feed: str | None
    markdown: str | None


def record(path: str, as_of: date | str | None = None) -> dict[str, Any]:
    """The value of `Config.contract`."""
    registry = load(path, as_of)
    origin = registry.origin
    intended = (
        Intended(
            origin + page.path,
            registry.status(page).value,
            documents.lastmod(page.changed),
            page.feed and origin + page.feed,
            page.markdown and origin + page.markdown,
        )
        for page in registry.pages
    )
    return {
        "origin": origin,
        "private": registry.private,
        "sitemaps": list(registry.sitemaps),
        "feeds": [] if registry.private else [origin + feed.path for feed in registry.feeds],
        "pages": [page._asdict() for page in intended],
    }


def describes(origin: str, domain: str) -> bool:
    return urls.split(origin).host.removeprefix("www.") == domain.removeprefix("www.")


def run_targets(contract: dict[str, Any], given: Sequence[str], has_list: bool) -> tuple[str, ...]:
    """The registry's origin if no target is given. A contract that would do nothing is refused."""
    if not given and not has_list:
        return (contract["origin"],)
    domains = (entry.target.domain for entry in targets.from_arguments(given) if entry.target)
    if not has_list and not any(describes(contract["origin"], domain) for domain in domains):
        raise InputError(
            f"the registry describes {contract['origin']}, which is not among the targets. "
            "To audit a staging copy of it, use --preview URL or --site-dir DIR"
        )
    return tuple(given)


def _for(config: Config, domain: str) -> dict[str, Any]:
    contract = config.contract or {}
    return contract if contract and describes(contract["origin"], domain) else {}


def feeds(config: Config, domain: str) -> list[str]:
    return list(_for(config, domain).get("feeds", ()))


def pages(config: Config, domain: str) -> list[str]:
    """The pages that no list leads to. Admitted ones are sampled from the sitemap like any."""
    listed = _for(config, domain).get("pages", ())
    return [page["url"] for page in listed if page["status"] in _WITHHELD]


def key(url: str) -> str:
    """The same for every spelling of one of the site's URLs."""
    parsed = urls.parse(url)
    return values.identity(parsed.target) if parsed else url


class Intent:
    def __init__(self, contract: dict[str, Any]) -> None:
        self.origin: str = contract["origin"]
        self.private: bool = contract["private"]
        self.sitemaps: list[str] = contract["sitemaps"]
        self.feeds: list[str] = contract["feeds"]
        self.pages = [Intended(**page) for page in contract["pages"]]
        self._by_key = {key(url): p for p in self.pages for url in (p.url, p.markdown) if url}

    def find(self, url: str) -> Intended | None:
        """The page that is at this URL, or whose Markdown alternate is."""
        host = urls.host_of(url)
        ours = host and describes(self.origin, host)
        return self._by_key.get(key(url)) if ours else None

    def having(self, *statuses: Status) -> list[Intended]:
        return [page for page in self.pages if page.status in statuses]
