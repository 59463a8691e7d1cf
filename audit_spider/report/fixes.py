"""The corrected robots.txt files: on a terminal, and as the folder of `export --format fixes`."""

import contextlib
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from audit_spider.analysis.fixes import FileFix
from audit_spider.checks import CHECKS
from audit_spider.core import outputs, urls
from audit_spider.core.errors import InputError
from audit_spider.report.screen import Screen

_RECORD = "fixes.json"
_NAME = "audit-spider-fixes"
_STYLES = {"+": "green", "-": "red", "@": "dim"}


def show_edit(fix: FileFix, screen: Screen) -> None:
    screen.line("  ", (fix.url, "underline"), "  (a new file)" if fix.is_new else "")
    for line in fix.diff:
        screen.line("    ", (line.expandtabs(), _STYLES.get(line[0], "")))
    if "robots.encoding" in fix.checks:
        screen.line("    It is saved as UTF-8.")


def show_decisions(fix: FileFix, screen: Screen) -> None:
    screen.line("  ", (fix.url, "underline"))
    for row in fix.decisions:
        screen.line("    ", (row.check, "bold"), f": {CHECKS[row.check].title}")
        prose, *to_paste = str(row.decision).split("\n")
        screen.paragraph(prose, indent=6)
        for line in to_paste:
            screen.line(" " * 8, (line, "cyan"))


def write(fixes: Iterable[FileFix], folder: Path) -> tuple[dict[Path, FileFix], list[Path]]:
    """Write each corrected file, and a record. Return them, and the earlier files that went."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--format fixes writes a folder, and {folder} is a file")
    fixes = sorted(fixes, key=lambda fix: not fix.url.startswith("https:"))
    files: dict[str, FileFix] = {}
    for fix in (fix for fix in fixes if fix.content is not None):
        url = urls.split(fix.url)
        name = f"{url.host.replace(':', '_')}/robots.txt"
        files[name.replace("/", f"_{url.port}/") if name in files else name] = fix
    earlier = _earlier_digests(folder)

    def is_ours(path: Path) -> bool:
        return earlier.get(path.relative_to(folder).as_posix()) == _digest(path.read_bytes())

    advice = "Give another folder with -o"
    outputs.refuse_foreign(folder / _RECORD, lambda _: bool(_record(folder)), advice)
    for name in files:
        outputs.refuse_foreign(folder / name, is_ours, advice)
    with contextlib.ExitStack() as stack:
        for name, fix in files.items():
            stack.enter_context(outputs.replacing(folder / name)).write_bytes(fix.content or b"")
        record = json.dumps(_described(files, fixes), indent=1) + "\n"
        stack.enter_context(outputs.replacing(folder / _RECORD)).write_bytes(record.encode())
    written = {folder / name: fix for name, fix in files.items()}
    others = (path for path in sorted(folder.glob("*/robots.txt")) if path not in written)
    outdated = list(filter(is_ours, others))
    for path in outdated:  # it would undo the owner's later edits
        path.unlink()
    return written, outdated


def _described(files: dict[str, FileFix], fixes: list[FileFix]) -> dict[str, object]:
    written = [
        {"path": name, "url": fix.url, "mends": fix.checks, "sha256": _digest(fix.content or b"")}
        for name, fix in files.items()
    ]
    decisions = [row._asdict() for fix in fixes for row in fix.decisions]
    return {"name": _NAME, "files": written, "decisions": decisions}


def _record(folder: Path) -> dict[str, list[dict[str, str]]]:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        record: dict[str, list[dict[str, str]]] = json.loads((folder / _RECORD).read_bytes())
        if str(record["name"]) == _NAME:
            return record
    return {}


def _earlier_digests(folder: Path) -> dict[str, str]:
    return {one["path"]: one["sha256"] for one in _record(folder).get("files", ())}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
