"""Whether the address that a page names as its own can stand for it."""

from collections.abc import Iterator

from audit_spider.checks import causes, examined
from audit_spider.checks.causes import Template
from audit_spider.checks.registry import ANY_PAGE, ERROR, GOOGLE, WARNING, Area, Hit
from audit_spider.core import urls
from audit_spider.core.scope import Profile
from audit_spider.formats.page import Page
from audit_spider.formats.problems import quoted
from audit_spider.site import canonicals
from audit_spider.site.artifacts import Artifact
from audit_spider.site.inventory import Listing
from audit_spider.site.view import Site

_DUPLICATES = f"{GOOGLE}/consolidate-duplicate-urls"
area = Area(Profile.FULL, f"{_DUPLICATES}#best-practices", examined.canonical)


@area.check(
    "agreement.canonical-broken",
    ERROR,
    title="A page names a dead address as its own",
    why="A page's canonical link tells search engines which address to show in its place. There "
    "is no public page at this one, so they may show neither.",
    fix="Correct the canonical link. Mostly it should be the page's own address on the public "
    "site. If the link is right, restore the page that it names.",
    caused_by=[causes.PAGES_LOST],
    pages=ANY_PAGE,
)
def broken(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """The canonical URL is gone, is a soft 404, gave a server error twice, or is on a staging or
    placeholder host. One on another organisation's site is not asked for, and a page that says
    noindex is not judged."""
    fault = None if listing.number in site.aliases else canonicals.fault_of(site, found)
    if fault and fault.is_broken:
        yield from _of_the_canonical(site, found, fault)


@area.check(
    "agreement.canonical-conflict",
    WARNING,
    title="A page gives conflicting signs of its own address",
    why="A page's canonical link tells search engines which address to show for it. When the "
    "signs disagree they choose for themselves, and may choose the wrong one or none.",
    fix="Give the page one canonical link, to an address that answers 200, may be indexed and "
    "names itself.",
    caused_by=[causes.PAGES_LOST, causes.HTTP_URLS],
    pages=ANY_PAGE,
)
def conflict(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """The page has several canonicals that differ, or its canonical redirects, says noindex or
    names yet another address. So does a home page that is in no sitemap and names another host."""
    page = found.document
    if not page or not page.canonicals or page.refreshes_to or listing.number in site.aliases:
        return
    if fault := canonicals.fault_of(site, found):
        if not fault.is_broken:
            yield from _of_the_canonical(site, found, fault)
    elif page.canonical is None:
        if site.inventory.is_inside(found.url) and not page.noindex_for(site.scope.agents):
            named = " and ".join(list(dict.fromkeys(page.canonicals))[:3])
            message = f"it has canonical links that differ: {named}"
            template, hosts = Template("several", found.url), urls.hosts_of(*page.canonicals)
            yield Hit(found.url, message, template=template, mentions=hosts)
    elif _is_home_page_that_points_away(site, listing, found, page.canonical):
        message = f"the home page names another host as its own: its canonical is {page.canonical}"
        fix = (
            "If this is the site's main address, make it the canonical. If the site has moved, "
            "redirect to its new address instead."
        )
        yield Hit(found.url, message, fix=fix, mentions=urls.hosts_of(page.canonical))


@area.check(
    "page.invalid-url",
    WARNING,
    title="A page's canonical or alternate link is not a valid URL",
    why="Search engines and feed readers ignore the link, so the page names no address of its own, "
    "or loses a language version or its feed.",
    fix="Correct how the template joins the base URL and the path.",
    pages=ANY_PAGE,
)
def invalid_url(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """The href of a canonical or alternate link cannot be resolved, as when two URLs run together.
    The address of an app, such as android-app://, is fine."""
    page = found.document
    if page and page.unusable and site.inventory.is_inside(found.url):
        said = (f"its {kind} link is {quoted(href)}" for kind, href in page.unusable.items())
        yield Hit(found.url, "; ".join(said), template=Template(" ".join(page.unusable), found.url))


def _of_the_canonical(site: Site, found: Artifact[Page], fault: canonicals.Fault) -> Iterator[Hit]:
    canonical = found.document.canonical if found.document else None
    if canonical and site.inventory.is_inside(found.url):
        leads_back = fault.words == f"redirects to {found.url}"
        fix = (
            "Write the address that answers in canonical links and sitemaps. Remove the redirect "
            "instead only if it is a mistake."
        )
        yield Hit(
            found.url,
            f"its canonical {canonical} {'redirects back to it' if leads_back else fault.words}",
            fix=fix if leads_back else None,
            unknown=fault.kind == "host",
            mentions=urls.hosts_of(canonical),
            template=Template(fault.kind, found.url),
        )


def _is_home_page_that_points_away(
    site: Site, listing: Listing, found: Artifact[Page], canonical: str
) -> bool:
    if listing.key != site.target.front_page or "sitemap" in listing.documents:
        return False
    is_own = site.inventory.is_own
    return is_own(found.url) and not is_own(canonical) and not canonicals.is_a_copy(site)


@area.check(
    "agreement.canonical-in-body",
    WARNING,
    title="A page's canonical link is in the wrong place",
    why="Search engines read the canonical link, which gives a page's preferred address, only "
    "inside <head>. This one stands in <body>, so they ignore it.",
    fix="Check that the link names the right public address, and then move it into <head>. If it "
    "is there already, look above it for a tag such as <div> or <img>, which ends the head early.",
    citation=f"{_DUPLICATES}#rel-canonical-link-method",
    covers=examined.page(None),
    pages=ANY_PAGE,
)
def in_body(site: Site, listing: Listing, found: Artifact[Page]) -> Iterator[Hit]:
    """It is not said of a page that also has a canonical in its head or its Link header."""
    page = found.document
    misplaced = page.canonical_in_body if page and not page.canonicals else None
    if misplaced and site.inventory.is_inside(found.url):
        message = f"its canonical link to {misplaced} comes after the head has ended"
        yield Hit(found.url, message, template=Template("", found.url))
