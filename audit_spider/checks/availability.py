"""The site as a whole: whether it can be visited, and whether it gives its own address."""

from collections.abc import Iterator

from audit_spider.checks import causes, examined
from audit_spider.checks.registry import (
    ERROR,
    GOOGLE_SITEMAPS,
    GOOGLE_STATUS_CODES,
    WARNING,
    Area,
    Hit,
)
from audit_spider.core.certificates import CertificateFault
from audit_spider.core.model import Purpose, State
from audit_spider.core.scope import Profile
from audit_spider.core.words import joined
from audit_spider.formats import generators
from audit_spider.formats.generators import Generator
from audit_spider.site.base_url import wrong_base
from audit_spider.site.canonicals import is_a_copy
from audit_spider.site.outage import bad_certificates, why_down
from audit_spider.site.placements import asked_here, own_pages
from audit_spider.site.view import Site

area = Area(Profile.SURVEY, GOOGLE_STATUS_CODES, examined.answering)
address = Area(Profile.DISCOVERY, f"{GOOGLE_SITEMAPS}#general-guidelines", examined.base_url)

_NEW_CERTIFICATE = "Install a certificate from a public authority, such as Let's Encrypt."
_OWN_AUTHORITY = "For a private authority, or behind a proxy that inspects TLS, give --ca-bundle."
_FAULTS = {
    CertificateFault.EXPIRED: (
        "has expired",
        "Renew the certificate, and find out why it was not renewed automatically.",
    ),
    CertificateFault.NOT_YET_VALID: (
        "is not yet valid",
        "Serve one that is valid today, such as the previous one if that has not expired.",
    ),
    CertificateFault.WRONG_NAME: (
        "is for another name",
        "Get a certificate that includes this name, and make the server present it.",
    ),
    CertificateFault.MISSING_INTERMEDIATE: (
        "has an unknown issuer, probably because the intermediate certificate is missing",
        f"Serve the full chain (fullchain.pem). {_OWN_AUTHORITY}",
    ),
    CertificateFault.SELF_SIGNED: ("is self-signed", _NEW_CERTIFICATE),
    CertificateFault.UNTRUSTED: (
        "comes from an authority that is not trusted",
        f"{_NEW_CERTIFICATE} {_OWN_AUTHORITY}",
    ),
    CertificateFault.REVOKED: (
        "has been revoked",
        "Install a new certificate, made with a new key.",
    ),
    CertificateFault.OTHER: ("could not be verified", _NEW_CERTIFICATE),
}


@area.check(
    "site.down",
    ERROR,
    title="The site is down",
    why="Visitors get an error instead of the site. Search engines slow down at once, and drop its "
    "pages if this lasts for more than a few days.",
    fix="Open the site in a browser. Then check the domain's registration and DNS records, the web "
    "server, and the application and database behind it.",
    caused_by=[causes.STOPPED_ANSWERING],
)
def down(site: Site) -> Iterator[Hit]:
    """The name is gone, connections are refused twice over, or no page works and the home page
    gives a server error twice, an error page, an empty page, a server's stock page, a parking page,
    a notice of suspension or a redirect loop. On a target that is gated or watched, so does a home
    page that is not found or only lists a folder. A time-out, a bot wall, a 429, a 503 and silence
    while our own network is in doubt are unknown. It needs the full profile or --owner."""
    is_watched = site.scope.profile.reads_pages or site.scope.owner
    if is_watched and (why := why_down(site)):
        yield Hit(site.domain, why)


@area.check(
    "site.certificate",
    ERROR,
    title="The site's HTTPS certificate is not valid",
    why="Browsers show a full-page security warning instead of the site, and crawlers and feed "
    "readers refuse to connect.",
    fix=_NEW_CERTIFICATE,
    citation="https://www.rfc-editor.org/rfc/rfc9110#section-4.3.4",
    covers=examined.certificate,
    caused_by=[causes.STOPPED_ANSWERING],
)
def certificate(site: Site) -> Iterator[Hit]:
    """The certificate does not verify when robots.txt or the home page is fetched. An expired one
    on the twin with or without www is a warning. In a survey it needs --owner."""
    target = site.target
    if not site.scope.profile.reads_sitemaps and not site.scope.owner:
        return
    fetches = [found.fetch for found in (*target.robots_files, target.home) if found]
    for host, fault in bad_certificates(site, *fetches):
        what, fix = _FAULTS[fault]
        # A proxy that inspects our own traffic signs every site with an authority of its own.
        is_kept_out = site.evidence.network_in_doubt or target.robots.state is State.BLOCKED
        may_be_ours = is_kept_out and fault is CertificateFault.UNTRUSTED
        yield Hit(host, f"the certificate of {host} {what}", fix=fix, unknown=may_be_ours)
    for host, fault in bad_certificates(site, *site.evidence.of(Purpose.TWIN)):
        # Any other fault may only mean that the owner never uses that name.
        if fault is CertificateFault.EXPIRED:
            what, fix = _FAULTS[fault]
            yield Hit(host, f"the certificate of {host} {what}", fix=fix, severity=WARNING)


@address.check(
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
    signs = joined(list(dict.fromkeys(placement.clause for placement in wrong.placements)))
    message = f"it is served at {right}, but it is placed at {first.base} by {signs}"
    generator = _generator(site)
    fix = "Correct the base URL in your generator or CMS"
    if generator:
        fix = f"The site is made with {generator.name}. Correct {generator.setting}"
    fix += ", and publish again. "
    if is_a_copy(site):  # the setting may be shared with the public site
        fix += "Keep a test host's address out of the public build. For this host alone it is:"
    else:
        fix += "The address should be:"
    yield Hit(site.domain, message, fix=fix, paste=right, document=first.document)


def _generator(site: Site) -> Generator | None:
    examples = (fetch for fetch in asked_here(site) if fetch.parent)
    pages = (*own_pages(site)[:3], *map(site.artifacts.as_page, examples))
    html = [found.document for found in pages if found.document]
    return generators.recognise(
        *(page.generator for page in html),
        *(found.document.generator for found in site.feeds if found.document),
        *(document.generator for _, document in site.target.tree.documents()),
        *(" ".join(page.scripts + page.styles) for page in html),
    )
