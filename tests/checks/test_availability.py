"""A site that is down or has a bad certificate, and the answers that prove neither."""

import pytest
from support import requested
from support.memory import MemorySource, findings, visited
from support.sites import GOOD, altered, causes

from audit_spider.core.certificates import CertificateFault
from audit_spider.core.model import Failure, Reason
from audit_spider.site.outage import why_down
from audit_spider.site.view import Site
from audit_spider.targets import parse_target
from audit_spider.tools.demo.documents import html, redirect

DOWN = {"site.down"}
DATABASE = "<html><title>Database Error</title><h1>Error establishing a database connection</h1>"


def every_page(reply, *static):
    return altered({path: reply for path in (*GOOD, "*") if path not in static})


@pytest.mark.parametrize("owner", [False, True])
@pytest.mark.parametrize(
    "sites",
    [
        every_page((502, {}, ""), "/robots.txt"),
        every_page((500, {}, ""), "/robots.txt", "/sitemap.xml", "/feed.xml", "/llms.txt"),
        every_page((500, {}, DATABASE)),
        every_page(DATABASE),
        every_page(DATABASE, "/robots.txt"),
        every_page(Reason.REFUSED),
        every_page(html("Welcome to nginx!"), "/robots.txt", "/sitemap.xml"),
        every_page("", "/robots.txt", "/sitemap.xml"),
        every_page(lambda request: redirect(request.path), "/robots.txt"),
        every_page(redirect("https://www.a.example/"), "/robots.txt"),
        {},
    ],
)
def test_down(sites, owner):
    rows = findings(sites, "a.example", owner=owner)
    assert [(row.check, row.subject) for row in rows if not row.cause] == [
        ("site.down", "a.example")
    ]


@pytest.mark.parametrize(
    "reply",
    [
        Reason.TIMEOUT,
        Reason.DNS_SERVFAIL,
        Reason.RESET,
        (302, {"Location": "/", "Set-Cookie": "seen=1"}, ""),
        *((status, {}, "") for status in (403, 429, 503, 504)),
        (500, {"cf-mitigated": "challenge"}, html("Wait")),
    ],
)
@pytest.mark.parametrize("static", [(), ("/robots.txt",)])
def test_what_may_be_meant_for_us_alone_is_unknown(reply, static):
    rows = findings(every_page(reply, *static), owner=True)
    assert causes(rows, "warning") <= {"robots.redirects"}


def test_a_site_with_a_working_page_is_not_down():
    assert causes(findings(altered({"/": (500, {}, "")}))) == {"agreement.sitemap-broken"}


def test_one_refused_connection_is_no_outage():
    replies = iter([Reason.REFUSED])
    sites = altered({"/robots.txt": lambda _: next(replies, "")})
    assert causes(findings(sites, "https://a.example")) == set()


@pytest.mark.parametrize(
    ("profile", "owner", "expected"),
    [("survey", False, set()), ("discovery", False, set()), ("discovery", True, DOWN)],
)
def test_in_a_survey_it_is_a_state(profile, owner, expected):
    assert causes(findings({}, "a.example", profile=profile, owner=owner)) == expected


def test_a_name_is_not_gone_while_our_network_is_in_doubt():
    visit = visited(MemorySource({}), parse_target("a.example"), requested())
    visit.evidence.network_in_doubt = True
    assert why_down(Site(visit.artifacts)) is None


@pytest.mark.parametrize(
    "plain_http", [redirect("https://a.example/robots.txt"), Reason.REFUSED, ""]
)
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (CertificateFault.EXPIRED, "has expired"),
        (CertificateFault.WRONG_NAME, "another name"),
        (CertificateFault.MISSING_INTERMEDIATE, "intermediate"),
    ],
)
def test_certificate(fault, said, plain_http):
    def reply(request):
        return Failure(Reason.TLS_CERTIFICATE, fault) if request.scheme == "https" else plain_http

    sites = {"a.example": {"*": reply}}
    [cause] = [row for row in findings(sites) if not row.cause and row.severity != "info"]
    assert (cause.check, cause.subject, cause.severity) == (
        "site.certificate",
        "a.example",
        "error",
    )
    assert said in cause.message
    assert "site.certificate" not in causes(findings(sites, profile="survey"))


@pytest.mark.parametrize(
    ("fault", "expected"),
    [(CertificateFault.EXPIRED, [("www.a.example", "warning")]), (CertificateFault.WRONG_NAME, [])],
)
def test_the_certificate_of_the_twin(fault, expected):
    twin = {"www.a.example": {"*": Failure(Reason.TLS_CERTIFICATE, fault)}}
    assert [(row.subject, row.severity) for row in findings(altered({}) | twin)] == expected
