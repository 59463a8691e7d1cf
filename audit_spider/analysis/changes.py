"""One difference between two runs."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    NEW = "new"
    FIXED = "fixed"
    BECAME_UNKNOWN = "became_unknown"
    BECAME_KNOWN = "became_known"
    NOT_COMPARABLE = "not_comparable"


class Change(NamedTuple):
    """Of a finding, which has a check, or of a fact. A fact is never `fixed`: it is only `new`."""

    domain: str
    check: str | None
    subject: str
    change: Kind
    message: str
    severity: str | None = None
    fact: str | None = None
    before: str | None = None
    after: str | None = None
    fix: str | None = None

    @property
    def level(self) -> str | None:
        """What to show beside a finding. One that cannot be told now must not read as broken."""
        unknown = self.check and (self.change is Kind.BECAME_UNKNOWN or self.after == "unknown")
        return "unknown" if unknown else self.severity
