"""The archives that an imported run was read from."""

from typing import NamedTuple

from audit_spider.core.words import counted
from audit_spider.store.runfile import RunFile

_FILES_NAMED = 20


class ArchiveRead(NamedTuple):
    """What one import read. A merged run has one for each of its imports."""

    files: int
    sampled_from: int
    seed: int
    captures: int
    damaged: dict[str, str]  # the fault, by the file's name

    def __str__(self) -> str:
        text = f"{self.captures:,} captures in {counted(self.files, 'file')}"
        if self.files < self.sampled_from:
            text += f", a sample of {self.sampled_from:,} with the seed {self.seed}"
        return text


def archives_read(run: RunFile) -> list[ArchiveRead]:
    return [ArchiveRead(**read) for read in (run.meta("imports") or {}).values()]


def damaged_files(run: RunFile) -> list[str]:
    """One line for each file that could not be read whole."""
    damaged = {name: fault for read in archives_read(run) for name, fault in read.damaged.items()}
    lines = [f"{name}: {fault}" for name, fault in list(damaged.items())[:_FILES_NAMED]]
    if more := len(damaged) - len(lines):
        lines.append(f"and {more:,} more such files, which `export --all` names")
    return lines
