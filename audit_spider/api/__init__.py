"""The Python interface. `audit_spider` itself exports these names."""

from audit_spider.api.auditing import audit
from audit_spider.api.commands import demo_run, import_archives
from audit_spider.api.finding import find
from audit_spider.api.published import check_ledger, check_published
from audit_spider.api.results import diff, write_report
from audit_spider.api.run import Run, open_run
from audit_spider.tools.contract import build_contract

__all__ = [
    "Run",
    "audit",
    "build_contract",
    "check_ledger",
    "check_published",
    "demo_run",
    "diff",
    "find",
    "import_archives",
    "open_run",
    "write_report",
]
