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


def describe(run: RunFile) -> ImportMethod | None:
    """None for a live run."""
    archive = run.meta("archive")
    if not archive:
        return None
    files = f"{archive['files']:,} file{'' if archive['files'] == 1 else 's'}"
    if archive["sampled_from"]:
        files += f", a sample of {archive['sampled_from']:,} with the seed {archive['seed']}"
    facts = {
        "Archive": f"{archive['captures']:,} captures in {files}",
        "Conduct": "imported; no site was asked. Each host has its latest capture and that time",
    }
    return ImportMethod(facts, damaged_files(run), list(_LIMITS))


def damaged_files(run: RunFile, most: int = 20) -> list[str]:
    """One line for each file that could not be read whole."""
    damaged = (run.meta("archive") or {}).get("damaged", {})
    lines = [f"{name}: {fault}" for name, fault in list(damaged.items())[:most]]
    if len(damaged) > most:
        lines.append(f"and {len(damaged) - most:,} more such files, which `export --all` names")
    return lines
