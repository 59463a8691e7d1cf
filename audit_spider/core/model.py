"""The vocabularies, and the records of which evidence is made."""

from dataclasses import dataclass
from enum import StrEnum

from audit_spider.core.spool import Body, Spool


class State(StrEnum):
    PRESENT = "present"
    ABSENT = "absent"
    BLOCKED = "blocked"
    UNKNOWN = "unknown"
    NO_SITE = "no_site"
    NOT_SITEMAP = "not_sitemap"

    @property
    def settled(self) -> bool:
        """Whether we know what is there, even if that is nothing."""
        return self not in (State.BLOCKED, State.UNKNOWN)


ANSWERED = (State.PRESENT, State.ABSENT)
"""The server said clearly that the file is there, or that it is not."""


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"

    @property
    def rank(self) -> int:
        """Its place among the severities: 0 for the most serious."""
        return list(Severity).index(self)


def is_gate(fail_on: str, require_all: bool) -> bool:
    """Whether these values of --fail-on and --require-all ask for a verdict."""
    return fail_on != "never" or require_all


class Verdict(StrEnum):
    IN_SYNC = "in_sync"
    STALE = "stale"
    EDGE_REWRITTEN = "edge_rewritten"
    VARIES = "varies"
    UNCACHED = "uncached"
    INCONCLUSIVE = "inconclusive"


class Reason(StrEnum):
    """Why there is no response, or only part of one."""

    NXDOMAIN = "nxdomain"
    NO_ADDRESS = "no_address"
    DNS_SERVFAIL = "dns_servfail"
    DNS_TIMEOUT = "dns_timeout"
    RESOLVER_UNREACHABLE = "resolver_unreachable"
    NETWORK_UNREACHABLE = "network_unreachable"
    REFUSED = "connection_refused"
    RESET = "connection_reset"
    TIMEOUT = "timeout"
    TLS_CERTIFICATE = "tls_certificate"
    TLS_HANDSHAKE = "tls_handshake"
    BAD_RESPONSE = "bad_response"
    PROXY = "proxy_error"
    OVERLOADED = "overloaded"
    TOO_LARGE = "too_large"
    UNMARKED_END = "unmarked_end"  # of a body without a length, as TLS ended with no close_notify
    REDIRECT_LOOP = "redirect_loop"
    NO_PREVIEW = "preview_has_no_address"
    OUR_NETWORK = "our_network"  # we are connected, but all sites of the run fail alike
    # The rest are requests that we chose not to send.
    INVALID_URL = "invalid_url"
    PRIVATE_ADDRESS = "private_address"
    DISALLOWED = "disallowed"
    ROBOTS_UNREADABLE = "robots_unreadable"
    HOST_RESTING = "host_resting"
    BUDGET = "budget"
    NOT_PREVIEWED = "not_previewed"
    NOT_CAPTURED = "not_captured"
    DECLINED = "declined_by_middleware"
    NOT_FOLLOWED = "not_followed"  # a redirect to another's site, or to what --exclude names
    # A built folder does not show what its host will answer.
    DEPENDS_ON_HOST = "depends_on_host"
    RULE_NOT_APPLIED = "rule_not_applied"
    # Of a page in the browser:
    NOT_RENDERED = "not_rendered"


NO_SUCH_HOST = frozenset({Reason.NXDOMAIN, Reason.NO_ADDRESS})
NOT_ASKED = frozenset(
    {Reason.BUDGET, Reason.NOT_PREVIEWED, Reason.NOT_CAPTURED, Reason.DECLINED, Reason.NOT_FOLLOWED}
)
"""The site had no part in it: a budget ran out, or the source of evidence does not reach there."""
TLS_FAILURES = frozenset({Reason.TLS_CERTIFICATE, Reason.TLS_HANDSHAKE})


