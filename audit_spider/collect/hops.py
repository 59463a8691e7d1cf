"""The rules for each hop of a fetch: whether it may be taken, and where the next one leads."""

from audit_spider.collect.source import Source
from audit_spider.core import urls
from audit_spider.core.model import (
    MAX_REDIRECTS,
    NO_SUCH_HOST,
    TLS_FAILURES,
    Exchange,
    Failure,
    Reason,
    Response,
    State,
    Step,
)
from audit_spider.formats.robots import Robots
from audit_spider.site.artifacts import Artifact


def is_loop(url: str, before: list[Exchange]) -> bool:
    """Whether a redirect to this URL repeats an earlier one, or is one too many."""
    hops = [exchange.url for exchange in before if exchange.step is Step.REDIRECT]
    return len(hops) >= MAX_REDIRECTS or url in hops


def forbidden(robots: Artifact[Robots], url: str, agents: tuple[str, ...]) -> Failure | None:
    """Why robots.txt does not let us fetch the URL, or None if it does.

    RFC 9309: a 4xx allows everything; no answer, a 5xx or a 429 allows nothing.
    """
    if robots.document:
        rules = robots.document.rules_for(*agents)
        return None if rules.allows(url) else Failure(Reason.DISALLOWED, str(rules.deciding(url)))
    status = robots.status or 0
    if robots.state is State.ABSENT or (400 <= status < 500 and status != 429):
        return None
    if robots.reason == Reason.REDIRECT_LOOP:  # section 2.3.1.2: then it counts as absent
        return None
    outcome = robots.fetch.last.outcome
    if isinstance(outcome, Failure) and not robots.fetch.redirected:
        return outcome  # the host itself is out of reach, and that is the better reason
    return Failure(Reason.ROBOTS_UNREADABLE, robots.why)


async def following(
    exchanges: list[Exchange], fallbacks: tuple[Step, ...], source: Source
) -> tuple[str, Step] | None:
    """The redirect or the fallback that comes next, if any."""
    last = exchanges[-1]
    if isinstance(last.outcome, Response):
        if not (location := last.outcome.location):
            return None
        return urls.resolve(last.url, location) or location, Step.REDIRECT
    if any(exchange.step is Step.REDIRECT for exchange in exchanges):
        return None
    url, reason = urls.split(last.url), last.outcome.reason
    may_try_www = Step.WWW in fallbacks and not url.host.startswith("www.")
    if may_try_www and await _has_no_address(url.host, reason, source):
        return str(url._replace(host=f"www.{url.host}")), Step.WWW
    no_tls = reason is Reason.REFUSED or reason in TLS_FAILURES
    if no_tls and Step.HTTP in fallbacks and url.scheme == "https":
        port = 80 if url.port == 443 else url.port
        return str(url._replace(scheme="http", port=port)), Step.HTTP
    return None


async def _has_no_address(host: str, reason: Reason, source: Source) -> bool:
    """Whether a request failed because its host has no address.

    A proxy does not say why it refuses a tunnel, so then our own resolver is asked.
    """
    if reason is Reason.PROXY and (failure := await source.lookup(host)):
        reason = failure.reason
    return reason in NO_SUCH_HOST
