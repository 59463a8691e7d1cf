"""Clear signs that a site cannot be visited. What may be meant for us alone is none."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.certificates import CertificateFault, fault_of
from audit_spider.core.model import (
    NO_SUCH_HOST,
    NOT_ASKED,
    Exchange,
    Failure,
    Fetch,
    Purpose,
    Reason,
    Response,
    State,
)
from audit_spider.core.words import in_words
from audit_spider.formats import body, vacancy
from audit_spider.formats.answers import Kind
from audit_spider.formats.page import Page
from audit_spider.formats.robots import Robots
from audit_spider.site.artifacts import Artifact
from audit_spider.site.view import Site

CLEAR_FAILURES = (Reason.REFUSED, Reason.TLS_CERTIFICATE)

_FILES_OF_A_MIRROR = 3
_DATABASE = re.compile(rb"database|datenbank|base de d(?:onn|atos|ados)|mysql|sqlstate", re.I)


class BadCertificate(NamedTuple):
    host: str
    fault: CertificateFault


class Outage(NamedTuple):
    why: str
    clear: bool  # a bad answer, where a time-out or a wall would leave us in doubt
    fix: str | None = None


def why_down(site: Site) -> str | None:
    """Why the site is clearly down, in words. None if it is up, or if that cannot be told."""
    robots, home = site.target.robots, site.target.home
    notice = _notice(home)
    page_of_notice = home.document if home and notice else None
    if any(_is_a_real_page(found, page_of_notice) for found in site.pages):
        return None
    if notice:
        return f"its home page shows {notice}"
    if home and (fault := _fault_of(home)):
        others = sum(bool(_fault_of(page)) and page.url != home.url for page in site.pages)
        if others:
            return f"its home page {fault}, and the other pages that we tried ({others:,}) fail too"
        if not home.document or home.document.html:  # a lone empty page may be meant
            return f"its home page {fault}"
    if home and (why := _why_without_pages(site, home)):
        return why
    if not (home and home.fetch.response):  # while robots.txt fails, we may fetch no page
        if _reports_database_error(robots):
            return "even its robots.txt answers with a database error"
        if notice := _notice(robots):
            return f"even its robots.txt shows {notice}"
    if site.evidence.network_in_doubt:
        return None
    if robots.state is State.NO_SITE:
        return f"the name {site.domain} has no address in the DNS"
    if home and home.reason in NO_SUCH_HOST:
        return f"its home page redirects to {home.host}, which has no address in the DNS"
    again = site.evidence.fetches.get((Purpose.REPEAT, robots.fetch.url))
    if _refused(robots.fetch) and _refused(again):
        return "its server refused every connection"
    return None


def _notice(found: Artifact[object] | None) -> str | None:
    response = found.fetch.response if found and not found.may_differ else None
    return vacancy.notice_in(response) if response else None


def _is_a_real_page(found: Artifact[Page], notice: Page | None) -> bool:
    page = found.document
    if not page or not page.html or found.kind is Kind.NOT_FOUND:
        return False
    is_the_servers = vacancy.is_stock(page.title) or vacancy.is_listing(page.title)
    return not is_the_servers and not (notice and page.resembles(notice))


def _fault_of(found: Artifact[Page]) -> str | None:
    if found.outage:
        return f"answers with {found.why}"
    if found.document and found.fetch.response and not found.fetch.response.body.size:
        return "is empty"
    return "redirects without end" if found.loops else None


def _why_without_pages(site: Site, home: Artifact[Page]) -> str | None:
    """Say what a site has in place of pages, if the user answers for it.

    Many a stranger's host, and many a listed one, only serves files or programs.
    """
    scope = site.scope
    if site.label or scope.site_dir or not (scope.owner or scope.whole or scope.periodic):
        return None
    if not scope.profile.reads_pages or site.target.moved_to or not site.target.sitemaps_settled:
        return None
    others = [found for found in site.pages if found.url != home.url]
    if any(found.may_differ for found in (home, *others)):
        return None
    if home.document and vacancy.is_listing(home.document.title):
        served = {found.document.text_digest for found in others if found.document}
        is_a_mirror = len(served - {home.document.text_digest}) >= _FILES_OF_A_MIRROR
        return None if is_a_mirror else "its home page is the server's list of a folder's files"
    if all(found.kind is Kind.NOT_FOUND for found in (home, *others)):
        too = f", and so are the other pages that we tried ({len(others):,})" if others else ""
        return f"its home page is not found{too or ', and nothing leads to another page'}"
    return None


def _reports_database_error(robots: Artifact[Robots]) -> bool:
    """Whether robots.txt answers with a database error, which befalls all pages alike."""
    response = robots.fetch.response
    return bool(robots.outage and response and _DATABASE.search(body.head_of(response)))


def _refused(fetch: Fetch | None) -> bool:
    outcomes = [exchange.outcome for exchange in fetch.exchanges if exchange.sent] if fetch else []
    refusals = (isinstance(one, Failure) and one.reason is Reason.REFUSED for one in outcomes)
    return bool(outcomes) and all(refusals)


def bad_certificates(site: Site, *fetches: Fetch) -> Iterator[BadCertificate]:
    """The bad certificates of the site's own names, also where plain HTTP then served."""
    for fetch in fetches:
        for exchange in fetch.exchanges:
            outcome = exchange.outcome
            if not isinstance(outcome, Failure) or outcome.reason is not Reason.TLS_CERTIFICATE:
                continue
            if site.inventory.is_own(exchange.url):
                yield BadCertificate(urls.split(exchange.url).host, fault_of(outcome.detail))


def names_that_answer(site: Site) -> set[str]:
    """Of the target's name and its `www.` twin, those that sent a response, and no broken page."""
    answered = (one for one in _of_both_names(site) if isinstance(one.outcome, Response))
    names = {urls.split(exchange.url).host for exchange in answered}
    home = site.twin_home
    return names - {urls.split(home.fetch.url).host} if home and home.broken else names


def outage_of_name(site: Site, host: str) -> Outage | None:
    """Why the target's name or its twin does not answer. An expired certificate has its check."""
    fix = (
        f"Restore {host}, since links still lead there. If {urls.www_twin(host)} is the site's "
        "main name and serves the pages itself, a redirect to it is enough."
    )
    if (home := site.twin_home) and home.broken and urls.host_of(home.fetch.url) == host:
        return Outage(f"its home page answers with {home.why}", clear=True, fix=fix)
    asked = (one.outcome for one in _of_both_names(site) if urls.host_of(one.url) == host)
    outcome = next(asked, None)
    reason = outcome.reason if isinstance(outcome, Failure) else site.evidence.lookups.get(host)
    if not reason or reason in NOT_ASKED or host in names_that_answer(site):
        return None
    if isinstance(outcome, Failure) and fault_of(outcome.detail) is CertificateFault.EXPIRED:
        return None
    if reason in NO_SUCH_HOST:
        return Outage(f"the name {host} has no address in the DNS", clear=True, fix=fix)
    return Outage(f"{host} could not be reached: {in_words(reason)}", reason in CLEAR_FAILURES, fix)


def _of_both_names(site: Site) -> Iterator[Exchange]:
    for fetch in (site.target.robots.fetch, *site.evidence.of(Purpose.TWIN)):
        hosts = ((exchange, urls.host_of(exchange.url) or "") for exchange in fetch.exchanges)
        yield from (exchange for exchange, host in hosts if urls.same_site(host, site.domain))
