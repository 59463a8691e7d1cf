"""How a page stands with search engines, in one word."""

from enum import StrEnum, auto

from audit_spider.core import urls
from audit_spider.core.model import Reason
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.view import Site


class Standing(StrEnum):
    INDEXABLE = auto()
    REDIRECTS = auto()
    HIDDEN = auto()  # by robots.txt, a noindex, or a canonical that names another page
    BROKEN = auto()
    EMPTY = auto()  # until a script fills it, which may also hide it
    UNREAD = auto()


def standing(site: Site, found: Artifact[Page], is_disallowed: bool) -> Standing:
    page = found.document
    if found.broken or found.loops or site.inventory.soft_404(found):
        return Standing.BROKEN
    if not page:
        if found.reason == Reason.NOT_FOLLOWED:
            return Standing.REDIRECTS
        return Standing.HIDDEN if is_disallowed else Standing.UNREAD
    if found.moved or page.refreshes_to:
        return Standing.REDIRECTS
    points_away = page.canonical and urls.comparable(page.canonical) != urls.comparable(found.url)
    if is_disallowed or points_away or page.noindex_for(site.scope.agents):
        return Standing.HIDDEN
    return Standing.EMPTY if page.is_unknown else Standing.INDEXABLE
