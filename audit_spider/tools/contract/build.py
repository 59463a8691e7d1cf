"""From a registry to its files."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from audit_spider.site.intent import Status
from audit_spider.tools.contract import documents, folder
from audit_spider.tools.contract.load import load


@dataclass(frozen=True)
class Built:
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
    removed = folder.write(place, files)
    with_admission = sum(bool(page.reassess) for page in loaded.having(Status.INDEXABLE))
    return Built(
        files=tuple(place / name for name in sorted(files)),
        removed=tuple(place / name for name in removed),
        counts={status.value: len(loaded.having(status)) for status in Status},
        lapsed={p.written_path: p.reassess for p in loaded.having(Status.LAPSED) if p.reassess},
        unchecked=0 if loaded.as_of else with_admission,
    )
