"""One edit for each robots.txt: all that findings ask of it, on whichever target they are."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from audit_spider.analysis.findings import FindingGroup
from audit_spider.checks import CHECKS
from audit_spider.core.model import Severity
from audit_spider.core.rows import EditRow, FindingRow
from audit_spider.formats.robots_edits import Action, Edit, revise
from audit_spider.site import editing
from audit_spider.site.artifacts import Artifacts
from audit_spider.store.selection import Selection

_CONTEXT = 2  # lines


class FileFix(NamedTuple):
    """What is to be done to one robots.txt."""

    url: str
    content: bytes | None  # the whole corrected file; None if no edit is safe
    is_new: bool
    diff: list[str]  # in the unified form, without the names of the files
    checks: list[str]  # whose findings the corrected file mends
    decisions: list[EditRow]


class Fixes:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    @cached_property
    def _by_file(self) -> dict[str, list[EditRow]]:
        by_file = defaultdict(list)
        for row in self._selection.records(EditRow):
            by_file[row.file].append(row)
        return by_file

    def __iter__(self) -> Iterator[FileFix]:
        return map(self._of_file, self._by_file)

    def of_site(self, domain: str) -> list[FileFix]:
        """The files that a site's findings can mend safely."""
        rows = self._selection.records(EditRow, domain)
        files = dict.fromkeys(row.file for row in rows if not row.decision)
        return [fix for fix in map(self._of_file, files) if fix.content is not None]

    def _of_file(self, url: str) -> FileFix:
        rows = self._by_file[url]
        safe = [row for row in rows if not row.decision]
        decisions = _distinct(row for row in rows if row.decision)
        if not safe:
            return FileFix(url, None, False, [], [], decisions)
        copies = {domain: self._served(domain, url) for domain in {row.domain for row in safe}}
        served = copies[safe[0].domain]
        # The file may have changed between two audits, and then their line numbers differ.
        safe = [row for row in safe if copies[row.domain] == served]
        safe.sort(key=lambda row: (row.action == Action.REMOVE, "misspelt" not in row.check))
        edits = (Edit(url, str(row.action), row.line, row.text) for row in safe)
        before, after, content = revise(served, edits)
        lines = list(difflib.unified_diff(before, after, n=_CONTEXT, lineterm=""))[2:]
        diff = [line.encode(errors="surrogateescape").decode(errors="replace") for line in lines]
        checks = sorted({row.check for row in safe})
        made = {row.text for row in safe if row.action == Action.ADD}
        replaced = {row.line for row in safe if row.action == Action.REPLACE}
        decisions = [
            row
            for row in decisions
            if row.text not in made and not (row.action == Action.REPLACE and row.line in replaced)
        ]
        return FileFix(url, content, served is None, diff, checks, decisions)

    def _served(self, domain: str, url: str) -> bytes | None:
        found = editing.robots_at(Artifacts(self._selection.run.load(domain)), url)
        return editing.served_bytes(found) if found else None

    def ask_once(self, domain: str, groups: list[FindingGroup]) -> None:
        """Where a site's findings ask for the same line in the same file, let the first one ask."""
        wanted: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
        for edit in self._selection.records(EditRow, domain):
            if edit.action == Action.ADD and edit.text:
                wanted[edit.check, edit.subject].add((edit.file, edit.text))
        asked: dict[tuple[str, str], FindingRow] = {}
        for group in groups if wanted else ():
            for place, row in enumerate(group.examples):
                lines = wanted.get((row.check, row.subject), set())
                if lines and lines <= asked.keys():
                    same = f"The fix for “{asked[min(lines)].title}” does this too."
                    group.examples[place] = row._replace(fix=same, paste=None, advice=same)
                asked = dict.fromkeys(lines, row) | asked


def _distinct(decisions: Iterable[EditRow]) -> list[EditRow]:
    """The worst first, and one for each line that is asked for."""
    kept: dict[tuple[object, ...], EditRow] = {}
    for row in sorted(decisions, key=lambda row: Severity(CHECKS[row.check].severity).rank):
        kept.setdefault((row.line, row.text) if row.text else (row.check, row.decision), row)
    return list(kept.values())
