"""Which answers are worth one more try, and after how long."""

from audit_spider.core.model import Exchange, Failure, Reason
from audit_spider.formats import body, dates, walls

SHORT_PAUSE = 0.5


def pause_before_retry(exchange: Exchange) -> float | None:
    """None when asking again would bring the same."""
    response = exchange.outcome
    if isinstance(response, Failure):
        return SHORT_PAUSE if response.reason in (Reason.RESET, Reason.OVERLOADED) else None
    passing = response.status >= 500 or response.status == 429
    if not passing or walls.detect(response, body.head_of(response)):
        return None
    asked = response.header("retry-after").strip()
    if asked.isascii() and asked.isdigit():
        return float(asked)
    if until := dates.rfc822(asked):
        return max(until.start.timestamp() - exchange.at, 0)
    return None if response.status == 429 else SHORT_PAUSE


def is_too_long(pause: float, max_wait: float) -> bool:
    return pause > max(max_wait, SHORT_PAUSE)
