"""A day that the user names."""

import re
from datetime import UTC, date, datetime, tzinfo

from audit_spider.core.errors import InputError


def parse_day(value: date | str | None, flag: str, zone: tzinfo = UTC) -> date | None:
    """The day that the user names. The clock is read only for the word `today`."""
    if isinstance(value, datetime):
        return (value.astimezone(zone) if value.tzinfo else value).date()
    if not isinstance(value, str):
        return value
    if value == "today":
        return datetime.now(zone).date()
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return date.fromisoformat(value)
    except ValueError:
        pass
    raise InputError(f"{flag} {value!r} is neither a day such as 2026-09-05 nor the word today")
