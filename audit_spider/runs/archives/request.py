"""What a user asks of one import."""

from dataclasses import dataclass
from pathlib import Path

from audit_spider.core.config import Config

COMMON_CRAWL = "https://data.commoncrawl.org/"


@dataclass(frozen=True)
class ImportRequest:
    sources: tuple[str, ...]
    output: Path
    config: Config
    list_file: str | None = None
    column: str | None = None
    date: float | None = None
    sample: int | None = None
    seed: int = 0
    base_url: str | None = None
    skip_failed: bool = False
    workers: int | None = None
    cluster: str | None = None
    quiet: bool = False
