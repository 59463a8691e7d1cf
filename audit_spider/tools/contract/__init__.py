"""The registry of a site's pages: load it, build the discovery files, compare the live site."""

from audit_spider.tools.contract.build import Built, build_contract
from audit_spider.tools.contract.source import schema_text

__all__ = ["Built", "build_contract", "schema_text"]
