"""What a user asks of one run."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.config import Config
from audit_spider.core.errors import InputError

_PAGE_NAME = re.compile(r"/[^/]*\.(?:html?|php)$")
LIST_ENDINGS = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".gz")  # .zip is also a TLD


class Shard(NamedTuple):
    part: int  # from 0
    of: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        """Counting from 1 to N or from 0 to N-1 both cover the list once."""
        part, _, of = text.partition("/")
        if not (part.isdecimal() and of.isdecimal() and int(part) <= int(of) and int(of) > 0):
            raise InputError(f"--shard {text!r} is not I/N with I at most N, such as 2/8")
        return cls(int(part) % int(of), int(of))


@dataclass(frozen=True)
class RunRequest:
    config: Config = field(default_factory=Config)
    profile_chosen: bool = True
    targets: tuple[str, ...] = ()
    list_file: str | None = None
    column: str | None = None
    reversed_names: bool = False
    top: int | None = None
    sample: int | None = None
    seed: int = 0
    siblings: str | None = None
    output: str | None = None
    retry_unknown: bool = False
    shard: Shard | None = None
    workers: int | None = None
    cluster: str | None = None
    subtree: bool = False
    fail_on: str = "never"
    require_all: bool = False
    baseline: str | None = None
    sarif: str | None = None
    junit: str | None = None
    sarif_anchor: str | None = None
    annotations: str | None = None
    quiet: bool = False
    note: str | None = None  # shown with every report of the run, such as that it is a demo


def folder_of(*places: str) -> str:
    """The first path among them, as a folder: a project site may live below its host's root."""
    parsed = (urls.parse(place if "://" in place else f"https://{place}") for place in places)
    paths = (_PAGE_NAME.sub("", url.path).rstrip("/") for url in parsed if url)
    return next(filter(None, paths), "") + "/"
