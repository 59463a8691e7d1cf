"""`build_contract`, with the class of what it returns and the registry's JSON Schema."""

from audit_spider.tools.contract import Built, build_contract, schema_text

__all__ = ["Built", "build_contract", "schema_text"]
