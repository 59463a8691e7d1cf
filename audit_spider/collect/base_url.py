"""Asking a site's own host for what its files place on another one."""

from functools import partial

from audit_spider.collect.visit import Visit
from audit_spider.core.model import Purpose
from audit_spider.site.placements import here, own_entries, placements
from audit_spider.site.tree import children
from audit_spider.site.view import Site

_MAX_FILES = 2  # of each kind


async def ask_here(visit: Visit) -> None:
    """It sends nothing for a site whose files stay on its own host."""
    site = Site(visit.artifacts)
    for url in await visit.compute(partial(_stray_sitemaps, site)):
        fetch = await visit.get(Purpose.HERE, here(site, url), copy_of=Purpose.SITEMAP)
        copy = await visit.compute(partial(visit.artifacts.as_sitemap, fetch))
        if child := next(children(copy), None):
            await visit.get(Purpose.HERE, here(site, child), copy_of=Purpose.SITEMAP)
    for url in await visit.compute(partial(_stray_feeds, site)):
        await visit.get(Purpose.HERE, here(site, url), copy_of=Purpose.FEED)
    for placement in await visit.compute(partial(placements, site)):
        for url in placement.examples:
            await visit.get(Purpose.HERE, url, placement.document)
            await visit.get(Purpose.CONTROL, site.inventory.control_url)


def _stray_sitemaps(site: Site) -> list[str]:
    if own_entries(site):
        return []
    return [url for url in site.target.tree.files if not site.inventory.is_own(url)][:_MAX_FILES]


def _stray_feeds(site: Site) -> list[str]:
    announced = (found.fetch.url for found in site.feeds)
    return [url for url in announced if not site.inventory.is_own(url)][:_MAX_FILES]
