"""llms.txt, version 2.1: a title, then sections of links that may be relative."""

import re
from dataclasses import dataclass, field

from audit_spider import urls
from audit_spider.formats.problems import Problem, quoted

READ_BYTES = 2 << 20
_BASE = re.compile(
    r"^[>*_\s]{0,9}Base URL:[*_ \t]{0,9}<?(\S+?)>?[ \t]*$", re.MULTILINE | re.IGNORECASE
)


@dataclass
class LlmsTxt:
    links: dict[str, str | None] = field(default_factory=dict)  # as in a feed; there are no dates
    problems: list[Problem] = field(default_factory=list)
    complete: bool = True


def parse(text: str, url: str) -> LlmsTxt:
    from markdown_it import MarkdownIt  # a survey never needs it

    tokens = MarkdownIt("commonmark").parse(text)
    document = LlmsTxt()
    if not any(token.type == "heading_open" and token.tag == "h1" for token in tokens):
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
