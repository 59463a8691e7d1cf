"""The entries of a big XML file, one at a time: strictly, or salvaged from a broken file.

lxml's own recovery deletes text without a word, so it is never used. Entities are never resolved.
"""

import codecs
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree

from audit_spider.formats import body

Element = etree._Element

_MAX_ENTRY_BYTES = 2 << 20
_PROLOG = re.compile(
    rb"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|<((?:[\w.-]+:)?[\w.-]+)[\s/>]", re.DOTALL
)
_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]{0,80}encoding=[\"']([\w-]+)")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});)",
    re.DOTALL,
)
_PARSER_OPTIONS: dict[str, Any] = {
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
    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line


class Shape(NamedTuple):
    root: str
    entry: str
    container: str | None = None  # between the root and the entries, as RSS has its channel


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def namespace(element: Element) -> str:
    return str(element.tag).rpartition("}")[0].lstrip("{")


def opening_names(head: bytes) -> list[str]:
    """The first element names, without prefixes. Warnings and the like may precede the root."""
    names = (match[1] for match in _PROLOG.finditer(head) if match[1])
    return [name.decode().rpartition(":")[2] for name in itertools.islice(names, 40)]


def utf8_chunks(content: body.Content) -> tuple[bytes, Iterator[bytes], str | None]:
    """The head, the whole as UTF-8, and the encoding that it had if that was another."""
    head, chunks = body.peek(iter(content), body.CHUNK)
    encoding = body.wide_encoding(head)
    if not encoding and (declared := _DECLARED_ENCODING.search(head[:300])):
        encoding = _single_byte_or_asian(declared[1].decode())
    if encoding:
        head, chunks = body.peek(body.transcoded(chunks, encoding), body.CHUNK)
    return head, chunks, encoding


def _single_byte_or_asian(label: str) -> str | None:
    try:
        name = codecs.lookup(label).name
    except LookupError:
        return None
    known = ("iso8859", "cp", "koi8", "gb", "big5", "shift_jis", "euc", "mac", "tis")
    return name if name.startswith(known) else None


class Strict:
    """Yields the children of the root, or of its container. Raises Fault at the first flaw."""

    def __init__(self, chunks: Iterator[bytes], shape: Shape) -> None:
        self.root: Element | None = None
        self._chunks = chunks
        self._shape = shape

    def __iter__(self) -> Iterator[tuple[int, Element]]:
        tag = f"{{*}}{self._shape.root}"
        parser = etree.XMLPullParser(("start",), tag=tag, encoding="utf-8", **_PARSER_OPTIONS)
        pending = 0
        try:
            for number, chunk in enumerate(self._chunks):
                if number == 0 and re.search(rb"<!ENTITY\s", chunk.partition(b"<![CDATA[")[0]):
                    raise Fault(None, "it declares XML entities, which are not expanded")
                parser.feed(chunk)
                for _, element in parser.read_events():
                    if self.root is None and isinstance(element, Element):
                        self.root = element
                pending += len(chunk)
                for child in self._finished(keep=1):
                    pending = 0
                    yield child
                if pending > _MAX_ENTRY_BYTES:
                    raise Fault(None, "more than 2 MB of it hold no complete entry")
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


class Salvage:
    """Cuts the entries out of broken XML and repairs each on its own."""

    def __init__(self, chunks: Iterator[bytes], shape: Shape) -> None:
        self.root: Element | None = None
        self.lost = 0
        self.closed = False
        self._shape = shape
        self._data = bytearray()
        for chunk in chunks:
            self._data += chunk
        self._entities = set(re.findall(rb"<!ENTITY\s+([\w.-]+)", bytes(self._data[: body.CHUNK])))
        self._parser = etree.XMLParser(**_PARSER_OPTIONS)
        self._wrapper = self._namespaces()

    def _namespaces(self) -> str:
        name = self._shape.root.encode()
        opening = re.search(rb"<(?:[\w.-]{1,40}:)?%b\b([^>]{0,9999})" % name, self._data)
        attributes = body.to_text(bytes(opening[1])) if opening else ""
        declared = {f"xmlns:{prefix}": uri for prefix, uri in USUAL_PREFIXES.items()}
        pattern = r"(xmlns(?::[A-Za-z][\w.-]*)?)\s*=\s*[\"']([\w:/.#-]+)[\"']"
        declared |= dict(re.findall(pattern, attributes, re.ASCII))
        return "<root " + " ".join(f'{key}="{uri}"' for key, uri in declared.items()) + ">"

    def __iter__(self) -> Iterator[tuple[int, Element]]:
        line, counted = 1, 0
        for start, end in self._spans():
            line, counted = line + self._data.count(b"\n", counted, start), start
            block = bytes(self._data[start : min(end, start + _MAX_ENTRY_BYTES)])
            if (element := self._repair(block)) is None:
                self.lost += 1
            else:
                yield line, element

    def _spans(self) -> Iterator[tuple[int, int]]:
        names = self._shape.entry.encode(), self._shape.root.encode()
        token = re.compile(rb"<!--|<!\[CDATA\[|<(/?)([\w.-]{1,40}:)?(%b|%b)(?=[\s/>])" % names)
        position, start, prefix = 0, None, None
        while match := token.search(self._data, position):
            position = match.end()
            if not match[3]:
                position = self._data.find(b"-->" if match[0] == b"<!--" else b"]]>", position)
                if position < 0:
                    break
            elif match[3] == names[1]:
                prefix = match[2]
                if match[1] and start is not None:
                    yield start, match.start()
                    start = None
                self.closed = bool(match[1])
            elif match[2] == prefix or not match[2]:
                if start is not None:  # an opening tag also ends an entry that was never closed
                    yield start, position + 1 if match[1] else match.start()
                start = None if match[1] else match.start()
                self.closed = self.closed and bool(match[1])
        self.lost += start is not None

    def _repair(self, block: bytes) -> Element | None:
        if self._entities and self._entities.intersection(re.findall(rb"&([\w.-]+);", block)):
            return None
        text = _CONTROL.sub(lambda match: f"%{ord(match[0]) & 255:02X}", body.to_text(block))
        text = _BARE_AMPERSAND.sub(lambda match: match[1] or "&amp;", text)
        for attempt in (text, self._essentials(text)):
            try:
                return etree.fromstring(f"{self._wrapper}{attempt}</root>", self._parser)[0]
            except (etree.XMLSyntaxError, IndexError):
                continue
        return None

    def _essentials(self, text: str) -> str:
        """The entry with only its URL and dates, for when the rest is beyond repair."""
        simple = r"(?:[^<]{0,4096}+(?:<!\[CDATA\[[^<]{0,4096}?\]\]>\s*)?)"
        fields = rf"<(loc|lastmod|link|pubDate|updated)>{simple}</\1>|<link\s[^<>]{{0,4096}}/>"
        kept = "".join(match[0] for match in re.finditer(fields, text))
        has_url = "<loc" in kept or "<link" in kept
        return f"<{self._shape.entry}>{kept}</{self._shape.entry}>" if has_url else ""
