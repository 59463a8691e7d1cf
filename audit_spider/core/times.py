"""Moments as a run file writes them."""

from datetime import UTC, datetime


def stamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
