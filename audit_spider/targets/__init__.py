"""What to audit: domain lists and sibling lists, in the forms that people bring them."""

from audit_spider.targets.lists import (
    ListEntry,
    Siblings,
    bundled_siblings,
    from_arguments,
    one_by_one,
    read_domains,
    read_in_bulk,
    read_siblings,
    select,
    starter_domains,
)
from audit_spider.targets.names import parse_target
from audit_spider.targets.plain import PlainRows

__all__ = [
    "ListEntry",
    "PlainRows",
    "Siblings",
    "bundled_siblings",
    "from_arguments",
    "one_by_one",
    "parse_target",
    "read_domains",
    "read_in_bulk",
    "read_siblings",
    "select",
    "starter_domains",
]
