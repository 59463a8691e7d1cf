"""The copies of one file, side by side."""

from rich.table import Table
from rich.text import Text

from audit_spider.core.model import Verdict
from audit_spider.formats import body, page
from audit_spider.formats.cache import CacheReading
from audit_spider.report.screen import Screen
from audit_spider.report.text import visible
from audit_spider.site.copies import Copy
from audit_spider.site.edge import Comparison

_LINES = 20
_STYLES = {Verdict.STALE: "bold red", Verdict.VARIES: "magenta", Verdict.INCONCLUSIVE: "magenta"}


def show(comparison: Comparison, screen: Screen) -> None:
    copies = comparison.copies
    screen.line((comparison.url, "bold"))
    screen.console.print(_table([comparison.current, *copies.probes[-1:], *copies.origins[-1:]]))
    style = _STYLES.get(comparison.verdict, "bold green")
    screen.line((comparison.verdict, style), f": {comparison.reason}")
    for change in comparison.changes:
        screen.paragraph(change, indent=2)
    unsettled = comparison.verdict is Verdict.INCONCLUSIVE and copies.plain.usable
    if comparison.verdict is Verdict.STALE:
        _advise(copies.plain.cache, comparison.url, screen)
    elif unsettled and not copies.origins:
        screen.line("  To settle it, ask the origin too: --origin HOST=ADDRESS[:PORT]")


def _table(copies: list[Copy]) -> Table:
    table = Table("", *(copy.label for copy in copies), show_lines=True)
    for column in table.columns[1:]:
        column.overflow = "fold"
    answers, headers, sizes = [], [], []
    for copy in copies:
        found, response = copy.found, copy.found.fetch.response
        answers.append(_text([f"HTTP {found.status}" if found.document else found.why]))
        headers.append(_text(copy.cache.header_lines if response else []))
        sizes.append(f"{response.body.size:,}" if response else "")
    table.add_row("answer", *answers)
    table.add_row("cache", *headers)
    table.add_row("bytes", *sizes)
    table.add_row("body", *_bodies(copies))
    return table


def _advise(cache: CacheReading, url: str, screen: Screen) -> None:
    screen.line(f"  {cache.whereabouts}")
    if cache.age is not None:
        screen.line(f"  It is {cache.age:,} s old.")
    if (left := cache.seconds_left) is not None and left > 0:
        screen.line(f"  The headers imply about {left:,} s more; that is only an estimate.")
    screen.line(("Fix: ", "green"), " ".join(filter(None, cache.purge(url))))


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