class Purpose(StrEnum):
    ROBOTS = "robots"
    SITEMAP = "sitemap"
    HOME = "home"
    PAGE = "page"
    FEED = "feed"
    FORMER_FEED = "former_feed"  # one that an earlier run read, and no page announces any more
    LLMS = "llms"
    SECTION_SITEMAP = "section_sitemap"  # tried in a folder whose pages no sitemap lists
    CONTROL = "control"  # a name or path that should not exist
    RENDERED_CONTROL = "rendered_control"  # that path's page, after its scripts have run
    RESOURCE = "resource"  # a script or data, for a page in the browser
    TWIN = "twin"  # the robots.txt of the `www.` twin
    TWIN_HOME = "twin_home"  # its home page, on a site that is watched
    HERE = "here"  # a URL that the site places on another host, asked on its own instead
    PROBE = "probe"  # with a unique query string
    REPEAT = "repeat"  # plainly, once more
    ORIGIN = "origin"
    CERTIFICATE_SEARCH = "certificate_search"
    SERVICE = "service"  # an outside index, such as Wayback's


MAX_REDIRECTS = 10
REDIRECTS = (301, 302, 303, 307, 308)


class Step(StrEnum):
    """Why an exchange follows the one before it."""

    FIRST = "first"
    REDIRECT = "redirect"
    RETRY = "retry"
    WWW = "www"
    HTTP = "http"


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: tuple[tuple[str, str], ...]  # names in lower case, repeats kept
    body: Body
    truncated: Reason | None = None
    peer: str | None = None
    certificate_names: tuple[str, ...] = ()

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key == name]

    def header(self, name: str) -> str:
        return ", ".join(self.all(name))

    @property
    def media_type(self) -> str:
        return self.header("content-type").replace(",", ";").partition(";")[0].strip().lower()

    @property
    def location(self) -> str | None:
        redirects = self.status in REDIRECTS
        return next(iter(self.all("location")), None) if redirects else None


@dataclass(frozen=True, slots=True)
class Failure:
    reason: Reason
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Exchange:
    url: str
    at: float
    outcome: Response | Failure
    step: Step = Step.FIRST
    sent: bool = True  # false when skipped, or answered from an earlier exchange

    def with_body_in(self, spool: Spool | None) -> "Exchange":
        """A copy whose body is in that spool. With none, only its digest and size are kept."""
        if not isinstance(old := self.outcome, Response):
            return self
        body = Body(old.body.digest, old.body.size, ())
        if spool:
            body = Body.of(b"".join(old.body.chunks()), spool)
        kept = Response(old.status, old.headers, body, old.truncated, old.peer)
        return Exchange(self.url, self.at, kept, self.step, self.sent)


@dataclass(frozen=True, slots=True)
class Fetch:
    """One URL that we wanted, with every redirect, retry and fallback that it took."""

    purpose: Purpose
    url: str
    exchanges: tuple[Exchange, ...]
    parent: str | None = None

    @property
    def last(self) -> Exchange:
        return self.exchanges[-1]

    @property
    def response(self) -> Response | None:
        outcome = self.last.outcome
        return outcome if isinstance(outcome, Response) else None

    @property
    def redirected(self) -> bool:
        return any(exchange.step is Step.REDIRECT for exchange in self.exchanges)

    @property
    def detour(self) -> Exchange | None:
        """The first temporary redirect. Where it leads may depend on who asks."""
        answers = ((e, e.outcome) for e in self.exchanges if isinstance(e.outcome, Response))
        return next((e for e, r in answers if r.location and r.status not in (301, 308)), None)

    @property
    def start_url(self) -> str:
        """Where the last fallback began."""
        starts = (Step.FIRST, Step.WWW, Step.HTTP)
        return next(e.url for e in reversed(self.exchanges) if e.step in starts)


@dataclass(frozen=True, slots=True)
class Target:
    domain: str
    origin: str
    bare: bool = True  # given without a scheme, so fallbacks apply


@dataclass(frozen=True, slots=True)
class Candidate:
    """A host that may be a sibling, and the first source that named it."""

    host: str
    origin: str
    source: str

    @property
    def listed(self) -> bool:
        return self.source in ("user", "bundled")


class SourceState(StrEnum):
    ANSWERED = "answered"
    PARTIAL = "partial"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class SourceOutcome:
    """How the question to one source of names and URLs ended."""

    name: str
    state: SourceState
    cause: str | None = None  # why it is not answered
    named: int = 0  # the names or URLs that it gave
