"""What to audit: domain lists and sibling lists, in the forms that people bring them."""

from audit_spider.targets.lists import ListEntry, from_arguments, read_domains, starter_domains
from audit_spider.targets.names import parse_target
from audit_spider.targets.selection import select
from audit_spider.targets.siblings import Siblings, bundled_siblings, read_siblings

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
