"""Keeping fetched text from acting on a terminal or a spreadsheet."""

import re

_ACTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# Where the separator is a semicolon, a new cell begins after each one.
_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@])')


def visible(text: str) -> str:
    """The text with its control and direction characters spelt out as escapes."""
    return _ACTIVE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def cell(text: str) -> str:
    """Make a CSV cell that stays text: a spreadsheet takes a leading apostrophe to mean that."""
    return _FORMULA.sub(r"\1'", visible(text))
