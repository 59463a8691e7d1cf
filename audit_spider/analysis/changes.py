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
