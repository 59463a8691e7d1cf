"""The registry of a site's pages: load it, build the discovery files, compare the live site."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from audit_spider.core import outputs
from audit_spider.core.errors import InputError
from audit_spider.site.intent import Status
from audit_spider.tools.contract import documents
from audit_spider.tools.contract.documents import MANIFEST
from audit_spider.tools.contract.load import load, schema_text

__all__ = ["Built", "build_contract", "schema_text"]


@dataclass(frozen=True)
class Built:
    """What a build wrote and removed, and what became of the pages."""

    files: tuple[Path, ...]
    removed: tuple[Path, ...]  # of an earlier build into the same folder
    counts: dict[str, int]  # pages by status: indexable, quarantined, draft, lapsed, private
    lapsed: dict[str, date]  # path -> the last day on which its admission held
    unchecked: int  # admissions that were not examined, for want of `as_of`


def build_contract(
    registry: str | Path | Mapping[str, Any],
    output_dir: str | Path,
    *,
    as_of: date | str | None = None,
) -> Built:
    """Write robots.txt, the sitemap, the feeds, llms.txt and robots-meta.json.

    `registry` is a TOML or JSON file, or the same data as a mapping. Pages whose admission ended
    before `as_of` are left out. A faulty registry raises InputError, and nothing is written.
    """
    loaded, place = load(registry, as_of), Path(output_dir)
    files = documents.render(loaded)
    removed = _write(place, files)
    with_admission = sum(bool(page.reassess) for page in loaded.having(Status.INDEXABLE))
    return Built(
        files=tuple(place / name for name in sorted(files)),
        removed=tuple(place / name for name in removed),
        counts={status.value: len(loaded.having(status)) for status in Status},
        lapsed={p.written_path: p.reassess for p in loaded.having(Status.LAPSED) if p.reassess},
        unchecked=0 if loaded.as_of else with_admission,
    )


def _write(folder: Path, files: dict[str, str]) -> list[str]:
    """Write a build's files, all or none, and return the earlier build's files that it removed."""
    earlier = _built_before(folder)
    # An old sitemap part or feed would go on listing pages that are no longer admitted.
    stale = [name for name in earlier if name not in files]
    manifest = "".join(f"{name}\n" for name in sorted(files))

    def is_ours(path: Path) -> bool:
        name = path.relative_to(folder).as_posix()
        return name in earlier or path.read_bytes() == files[name].encode()

    try:
        for name in files:
            outputs.refuse_foreign(folder / name, is_ours, "Remove it, to have it built")
        with contextlib.ExitStack() as stack:
            for name, text in (files | {MANIFEST: manifest}).items():
                stack.enter_context(outputs.replacing(folder / name)).write_bytes(text.encode())
            for name in stale:  # first, since a file system may take a new name for an old one
                (folder / name).unlink()
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None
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
