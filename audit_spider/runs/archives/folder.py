"""The captures in a folder of robots.txt files that are named by host."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from audit_spider.core import urls
from audit_spider.core.captures import Capture
from audit_spider.core.model import Reason, Response
from audit_spider.runs.archives.answers import body_of
from audit_spider.site.artifacts import ROBOTS_READ_BYTES
from audit_spider.store.captures import Account

_ENDINGS = (".robots.txt", "_robots.txt", "-robots.txt", ".txt", ".robots")
_NO_HOSTS = ("readme.md", "license.md")  # .md is Moldova's suffix


def host_of(path: Path) -> str | None:
    """For example.com.txt, example.com and example.com/robots.txt alike."""
    name = (path.parent.name if path.name == "robots.txt" else path.name).lower()
    ending = next((ending for ending in _ENDINGS if name.endswith(ending)), "")
    host = urls.normal_host(name.removesuffix(ending))
    if not host or "." not in host or host in _NO_HOSTS:
        return None
    # Without an ending, index.html must not pass for a host.
    if ending or path.name == "robots.txt":
        return host
    return host if urls.is_plausible_name(host) else None


def captures(paths: Iterable[Path], date: float | None, account: Account) -> Iterator[Capture]:
    for path in paths:
        if (host := host_of(path)) is None:
            account.left_out["files that are not named as HOST.txt, HOST or HOST/robots.txt"] += 1
            continue
        try:
            with path.open("rb") as file:
                data = file.read(ROBOTS_READ_BYTES + 1)
            at = path.stat().st_mtime if date is None else date
        except OSError as error:
            account.damaged[str(path)] = f"cannot be read: {error.strerror}"
            continue
        if date is None:
            account.left_out["capture dates, taken from the files' own for want of --date"] += 1
        cut = Reason.TOO_LARGE if len(data) > ROBOTS_READ_BYTES else None
        response = Response(200, (), body_of(data[:ROBOTS_READ_BYTES]), cut)
        yield Capture(f"https://{host}/robots.txt", at, host, response)
