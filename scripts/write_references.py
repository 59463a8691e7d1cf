"""Rewrite the reference pages that come from the code. A test fails when they are out of date."""

from pathlib import Path

from audit_spider.report import reference

DOCS = Path(__file__).resolve().parent.parent / "docs"

if __name__ == "__main__":
    (DOCS / "checks.md").write_text(reference.checks_page(), encoding="utf-8")
    (DOCS / "tables.md").write_text(reference.tables_page(), encoding="utf-8")
