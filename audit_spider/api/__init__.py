"""The Python interface. `audit_spider` itself exports these names."""

from audit_spider.api.auditing import audit
from audit_spider.api.commands import demo_run, import_archives
from audit_spider.api.finding import find
from audit_spider.api.results import diff, write_report
from audit_spider.api.run import Run, open_run

__all__ = [
    "Run",
    "audit",
    "demo_run",
    "diff",
    "find",
    "import_archives",
    "open_run",
    "write_report",
]
