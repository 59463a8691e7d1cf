"""The rules of a robots meta tag or an X-Robots-Tag header that keep a page out of an index."""

import re
from collections.abc import Iterator
from datetime import UTC
from email.utils import parsedate_to_datetime

from audit_spider.formats import dates

_VALUED_RULES = "max-snippet|max-image-preview|max-video-preview|unavailable_after"
_AGENT_PREFIX = re.compile(rf"(?:^|,)\s*(?!(?:{_VALUED_RULES})\s*:)([a-z][\w-]*)\s*:", re.I)
_EXPIRY = re.compile(r"unavailable_after\s*:\s*((?:[a-z]+,)?[^,]+)", re.I)  # a weekday has a comma


def agents_kept_out(header: str, at: float) -> Iterator[str]:
    """A prefix such as `googlebot:` holds until the next prefix, or the end of the header."""
    parts = ["*", *_AGENT_PREFIX.split(header)]
    for agent, rules in zip(parts[::2], parts[1::2], strict=True):
        if keep_out(rules, at):
            yield "*" if agent.lower() == "robots" else agent.lower()


def keep_out(rules: str, at: float) -> bool:
    """Whether these rules say noindex, or name a last day that had passed at the time `at`."""
    without_values = re.sub(r":\s*[\w-]+", "", rules.lower())  # max-image-preview: none
    if {"noindex", "none"} & set(re.split(r"[\s,;]+", without_values)):
        return True
    expiry = _EXPIRY.search(rules)
    return bool(expiry and _has_passed(expiry[1].strip(), at))


def _has_passed(date: str, at: float) -> bool:
    """Google takes ISO 8601, RFC 822 and RFC 850, and ignores any other date."""
    day = dates.w3c(date[:10])
    try:
        moment = day.start if day else parsedate_to_datetime(date).replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return False
    return moment.timestamp() + dates.FUTURE_SLACK < at
