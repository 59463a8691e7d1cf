"""llms.txt, version 2.1: a title, then sections of links that may be relative."""

import contextlib
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from audit_spider.core import urls
from audit_spider.formats.problems import Problem, quoted

if TYPE_CHECKING:
    from markdown_it.token import Token

READ_BYTES = 2 << 20
# Dense markup takes half a minute and a gigabyte within READ_BYTES, so the parser's work is capped.
_READ_LINES = 60_000
_BLOCK_STEPS = 60_000  # a list item takes two
_INLINE_STEPS = 400_000  # a link with its note takes about ten
_BASE = re.compile(
    r"^[>*_\s]{0,9}Base URL:[*_ \t]{0,9}<?(\S+?)>?[ \t]*$", re.MULTILINE | re.IGNORECASE
)


@dataclass
class LlmsTxt:
    links: dict[str, str | None] = field(default_factory=dict)  # as in a feed; there are no dates
    problems: list[Problem] = field(default_factory=list)
    complete: bool = True


class _SpentError(Exception):
    pass


@dataclass
class _Budget:
    """A parser rule that matches nothing, and ends the parse once it was tried too often."""

    steps: int

    def __call__(self, *_: object) -> bool:
        self.steps -= 1
        if self.steps < 0:
            raise _SpentError
        return False


def _tokens(text: str) -> tuple[list["Token"], bool]:
    """The blocks, with the inline parts of those that may hold a link; and whether that is all."""
    from markdown_it import MarkdownIt  # a survey never needs it

    parser = MarkdownIt("commonmark").disable(["emphasis", "newline"])
    blocks, inlines = _Budget(_BLOCK_STEPS), _Budget(_INLINE_STEPS)
    parser.block.ruler.before("code", "budget", blocks)
    parser.inline.ruler.before("text", "budget", inlines)
    lines = re.split(r"\r\n?|\n", text.replace("\0", "\ufffd"), maxsplit=_READ_LINES)
    tokens: list[Token] = []
    references: dict[str, object] = {}
    with contextlib.suppress(_SpentError):
        parser.block.parse("\n".join(lines[:_READ_LINES]), parser, references, tokens)
    with contextlib.suppress(_SpentError):
        for token in tokens:
            if token.type == "inline" and ("[" in token.content or "<" in token.content):
                token.children = []
                parser.inline.parse(token.content, parser, references, token.children)
    return tokens, min(blocks.steps, inlines.steps) >= 0 and len(lines) <= _READ_LINES


def parse(text: str, url: str, whole: bool = True) -> LlmsTxt:
    tokens, complete = _tokens(text if whole else text.rpartition("\n")[0])
    complete &= whole
    document = LlmsTxt(complete=complete)
    if complete and not any(token.type == "heading_open" and token.tag == "h1" for token in tokens):
        document.problems.append(Problem("missing-title", None, 'there is no "# Title" line'))
    base, in_sections = url, False
    for token in tokens:
        line = token.map[0] + 1 if token.map else None
        in_sections |= token.type == "heading_open" and token.tag == "h2"
        if not in_sections and token.type == "inline" and (match := _BASE.search(token.content)):
            base = urls.resolve(url, match[1].rstrip("/") + "/") or url
        for child in token.children or ():
            if child.type != "link_open" or (href := str(child.attrs["href"])).startswith("#"):
                continue
            if href and (link := urls.resolve(base, href)):
                document.links[link] = None
            elif urls.is_relative(href) or href.lower().startswith("http"):
                message = f"the link {quoted(href)} is not a usable URL"
                document.problems.append(Problem("invalid-url", line, message))
    return document
