"""The errors that a user can act on, and the exit codes of every command."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    COULD_NOT_TELL = 3


class AuditError(Exception):
    """Shown as its message alone, with no traceback."""

    exit = Exit.COULD_NOT_TELL


class InputError(AuditError):
    """Bad usage, or a file that cannot be read."""

    exit = Exit.BAD_INPUT


class StoppedError(AuditError):
    """The work had to stop early. What was finished is kept, and the same command resumes."""
