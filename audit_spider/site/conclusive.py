"""Whether enough of a site was read for a gate to pass on."""

from enum import StrEnum, auto

from audit_spider.core.model import ANSWERED, Profile
from audit_spider.site.view import Site


class Unchecked(StrEnum):
    """Why a site is not conclusive."""

    ROBOTS_UNREAD = auto()
    NOTHING_READ = auto()
    NO_PAGE_EXAMINED = auto()
    INTERNAL_ERROR = auto()


def unchecked(site: Site) -> Unchecked | None:
    target = site.target
    if site.config.profile is Profile.SURVEY:
        return None if target.robots.state in ANSWERED else Unchecked.ROBOTS_UNREAD
    asked = [target.home, *target.tree.files.values(), *site.pages.values()]
    if not any(found and found.document for found in asked):
        return Unchecked.NOTHING_READ
    if site.pages and not any(found.document or found.broken for found in site.pages.values()):
        return Unchecked.NO_PAGE_EXAMINED
    if site.config.stands_in and _built_for_elsewhere(site):
        return Unchecked.NO_PAGE_EXAMINED
    return None


def _built_for_elsewhere(site: Site) -> bool:
    """The sitemaps lead only to pages that a stand-in does not answer for: a wrong base URL."""
    tree = site.target.tree
    unread = (found for found in tree.files.values() if found.out_of_scope)
    lists_pages = any(len(document.entries) for _, document in tree.lists())
    if not site.pages or not (lists_pages or any(site.is_family(found.host) for found in unread)):
        return False
    listed = (key for key, one in site.inventory.sample.items() if "sitemap" in one.documents)
    return all(site.pages[key].out_of_scope for key in listed)
