"""The URLs that a host names in its sitemaps, feeds, llms.txt and pages."""

from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import State
from audit_spider.formats.feed import Feed
from audit_spider.formats.llms import LlmsTxt
from audit_spider.formats.markup import link_texts
from audit_spider.formats.page import Page
from audit_spider.formats.sitemap import Sitemap
from audit_spider.site.artifacts import Artifact
from audit_spider.site.hosts import Host
from audit_spider.site.view import Site


class Link(NamedTuple):
    url: str
    source: str
    label: str = ""


def listed(site: Site, host: Host) -> Iterator[Link]:
    for found, sitemap in host.tree.lists():
        for entry in sitemap.entries:
            for url in (entry.url, *entry.alternates):
                yield Link(urls.resolve(found.url, url) or url, "sitemap")
    for source, _, listing in site.link_lists(host):
        yield from (Link(url, source, listing.titles.get(url, "")) for url in listing.links)


def linked(found: Artifact[Page]) -> Iterator[Link]:
    document, response = found.document, found.fetch.response
    if not document or not response:
        return
    yield from (Link(url, "link_header") for url in document.header_links)
    if document.html:
        texts = link_texts(response, found.url)
        yield from (Link(url, "link", text) for url, text in texts.items())
        yield from (Link(url, "link") for url in document.hreflang)
        if document.refreshes_to:
            yield Link(document.refreshes_to, "redirect")


def gap(site: Site, host: Host) -> str | None:
    """Why the host may have documents that its files did not show us."""
    if host.robots.state is State.NO_SITE:
        return "it has no address"
    if host.home and not host.home.state.settled:
        return host.home.why
    files: list[Artifact[Sitemap | Feed | LlmsTxt]] = list(host.tree.files.values())
    for found in (*files, *site.feeds_of(host), *site.llms_of(host)):
        # Many servers refuse a path that they lack, so a refused guess is no gap.
        is_refused_guess = not found.fetch.parent and (
            found.status in (400, 403) or found.disallowed
        )
        if not found.state.settled and not is_refused_guess:
            return f"{found.fetch.url}: {found.why}"
        if found.document and not found.document.complete:
            return f"{found.url} was read only in part"
    return None if host.sitemaps_settled else "not every sitemap could be read"
