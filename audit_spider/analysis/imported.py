"""What the method of a run says when its evidence comes from archives."""

from typing import NamedTuple

from audit_spider.store.runfile import RunFile

_LIMITS = (
    "Hosts that the archive's crawler never reached. A failed look-up, handshake or connection "
    "leaves no record, so a missing answer is “not captured”, never “absent” or “no such site”.",
    "What other clients were served. Each answer is the one that the archive's crawler got, and "
    "some archives leave out answers that are not text.",
    "Whether a declared host still exists. An import asks no site and looks up no name.",
    "The web at large. An archive holds the hosts that its crawler chose, and a sample of its "
    "files favours large hosts, which are captured more often, and lacks most redirects' targets.",
)


class ImportMethod(NamedTuple):
    facts: dict[str, str]  # they replace the facts about a live run's requests and conduct
    left_out: list[str]  # beyond the counts that every run keeps of its input
    limits: list[str]


class ArchiveRead(NamedTuple):
    """What one import read. A merged run has one for each of its imports."""

    files: int
    sampled_from: int
    seed: int
    captures: int
    damaged: dict[str, str]  # the fault, by the file's name

    def __str__(self) -> str:
        text = f"{self.captures:,} captures in {self.files:,} file{'' if self.files == 1 else 's'}"
        if self.files < self.sampled_from:
            text += f", a sample of {self.sampled_from:,} with the seed {self.seed}"
        return text


def _reads(run: RunFile) -> list[ArchiveRead]:
    return [ArchiveRead(**read) for read in (run.meta("imports") or {}).values()]


def describe(run: RunFile) -> ImportMethod | None:
    """None for a live run."""
    reads = _reads(run)
    if not reads:
        return None
    facts = {
        "Archive": "; ".join(map(str, reads)),
        "Conduct": "imported; no site was asked. Each host has its latest capture and that time",
    }
    return ImportMethod(facts, damaged_files(run), list(_LIMITS))


def damaged_files(run: RunFile, most: int = 20) -> list[str]:
    """One line for each file that could not be read whole."""
    damaged = {name: fault for read in _reads(run) for name, fault in read.damaged.items()}
    lines = [f"{name}: {fault}" for name, fault in list(damaged.items())[:most]]
    if len(damaged) > most:
        lines.append(f"and {len(damaged) - most:,} more such files, which `export --all` names")
    return lines
