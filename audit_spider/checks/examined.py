"""Whether a run looked at what a finding is about. Only then does its absence mean "fixed"."""

import itertools
from collections.abc import Callable
from enum import Enum, auto

from audit_spider.core import urls
from audit_spider.core.model import ANSWERED, NO_SUCH_HOST, Response, State, Verdict
from audit_spider.site import visibility
from audit_spider.site.coverage import saw_every_link
from audit_spider.site.hosts import Host
from audit_spider.site.siblings import Standing
from audit_spider.site.view import Site


class Examined(Enum):
    YES = auto()
    UNKNOWN = auto()  # we asked, and could not tell
    OUTSIDE = auto()  # we did not ask


Covers = Callable[[Site, str, str | None], Examined]
"""Takes the site, and the finding's subject and document."""

_UNREAD = (Standing.BLOCKED, Standing.UNKNOWN)


def _known(condition: object) -> Examined:
    return Examined.YES if condition else Examined.UNKNOWN


def _by_host(site: Site, place: str, known: Callable[[Host], object]) -> Examined:
    name = urls.host_of(place) or place
    for host in site.hosts:
        if name in host.names or name == host.robots.host:
            return _known(known(host))
    sibling = next((s for s in site.siblings if s.candidate.host == name), None)
    unread = sibling and sibling.standing in _UNREAD
    reachable = site.target.robots.state in ANSWERED
    return Examined.UNKNOWN if unread or not reachable else Examined.OUTSIDE


def robots(site: Site, subject: str, document: str | None) -> Examined:
    return _by_host(
        site, document or subject, lambda h: all(f.state in ANSWERED for f in h.robots_files)
    )


def robots_and_home(site: Site, subject: str, document: str | None) -> Examined:
    return _by_host(site, subject, lambda host: host.robots.state in ANSWERED and host.home_page)


def host_sitemap(site: Site, subject: str, document: str | None) -> Examined:
    if urls.parse(subject) and not site.pages:  # a folder's sitemap shows only by its pages
        return Examined.OUTSIDE
    return _by_host(site, subject, lambda host: host.sitemap != "unknown")


def sitemap_file(site: Site, subject: str, document: str | None) -> Examined:
    if found := site.sitemaps_by_url.get(subject):
        return _known(found.document)
    return _no_longer_listed(site, document or subject)


def sitemap_content(site: Site, subject: str, document: str | None) -> Examined:
    if (inner := site.sitemaps_by_url.get(subject)) and not inner.document:
        return Examined.UNKNOWN  # a nested index that could not be read is not known to be one
    if found := site.sitemaps_by_url.get(document or subject):
        return _known(found.document and found.document.complete)
    return _no_longer_listed(site, document or subject)


def sitemap_scope(site: Site, subject: str, document: str | None) -> Examined:
    files = site.robots_by_host.get(urls.host_of(subject) or "", [])
    if not all(found.state.settled for found in files):
        return Examined.UNKNOWN
    return sitemap_content(site, subject, document)


def _no_longer_listed(site: Site, url: str) -> Examined:
    if not site.is_family(urls.host_of(url) or ""):
        # Any host may have named it, also a sibling that gave no answer this time.
        unread = any(s.host and s.standing in _UNREAD for s in site.siblings)
        return _known(not unread and all(host.sitemaps_settled for host in site.hosts))
    return _by_host(site, url, lambda host: host.sitemaps_settled)


def sibling(site: Site, subject: str, document: str | None) -> Examined:
    found = next((s for s in site.main.siblings if s.candidate.host == subject), None)
    if found is None or found.standing in (Standing.NO_SITE, Standing.WILDCARD):
        return Examined.OUTSIDE
    if found.standing is Standing.NOT_PUBLIC and found.candidate.source == "user":
        return Examined.OUTSIDE  # it is meant to be found, so to close it mends nothing
    return _known(visibility.is_invisible(site.main, found) is not None)


def staging(site: Site, subject: str, document: str | None) -> Examined:
    found = next((s for s in site.main.siblings if s.candidate.host == subject), None)
    if found is None:
        return Examined.OUTSIDE
    return _known(found.standing not in _UNREAD or found.detail in ("http_401", "http_403"))


def edge(site: Site, subject: str, document: str | None) -> Examined:
    verdicts = [c.verdict for c in site.comparisons if c.url == subject]
    return _known(verdicts and verdicts[0] not in (Verdict.INCONCLUSIVE, Verdict.VARIES))


def home(site: Site, subject: str, document: str | None) -> Examined:
    return _known(site.target.home_page and site.target.sitemaps_settled)


def source_read(site: Site, source: str) -> bool:
    """Whether all of the target's sitemaps, feeds or llms.txt files were read whole."""
    if source == "sitemap":
        return site.target.sitemap == "absent" or site.target.tree.whole
    files = site.feeds if source == "feed" else site.llms
    home_page = site.target.home
    announced = source != "feed" or bool(home_page and home_page.state.settled)
    read = (f.document.complete if f.document else f.state is State.ABSENT for f in files)
    return announced and bool(files) and all(read)


def source_file(source: str) -> Covers:
    return lambda site, subject, document: _known(source_read(site, source))


