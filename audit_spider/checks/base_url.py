"""Whether a site gives its own address."""

from collections.abc import Iterator

from audit_spider.checks import examined
from audit_spider.checks.registry import ERROR, GOOGLE_SITEMAPS, Area, Hit
from audit_spider.core.model import Purpose
from audit_spider.core.scope import Profile
from audit_spider.formats import generators
from audit_spider.formats.generators import Generator
from audit_spider.site.base_url import wrong_base
from audit_spider.site.placements import own_pages
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, f"{GOOGLE_SITEMAPS}#general-guidelines", examined.base_url)


@area.check(
    "site.wrong-base-url",
    ERROR,
    title="The site tells search engines that it lives at another address",
    why="The site was built with the wrong base URL, the address from which its links are made. "
    "Search engines are sent to that other address, and the real pages can drop out of results.",
    fix="Set the base URL in your generator or CMS to the public address, and publish again.",
)
def wrong_base_url(site: Site) -> Iterator[Hit]:
    """Sitemaps, feeds, canonical links and Sitemap lines are weighed together. The other host need
    not answer: its name can show it to be a test host, or the pages that are placed there turn out
    to be here. A sitemap on a CDN, and a host that vouches for the sitemap, do not count."""
    wrong = wrong_base(site)
    if not wrong:
        return
    first, right = wrong.placements[0], site.target.front_page
    *others, last = dict.fromkeys(placement.clause for placement in wrong.placements)
    signs = f"{', '.join(others)} and {last}" if others else last
    message = f"it is served at {right}, but it is placed at {first.base} by {signs}"
    generator = _generator(site)
    fix = "Correct the base URL in your generator or CMS"
    if generator:
        fix = f"The site is made with {generator.name}. Correct {generator.setting}"
    fix += ", and publish again. The address should be:"
    yield Hit(site.domain, message, fix=fix, paste=right, document=first.document)


def _generator(site: Site) -> Generator | None:
    asked_here = (fetch for fetch in site.evidence.of(Purpose.HERE) if fetch.parent)
    pages = (*own_pages(site)[:3], *map(site.artifacts.as_page, asked_here))
    html = [found.document for found in pages if found.document]
    return generators.recognise(
        *(page.generator for page in html),
        *(found.document.generator for found in site.feeds if found.document),
        *(document.generator for _, document in site.target.tree.documents()),
        *(" ".join(page.scripts + page.styles) for page in html),
    )
