"""`check_published` and `check_ledger`, with the classes of what they return."""

from audit_spider.api.published import check_ledger, check_published
from audit_spider.tools.published.result import Announcement, Counts, Drop, DropReason, Publication

__all__ = [
    "Announcement",
    "Counts",
    "Drop",
    "DropReason",
    "Publication",
    "check_ledger",
    "check_published",
]
