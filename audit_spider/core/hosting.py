"""How a built folder is served: as which static host, and by which files of rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple, Self

RULE_HEADER = "x-audit-spider-rule"
"""In a folder's answer, the rule that gave it its status or its noindex."""


class StaticHost(StrEnum):
    GITHUB_PAGES = "github-pages"
    NETLIFY = "netlify"
    CLOUDFLARE = "cloudflare"
    VERCEL = "vercel"

    @property
    def label(self) -> str:
        return {"github-pages": "GitHub Pages", "cloudflare": "Cloudflare Pages"}.get(
            self, self.title()
        )


class Unapplied(NamedTuple):
    """A rule that we cannot apply. Its target is not kept, since that may hold a key."""

    file: str
    line: int | None
    source: str  # the paths that it is for; empty if it stands for the whole file
    why: str


@dataclass(frozen=True)
class Hosting:
    host: StaticHost | None = None
    assumed_from: str | None = None  # None if the user named the host
    files: tuple[str, ...] = ()
    unapplied: tuple[Unapplied, ...] = ()  # the first of them
    unapplied_in_all: int = 0

    @classmethod
    def from_record(cls, values: Mapping[str, Any]) -> Self:
        return cls(
            values["host"] and StaticHost(values["host"]),
            values["assumed_from"],
            tuple(values["files"]),
            tuple(map(Unapplied._make, values["unapplied"])),
            values["unapplied_in_all"],
        )

    def __str__(self) -> str:
        """How the folder was served, as a sentence."""
        if not self.host:
            return (
                "The folder was served as most static hosts would. To predict your host's "
                "redirects, name it with --hosted-on."
            )
        text = f"The folder was served as {self.host.label} would"
        text += f", with the rules of {', '.join(self.files)}." if self.files else "."
        if self.assumed_from:
            text += f" That host was assumed from {self.assumed_from}; --hosted-on names another."
        return text
