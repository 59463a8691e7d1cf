"""What to audit: domain lists and sibling lists, in the forms that people bring them."""

from audit_spider.targets.lists import (
    ListEntry,
    Siblings,
    bundled_siblings,
    from_arguments,
    read_domains,
    read_siblings,
    select,
    starter_domains,
)
from audit_spider.targets.names import parse_target

__all__ = [
    "ListEntry",
    "Siblings",
    "bundled_siblings",
    "from_arguments",
    "parse_target",
    "read_domains",
    "read_siblings",
    "select",
    "starter_domains",
]
