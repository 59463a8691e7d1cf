"""The hosts of a domain whose robots.txt was asked for."""

from collections.abc import Iterator

from audit_spider.core.model import Failure, State, Step
from audit_spider.core.rows import HostRow
from audit_spider.site.coverage import Unchecked
from audit_spider.site.hosts import Host
from audit_spider.site.siblings import Sibling, Standing
from audit_spider.site.view import Site


def listed(site: Site) -> Iterator[tuple[Host, str, str]]:
    """Each host, with its role and the source that named it."""
    yield site.target, "target", "input"
    if not site.scope.profile.reads_sitemaps:
        return
    for sibling in site.siblings:
        if sibling.shown and sibling.host:
            yield sibling.host, "sibling", sibling.candidate.source
    # The target under another name is not a host of its own, unless its file is another one.
    candidates = {s.candidate.host for s in site.siblings if not _only_holds_files(s)}
    candidates.add(site.domain)
    sources = {pointer.host: pointer.how for pointer in reversed(site.pointers)}
    sources |= dict.fromkeys(site.target.names, "redirect")
    for name, files in sorted(site.robots_by_host.items()):
        same_file = files[0].url == site.target.robots.url and name in site.target.names
        if name in sources and name not in candidates and not same_file:
            yield Host(site.artifacts, files[0]), "referenced", sources[name]


def _only_holds_files(sibling: Sibling) -> bool:
    """No site, but a sitemap lives there or lists its URLs."""
    named = sibling.candidate.source in ("declaration", "sitemap")
    return named and sibling.standing is Standing.NO_SITE


def row(host: Host, role: str, source: str) -> HostRow:
    found, exchanges = host.robots, host.robots.fetch.exchanges
    fallbacks = [n for n, e in enumerate(exchanges) if e.step in (Step.WWW, Step.HTTP)]
    if found.state is State.NO_SITE:
        fallbacks = []
    cause = exchanges[fallbacks[0] - 1].outcome if fallbacks else None
    return HostRow(
        domain=host.domain,
        host=host.name,
        role=role,
        source=source,
        robots=found.state,
        robots_reason=found.reason,
        robots_status=found.status,
        robots_host=found.host if found.fetch.response else None,
        sitemap=host.sitemap,
        robots_detail=found.detail or None,
        fallback="+".join(exchanges[n].step for n in fallbacks) or None,
        fallback_cause=cause.reason if isinstance(cause, Failure) else None,
    )


def unjudged(domain: str) -> HostRow:
    return HostRow(
        domain=domain,
        host=domain,
        role="target",
        source="input",
        robots=State.UNKNOWN,
        robots_reason=Unchecked.INTERNAL_ERROR,
        robots_status=None,
        robots_host=None,
        sitemap="unknown",
        robots_detail=None,
        fallback=None,
        fallback_cause=None,
    )
