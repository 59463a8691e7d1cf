"""One record a table. The schema, the exports and docs/tables.md all derive from these.

A field is annotated with its type and its description. New fields go at the end.
"""

from audit_spider.core.rows.content import ClaimRow, EdgeRow, PageRow, SitemapRow, UrlRow
from audit_spider.core.rows.robots import AgentRow, DeclarationRow, PolicyRow
from audit_spider.core.rows.run import CutRow, FindingRow, RequestRow, TargetRow
from audit_spider.core.rows.sites import DomainRow, HostRow, PathRow, SiblingRow, SourceRow

__all__ = [
    "AgentRow",
    "ClaimRow",
    "CutRow",
    "DeclarationRow",
    "DomainRow",
    "EdgeRow",
    "FindingRow",
    "HostRow",
    "PageRow",
    "PathRow",
    "PolicyRow",
    "RequestRow",
    "SiblingRow",
    "SitemapRow",
    "SourceRow",
    "TargetRow",
    "UrlRow",
]
