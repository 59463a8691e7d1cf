"""Changes in what a site's sitemaps list."""

from collections.abc import Iterator

from audit_spider.analysis.changes import Change, Kind, of_fact
from audit_spider.analysis.history import History
from audit_spider.checks.changes import URLS_KNOWN
from audit_spider.site.listing import ListChange
from audit_spider.site.snapshot import Snapshot


def changes(history: History, now: Snapshot, with_urls: bool) -> Iterator[Change]:
    if not now.row.sitemaps_read and not now.row.sitemap_urls:
        return
    old = history.last_that(*URLS_KNOWN)
    if old is None or not now.has_scope_of(old):
        return
    change = ListChange(old.listing, now.listing)
    if change.left_count or change.entered_count:
        yield _counts(old, now, change)._replace(since=old.started)
    if with_urls:
        yield from (one._replace(since=old.started) for one in _urls(old, now, change))


def _counts(old: Snapshot, new: Snapshot, change: ListChange) -> Change:
    before, after = old.listing.count, new.listing.count
    message = f"listed URLs: was {before:,}, now {after:,}"
    kind = Kind.NEW
    if not new.row.sitemaps_read:
        kind = Kind.BECAME_UNKNOWN if old.row.sitemaps_read else Kind.NOT_COMPARABLE
        message += " or more; the sitemaps were read only in part, which proves no loss"
    elif not old.row.sitemaps_read:
        kind = Kind.BECAME_KNOWN
        message += "; the old run read the sitemaps only in part"
    else:
        moved = change.moved_count
        message += (
            f"; {change.entered_count - moved:,} entered and {change.left_count - moved:,} left"
        )
        if moved:
            message += "; {:,} moved, such as {} to {}".format(moved, *change.a_move())
    return of_fact(new.domain, "sitemap_urls", new.domain, message, str(before), str(after), kind)


def _urls(old: Snapshot, new: Snapshot, change: ListChange) -> Iterator[Change]:
    """That a URL is not listed can be told only from sitemaps that were read whole."""
    for url, moved in change.left() if new.row.sitemaps_read else ():
        message = "moved to another address" if moved else "left the sitemaps"
        yield of_fact(new.domain, "url", url, message, before=url)
    for url, moved in change.entered() if old.row.sitemaps_read else ():
        message = "moved here from another address" if moved else "entered the sitemaps"
        yield of_fact(new.domain, "url", url, message, after=url)
