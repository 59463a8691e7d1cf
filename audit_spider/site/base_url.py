"""Whether a site was built for another address than the one that serves it.

A site may rightly speak of another host: it keeps its sitemap on a CDN, or lists a sister site's
pages. So where its files place it is weighed against what is known of that host, and against
whether the very same pages are here.
"""

from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import Purpose, Reason, State
from audit_spider.formats import hostkinds, placeholders
from audit_spider.formats.hostkinds import HostKind
from audit_spider.site.canonicals import is_a_copy
from audit_spider.site.placements import Placement, Signal, own_entries, placements
from audit_spider.site.view import Site


class WrongBase(NamedTuple):
    host: str
    placements: list[Placement]


def wrong_base(site: Site) -> WrongBase | None:
    """The other address for which the site was built, if there is one."""
    by_host: dict[str, list[Placement]] = {}
    for placement in placements(site):
        by_host.setdefault(placement.host, []).append(placement)
    for host, found in by_host.items():
        other = _OtherHost(site, host, found)
        if not other.is_the_real_site and any(map(other.is_wrong_by, found)):
            return WrongBase(host, found)
    return None


class _OtherHost:
    """A host on which the site's files place it."""

    def __init__(self, site: Site, host: str, found: list[Placement]) -> None:
        self._site = site
        self._host = host
        self._placements = found
        self._kind = hostkinds.kind_of(host, site.domain)
        self._robots = site.robots_by_host.get(host, [])

    def is_wrong_by(self, placement: Placement) -> bool:
        match placement.signal:
            case Signal.REDIRECT:
                return self._is_for_testing
            case Signal.CANONICAL:
                return self._wrong_by_canonicals(placement)
            case Signal.SITEMAP if self._declares_the_sitemap:
                # A copy of the site serves the same robots.txt, and so seems to vouch.
                return self._is_internal_name and self._pages_are_here(placement)
            case Signal.SITEMAP:
                lists_nothing_here = own_entries(self._site) == 0
                return self._pages_are_here(placement) or (self._is_suspect and lists_nothing_here)
            case Signal.UNDECLARED_COPY:
                # A country site may share its group's sitemap, and then its home page says so.
                shared = self._home_is_its_own_canonical
                return self._is_suspect or (self._pages_are_here(placement) and not shared)
            case Signal.TWIN:
                return True
            case Signal.PREFIX:
                return self._pages_are_here(placement) and not self._declares_the_sitemap
            case Signal.CANONICAL_PREFIX:
                there = self._site.artifacts.page(placement.base, Purpose.HERE)
                return there is not None and (there.broken or there.reason == Reason.REFUSED)
            case Signal.FEED:
                return self._is_unreachable_name or self._pages_are_here(placement)
            case Signal.SITEMAP_LINE:
                # The checks of robots.txt report a private or placeholder line on its own.
                return self._kind is HostKind.STAGING and self._holds_no_other_site(placement)
            case Signal.INDEX:
                return self._is_no_public_name and self._holds_no_other_site(placement)

    def _wrong_by_canonicals(self, placement: Placement) -> bool:
        if self._is_suspect:
            return True
        if self._home_is_its_own_canonical:
            return False  # a blog whose posts all first appeared elsewhere
        if self._site.target.moved_to == self._host and not self._site.scope.stands_in:
            return False  # a static host can announce a move only by a meta refresh
        confirmed = placement.size > 1 or len(self._placements) > 1
        return confirmed or own_entries(self._site) <= 1

    @property
    def is_the_real_site(self) -> bool:
        """Whether the target sends its visitors there, or is itself only a copy for testing."""
        target = self._site.target
        redirects_there = target.home and target.home.host == self._host
        if redirects_there and self._kind is not HostKind.OWN:
            return is_a_copy(self._site) or not self._is_for_testing
        if self._site.inventory.is_own_host(self._host):
            return False  # only the path or the port is in question
        return is_a_copy(self._site) and not self._is_no_public_name

    @property
    def _is_for_testing(self) -> bool:
        """Whether it is a test host. A product for developers may well live at dev.example.com."""
        return self._is_no_public_name and not self._host.startswith("dev.")

    @property
    def _is_unreachable_name(self) -> bool:
        """Whether it is a local name or a placeholder, such as localhost or your-site.com."""
        return placeholders.kind_of(self._host, self._site.domain) is not None

    @property
    def _is_no_public_name(self) -> bool:
        return self._is_unreachable_name or self._kind is HostKind.STAGING

    @property
    def _is_internal_name(self) -> bool:
        """Whether the name is not public, or is a platform's, such as shop-1234.herokuapp.com."""
        return self._is_no_public_name or self._kind is HostKind.PLATFORM

    @property
    def _is_suspect(self) -> bool:
        """Whether nobody would send crawlers there on purpose."""
        closed = any(found.status == 401 or found.state is State.NO_SITE for found in self._robots)
        return closed or self._is_internal_name or self._redirects_here

    @property
    def _redirects_here(self) -> bool:
        return any(self._site.inventory.is_own(found.url) for found in self._robots)

    @property
    def _declares_the_sitemap(self) -> bool:
        """Whether its own robots.txt names the sitemap that lists it: real cross-submission."""
        claims = (claim for claim in self._site.claims if claim.host == self._host)
        return any(claim.vouched for claim in claims) and not self._redirects_here

    @property
    def _home_is_its_own_canonical(self) -> bool:
        home = self._site.landing(self._site.target)
        canonical = home.document.canonical if home and home.document else None
        return canonical is not None and self._site.inventory.is_own(canonical)

    def _holds_no_other_site(self, placement: Placement) -> bool:
        """Whether the sitemaps there give crawlers nothing of this site, nor of any other."""
        if own_entries(self._site):
            return False
        return not placement.examples or self._pages_are_here(placement)

    def _pages_are_here(self, placement: Placement) -> bool:
        """Whether most of the pages that are placed there answer on the site's own host."""
        site, control = self._site, self._site.inventory.control
        answered = 0
        for url in placement.examples:
            found = site.artifacts.page(url, Purpose.HERE)
            if found and found.document and urls.page_key(found.url) == urls.page_key(url):
                is_catch_all = control is not None and found.document.resembles(control)
                answered += 0 if is_catch_all else 1
        return answered * 2 > len(placement.examples)
