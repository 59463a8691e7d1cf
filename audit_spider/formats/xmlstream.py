"""The entries of a big, well-formed XML file, one at a time. Entities are never resolved."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree

Element = etree._Element

MAX_ENTRY_BYTES = 2 << 20
_PROLOG = re.compile(
    r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<((?:[\w.-]+:)?[\w.-]+)[\s/>]", re.DOTALL | re.ASCII
)
_ASCII_THAT_SAYS_UTF_16 = re.compile(rb"<\?xml[^>]{0,80}encoding=.utf-16", re.IGNORECASE)
PARSER_OPTIONS: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}
USUAL_PREFIXES = {
    "image": "http://www.google.com/schemas/sitemap-image/1.1",
    "video": "http://www.google.com/schemas/sitemap-video/1.1",
    "news": "http://www.google.com/schemas/sitemap-news/0.9",
    "xhtml": "http://www.w3.org/1999/xhtml",
}


class Fault(Exception):
    """The file is not well-formed."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line


class LongGap(Fault):
    """It is our own limit, and no flaw, if every entry can be salvaged."""


class WrongLabel(Fault):
    """It is fatal to a strict parser, but some platforms label all their UTF-8 as UTF-16."""


class Shape(NamedTuple):
    root: str
    entry: str
    container: str | None = None  # between the root and the entries, as RSS has its channel


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def namespace(element: Element) -> str:
    return str(element.tag).rpartition("}")[0].lstrip("{")


def opening_names(opening: str) -> list[str]:
    """The first element names, without prefixes. Warnings and the like may precede the root."""
    names = (match[1] for match in _PROLOG.finditer(opening) if match[1])
    return [name.rpartition(":")[2] for name in itertools.islice(names, 40)]


class Strict:
    """Yields the children of the root, or of its container. Raises Fault at the first flaw."""

    def __init__(self, chunks: Iterator[bytes], shape: Shape) -> None:
        self.root: Element | None = None
        self._chunks = chunks
        self._shape = shape

    @property
    def encoding(self) -> str:
        """The one in which lxml read it. It is known once the whole file has been read."""
        declared = None if self.root is None else self.root.getroottree().docinfo.encoding
        return declared or "utf-8"

    def __iter__(self) -> Iterator[tuple[int, Element]]:
        parser = etree.XMLPullParser(("start",), tag=f"{{*}}{self._shape.root}", **PARSER_OPTIONS)
        pending = 0  # bytes since the last whole entry
        try:
            for number, chunk in enumerate(self._chunks):
                if number == 0 and _ASCII_THAT_SAYS_UTF_16.match(chunk):
                    raise WrongLabel(1, "its first line declares UTF-16, but it is not")
                parser.feed(chunk)
                for _, element in parser.read_events():
                    if self.root is None and isinstance(element, Element):
                        _refuse_entities(element)
                        self.root = element
                pending += len(chunk)
                for child in self._finished(keep=1):
                    pending = 0
                    yield child
                if pending > MAX_ENTRY_BYTES:
                    raise LongGap(None, "more than 2 MB of it hold no complete entry")
            whole = parser.close()
        except etree.XMLSyntaxError as error:
            raise Fault(error.lineno, re.sub(r",? line \d+, column \d+.*", "", error.msg)) from None
        if whole is not self.root:
            raise Fault(1, f"<{self._shape.root}> is not the root element")
        yield from self._finished(keep=0)

    def _finished(self, keep: int) -> Iterator[tuple[int, Element]]:
        """Hand out and drop all but the last `keep` children; the last may still be growing."""
        if (root := self.root) is None:
            return
        containers = root.findall(f"{{*}}{self._shape.container}") if self._shape.container else []
        parent: Any  # lxml's stubs know no slices
        for parent in (*containers, root):
            count = max(len(parent) - keep, 0)
            yield from ((child.sourceline or 0, child) for child in parent[:count])
            if not containers or parent in containers:
                del parent[:count]
            else:  # the children of the root include its containers, which stay
                for child in parent[:count]:
                    if child not in containers[-1:]:
                        parent.remove(child)


def _refuse_entities(root: Element) -> None:
    """Their text would be missing from the entries without a word."""
    declarations: Any = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise Fault(None, "it declares XML entities, which are not expanded")
