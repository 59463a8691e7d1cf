"""The copies of one file, side by side."""

from rich.table import Table
from rich.text import Text

from audit_spider.core.model import Verdict
from audit_spider.formats import body, page
from audit_spider.report.screen import Screen
from audit_spider.report.text import visible
from audit_spider.site.copies import Copy
from audit_spider.site.edge import Comparison

_LINES = 20
_STYLES = {Verdict.STALE: "bold red", Verdict.VARIES: "magenta", Verdict.INCONCLUSIVE: "magenta"}


def show(comparison: Comparison, screen: Screen) -> None:
    copies = [comparison.plain, *comparison.probes[:1], *comparison.origins[:1]]
    table = Table("", *(copy.label for copy in copies), show_lines=True)
    for column in table.columns[1:]:
        column.overflow = "fold"
    answers = [copy.found.fetch.response for copy in copies]
    headers = [c.cache.headers.split("; ") if c.found.fetch.response else [] for c in copies]
    table.add_row(
        "answer",
        *(_text([f"HTTP {c.found.status}" if c.found.document else c.found.why]) for c in copies),
    )
    table.add_row("cache", *(_text(lines) for lines in headers))
    table.add_row("bytes", *(f"{answer.body.size:,}" if answer else "" for answer in answers))
    table.add_row("body", *_bodies(copies))
    screen.line((comparison.url, "bold"))
    screen.console.print(table)
    style = _STYLES.get(comparison.verdict, "bold green")
    screen.line((comparison.verdict, style), f": {comparison.reason}")
    for change in comparison.changes:
        screen.paragraph(change, indent=2)
    if comparison.verdict is Verdict.STALE:
        cache = comparison.plain.cache
        if cache.age is not None:
            screen.line(f"  The copy is {cache.age:,} s old.")
        if (left := cache.seconds_left) is not None and left > 0:
            screen.line(f"  The headers imply about {left:,} s more; that is only an estimate.")
        screen.line(("Fix: ", "green"), cache.purge(comparison.url))
    elif comparison.verdict is Verdict.INCONCLUSIVE and copies[0].usable and not comparison.origins:
        screen.line("  To settle it, ask the origin too: --origin HOST=ADDRESS[:PORT]")


def _text(lines: list[str]) -> Text:
    return Text("\n".join(map(visible, lines)))


def _bodies(copies: list[Copy]) -> list[Text]:
    """The lines around the first difference, with those that another copy lacks marked."""
    bodies = []
    for copy in copies:
        response = copy.found.fetch.response if copy.found.document else None
        data = body.Content(response, page.READ_BYTES).read() if response else b""
        bodies.append(body.to_text(data).splitlines())
    read = [set(lines) for lines, copy in zip(bodies, copies, strict=True) if copy.usable]
    shared = set.intersection(*read) if read else set()
    texts = []
    for lines in bodies:
        first = next((n for n, line in enumerate(lines) if line not in shared), 0)
        start = max(0, first - 3) if len(lines) > _LINES else 0
        text = Text()
        for line in lines[start : start + _LINES]:
            same = line in shared
            text.append(f"{' ' if same else '*'} {visible(line[:200])}\n", "" if same else "yellow")
        if len(lines) > _LINES:
            text.append(f"(from line {start + 1:,} of {len(lines):,})", "dim")
        text.rstrip()
        texts.append(text)
    return texts
