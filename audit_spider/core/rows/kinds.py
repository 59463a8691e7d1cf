"""The kinds of column that plain `str`, `int` and `bool` do not tell apart."""

from typing import Annotated

Word = Annotated[str, "word"]
"""Text from a small vocabulary. An enum's member is read back as its plain value."""

Time = Annotated[str, "time"]
"""A moment in UTC, as ISO 8601 text."""

Domain = Annotated[str, "The target's host, in lower case and punycode"]
