"""What a parser found wrong."""

from typing import NamedTuple


class Problem(NamedTuple):
    code: str  # the second half of a check id
    line: int | None
    message: str
    url: str | None = None  # the entry that it concerns, if it is not the whole file
    better: str | None = None  # the line as it should be, where that is certain
    fix: str | None = None  # when there is something more exact than its check's
    is_obeyed: bool = False  # Google reads the line as it was meant

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message


def quoted(text: str, limit: int = 120) -> str:
    """Quote fetched text for a message, cut to a readable length."""
    return f'"{text}"' if len(text) <= limit else f'"{text[:limit]}..."'
