"""Printing to a terminal. Text goes in as text: never as markup, never with control characters."""

import os
import textwrap

from rich.console import Console
from rich.text import Text

from audit_spider.report.text import visible

Part = str | tuple[str, str]  # text, or text and its style
STYLES = {"error": "bold red", "warning": "bold yellow", "info": "cyan", "unknown": "magenta"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Discard further output and go on. rich would exit with 1, which means a failed gate."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


class Screen:
    def __init__(self, stderr: bool = False) -> None:
        self.console = _Console(stderr=stderr, highlight=False, markup=False, emoji=False)

    def line(self, *parts: Part) -> None:
        pairs = [(part, "") if isinstance(part, str) else part for part in parts]
        # No wrapping: a URL or a line to paste must stay in one piece.
        text = Text.assemble(*((visible(text), style) for text, style in pairs))
        self.console.print(text, soft_wrap=True)

    def plain(self, text: str) -> None:
        """Print a line with no style, which is quick enough for a list of a million."""
        try:
            print(visible(text), file=self.console.file)
        except BrokenPipeError:
            self.console.on_broken_pipe()

    def paragraph(self, text: str, indent: int = 0, style: str = "") -> None:
        width = min(self.console.width, 110) if self.console.is_terminal else 100
        for line in textwrap.wrap(
            text, width - indent, break_long_words=False, break_on_hyphens=False
        ):
            self.line(" " * indent, (line, style))

    def heading(self, text: str) -> None:
        self.line()
        self.line((text, "bold"))
