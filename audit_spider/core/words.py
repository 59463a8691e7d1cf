"""Counts in running text."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def amount(count: int, plural: str) -> str:
    """For a phrase that exists only in the plural."""
    return f"{plural}: 1" if count == 1 else f"{count:,} {plural}"


def some_of(shown: Sequence[str], total: int) -> str:
    more = total - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")
