"""Whether a site's files lead to another host of its organisation."""

from audit_spider.site.routes import WAYS
from audit_spider.site.siblings import Sibling, Standing
from audit_spider.site.view import Site


def reach(site: Site, host: str) -> str:
    """How the target leads to a host: one of WAYS, `none`, or `unknown` if a file is unread."""
    how = site.routes[host].how if host in site.routes else "none"
    return "unknown" if how == "none" and not site.indexes_settled else how


def is_invisible(site: Site, sibling: Sibling) -> bool | None:
    """Whether a live sibling has no sitemap and no file names it. None if we cannot tell."""
    if sibling.standing in (Standing.BLOCKED, Standing.UNKNOWN):
        return None
    if sibling.standing is not Standing.LIVE or not sibling.host:
        return False
    named = any(reach(site, name) in WAYS[:-1] for name in sibling.host.names)
    if named or sibling.host.roots:
        return False
    return True if sibling.host.sitemap == "absent" and site.indexes_settled else None
