"""Putting the built files into a folder that may also hold the rest of the site."""

import contextlib
from pathlib import Path

from audit_spider.core.errors import InputError
from audit_spider.tools.contract.documents import MANIFEST


def write(folder: Path, files: dict[str, str]) -> list[str]:
    """Nothing is replaced until all is written. Gives the earlier build's files that it removed."""
    staged: dict[Path, Path] = {}
    try:
        # An old sitemap part or feed would go on listing pages that are no longer admitted.
        stale = [name for name in _built_before(folder) if name not in files]
        for name, text in (files | {MANIFEST: "".join(f"{n}\n" for n in sorted(files))}).items():
            path = folder / name
            if path.is_dir():
                raise InputError(f"cannot write {path}: it is a folder")
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{path.name}.partial")
            staged[path].write_bytes(text.encode())
        for name in stale:  # first, since a file system may take a new name for an old one
            (folder / name).unlink()
        for path, scratch in staged.items():
            scratch.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None
    finally:
        for scratch in staged.values():
            with contextlib.suppress(OSError):
                scratch.unlink(missing_ok=True)
    return stale


def _built_before(folder: Path) -> list[str]:
    manifest = folder / MANIFEST
    if not manifest.is_file():
        return []
    names = dict.fromkeys(manifest.read_text("utf-8", errors="replace").split("\n"))
    return [
        name
        for name in names
        if (folder / name).is_file() and (folder / name).resolve().is_relative_to(folder.resolve())
    ]
