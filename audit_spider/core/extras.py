"""Optional libraries, and what to tell a user who lacks one."""

import contextlib
import shlex
import sys
from collections.abc import Iterator
from importlib import metadata

from audit_spider.core.errors import InputError


@contextlib.contextmanager
def needing(extra: str, feature: str) -> Iterator[None]:
    """Put the imports of an extra's libraries inside this."""
    try:
        yield
    except ImportError:
        raise InputError(
            f"{feature} needs the `{extra}` extra. Install it with: {_command(extra)}"
        ) from None


def _command(extra: str) -> str:
    """It names the libraries, since `audit-spider[...]` would be looked for on a package index."""
    try:
        required = [line.partition(";") for line in metadata.requires("audit-spider") or ()]
    except metadata.PackageNotFoundError:
        required = []
    libraries = [name.strip() for name, _, marker in required if f"extra == '{extra}'" in marker]
    return shlex.join([sys.executable, "-m", "pip", "install", *(libraries or [f".[{extra}]"])])