def listed_url(source: str) -> Covers:
    """The coverage test for checks of every listed URL, sampled or not."""

    def covers(site: Site, subject: str, document: str | None) -> Examined:
        if hash(urls.comparable(subject)) not in site.inventory.keys(source):
            return _known(source_read(site, source))
        rules = site.artifacts.robots(urls.split(subject).origin)
        return _known(rules and rules.state.settled)

    return covers


def feed_and_sitemap(site: Site, subject: str, document: str | None) -> Examined:
    return _known(source_read(site, "feed") and site.target.tree.whole)


def page(source: str | None) -> Covers:
    """The coverage test for checks of the sampled pages, of one source or of any.

    A listed page is fixed by a good answer, or by leaving a list that was read whole.
    """

    def covers(site: Site, subject: str, document: str | None) -> Examined:
        key = urls.comparable(subject)
        if source and source_read(site, source) and hash(key) not in site.inventory.keys(source):
            return Examined.YES
        if (found := site.pages.get(key)) is None:
            read = source_read(site, source) if source else site.pages
            return Examined.OUTSIDE if read else Examined.UNKNOWN
        still_listed = not source or hash(key) in site.inventory.keys(source)
        if found.document and found.document.not_rendered:
            return Examined.UNKNOWN
        # A server error hides a page's other faults; it does not mend them.
        return _known(still_listed and (found.document or found.state is State.ABSENT))

    return covers


def unlisted_page(site: Site, subject: str, document: str | None) -> Examined:
    if not site.target.tree.whole:
        return Examined.UNKNOWN
    listed = site.inventory.keys("sitemap")
    if {hash(urls.page_key(subject) + end) for end in ("", "/", "/index.html")} & listed:
        return Examined.YES
    return page(None)(site, subject, document)


def canonical(site: Site, subject: str, document: str | None) -> Examined:
    """The coverage test for a page together with the address that it names as its canonical."""
    found = site.pages.get(urls.comparable(subject))
    named = found.document.canonical if found and found.document else None
    of_the_page = page(None)(site, subject, document)
    if of_the_page is not Examined.YES or not named or not site.is_family(urls.split(named).host):
        return of_the_page
    return page(None)(site, named, None)


def link(site: Site, subject: str, document: str | None) -> Examined:
    """A link is mended when its URL answers, or when no page has it any more."""
    found = site.pages.get(urls.comparable(subject))
    if found and not (found.document or found.broken or found.loops):
        return Examined.UNKNOWN
    number = site.all_pages.log.numbers.get(urls.comparable(subject))
    if number is not None and site.graph.inlinks[number]:
        return Examined.YES if found else Examined.OUTSIDE
    if (found and found.document and not found.moved) or saw_every_link(site):
        return Examined.YES
    return page(None)(site, document, None) if document else Examined.OUTSIDE


def every_link(site: Site, subject: str, document: str | None) -> Examined:
    if site.graph.leads_to(urls.comparable(subject)) or saw_every_link(site):
        return _known(site.target.sitemaps_settled)
    return Examined.UNKNOWN if site.scope.whole else Examined.OUTSIDE


def stray(site: Site, subject: str, document: str | None) -> Examined:
    return every_link(site, subject, document) if site.scope.site_dir else Examined.OUTSIDE


def hreflang(site: Site, subject: str, document: str | None) -> Examined:
    inventory = site.inventory
    others = inventory.binding_alternates(urls.comparable(subject))
    if others is None or any(inventory.binding_alternates(other) is None for other in others):
        return Examined.OUTSIDE
    return _known(site.target.sitemaps_settled)


def answering(site: Site, subject: str, document: str | None) -> Examined:
    """Whether the site is known to be up. Only a page that works shows that."""
    if site.target.home is None and not site.scope.profile.reads_sitemaps:
        return _known(site.target.robots.state in ANSWERED)
    pages = itertools.chain([site.target.home], site.pages)
    return _known(any(found and found.document for found in pages))


def certificate(site: Site, subject: str, document: str | None) -> Examined:
    exchanges = (one for fetch in site.evidence.fetches.values() for one in fetch.exchanges)
    answered = (urls.split(one.url) for one in exchanges if isinstance(one.outcome, Response))
    return _known(any(url.scheme == "https" and url.host == subject for url in answered))


def base_url(site: Site, subject: str, document: str | None) -> Examined:
    if document and document not in site.sitemaps_by_url and not site.pages:
        return Examined.OUTSIDE  # it showed in a feed or a page, and this profile reads neither
    return home(site, subject, document)


def twin(site: Site, subject: str, document: str | None) -> Examined:
    files = filter(None, (site.twin, site.target.robots))
    no_answer = site.evidence.lookups.get(subject) not in (None, *NO_SUCH_HOST)
    return _known(all(found.state.settled for found in files) and not no_answer)


def assets(site: Site, subject: str, document: str | None) -> Examined:
    page = site.landing(site.target)
    return _known(page and page.document and site.target.robots.state in ANSWERED)


def former_pages(site: Site, subject: str, document: str | None) -> Examined:
    return Examined.YES if site.moves.sizes[subject] else Examined.OUTSIDE
