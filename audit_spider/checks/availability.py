"""Whether a site can be visited at all."""

from collections.abc import Iterator

from audit_spider.checks import causes, examined
from audit_spider.checks.registry import ERROR, GOOGLE, WARNING, Area, Hit
from audit_spider.core.certificates import CertificateFault
from audit_spider.core.model import Purpose
from audit_spider.core.scope import Profile
from audit_spider.site.outage import bad_certificates, why_down
from audit_spider.site.view import Site

area = Area(Profile.SURVEY, f"{GOOGLE}/http-network-errors", examined.answering)

_NEW_CERTIFICATE = "Install a certificate from a public authority, such as Let's Encrypt."
_FAULTS = {
    CertificateFault.EXPIRED: (
        "has expired",
        "Renew the certificate, and find out why it was not renewed automatically.",
    ),
    CertificateFault.NOT_YET_VALID: (
        "is not yet valid",
        "Serve the previous certificate until the new one's first day.",
    ),
    CertificateFault.WRONG_NAME: (
        "is for another name",
        "Get a certificate that includes this name, and make the server present it.",
    ),
    CertificateFault.MISSING_INTERMEDIATE: (
        "has an unknown issuer, probably because the intermediate certificate is missing",
        "Serve the full chain (fullchain.pem). For a private authority, give --ca-bundle.",
    ),
    CertificateFault.SELF_SIGNED: ("is self-signed", _NEW_CERTIFICATE),
    CertificateFault.UNTRUSTED: (
        "comes from an authority that is not trusted",
        f"{_NEW_CERTIFICATE} For a private authority, give --ca-bundle.",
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
    gives a server error twice, an error page, an empty page, a server's stock page or a redirect
    loop. A time-out, a bot wall, a 429, a 503 and silence while our own network is in doubt are
    unknown. It needs the full profile or --owner."""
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
    entrances = [found.fetch for found in (*target.robots_files, target.home) if found]
    for host, fault in bad_certificates(site, *entrances):
        what, fix = _FAULTS[fault]
        # A proxy that inspects our own traffic signs every site with an authority of its own.
        may_be_ours = site.evidence.network_in_doubt and fault is CertificateFault.UNTRUSTED
        yield Hit(host, f"the certificate of {host} {what}", fix=fix, unknown=may_be_ours)
    for host, fault in bad_certificates(site, *site.evidence.of(Purpose.TWIN)):
        # Any other fault may only mean that the owner never uses that name.
        if fault is CertificateFault.EXPIRED:
            what, fix = _FAULTS[fault]
            yield Hit(host, f"the certificate of {host} {what}", fix=fix, severity=WARNING)
