"""All that tests share. No test module imports another."""

from support.programs import (
    COMMAND,
    ROOT,
    SHARED,
    Results,
    audit,
    cli,
    flags,
    program,
    requested,
    require,
    shared,
)

__all__ = [
    "COMMAND",
    "ROOT",
    "SHARED",
    "Results",
    "audit",
    "cli",
    "flags",
    "program",
    "requested",
    "require",
    "shared",
]
