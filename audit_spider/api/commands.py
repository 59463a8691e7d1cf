"""Commands that need a process of their own, as functions."""

import subprocess
import sys

from audit_spider.api.run import PathLike, Run, as_path
from audit_spider.core.errors import AuditError, InputError


def demo_run(output: PathLike, *, week: int = 1) -> Run:
    """Audit the made-up web of `audit-spider demo` as it is in week 1, 2 or 3. Needs no network."""
    _call("demo", "--quiet", f"--week={week}", f"--output={as_path(output)}")
    return Run(output)


def _call(*words: str) -> None:
    command = [sys.executable, "-P", "-m", "audit_spider", *words]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        error = InputError if done.returncode == InputError.exit else AuditError
        raise error(done.stderr.rpartition("Error: ")[2].strip())
