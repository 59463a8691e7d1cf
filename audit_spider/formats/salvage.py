"""The entries of a broken XML file. lxml's own recovery is no use: it silently deletes text."""

import codecs
import re
from collections.abc import Iterator

from lxml import etree

from audit_spider.formats import body
from audit_spider.formats.xmlstream import (
    MAX_ENTRY_BYTES,
    PARSER_OPTIONS,
    USUAL_PREFIXES,
    Element,
    Shape,
)

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_BARE_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});)",
    re.DOTALL,
)


class Salvage:
    """Cuts the entries out of broken XML and repairs each on its own."""

    def __init__(self, chunks: Iterator[bytes], shape: Shape) -> None:
        self.lost = 0  # entries beyond repair
        self._closed = False
        self._shape = shape
        head, chunks = body.peek(chunks, body.CHUNK)
        # A declaration counts only at the very start, and junk before it often is the fault.
        self.encoding = body.markup_encoding(head[max(head.find(b"<?xml"), 0) :])
        self._data = bytearray()
        for text in codecs.iterdecode(chunks, self.encoding, "replace"):
            self._data += text.encode(errors="replace")
        self._entities = set(re.findall(rb"<!ENTITY\s+([\w.-]+)", bytes(self._data[: body.CHUNK])))
        self._parser = etree.XMLParser(**PARSER_OPTIONS)
        self._wrapper = self._namespaces()

    @property
    def whole(self) -> bool:
        """After reading: the root was closed, and no entry was lost."""
        return self._closed and not self.lost

    def _namespaces(self) -> str:
        """A start tag that declares the root's namespaces, and the usual ones that it forgot."""
        name = self._shape.root.encode()
        opening = re.search(rb"<(?:[\w.-]{1,40}:)?%b\b([^>]{0,9999})" % name, self._data)
        attributes = opening[1].decode(errors="replace") if opening else ""
        declared = {f"xmlns:{prefix}": uri for prefix, uri in USUAL_PREFIXES.items()}
        pattern = r"(xmlns(?::[A-Za-z][\w.-]*)?)\s*=\s*[\"']([\w:/.#-]+)[\"']"
        declared |= dict(re.findall(pattern, attributes, re.ASCII))
        return "<root " + " ".join(f'{key}="{uri}"' for key, uri in declared.items()) + ">"

    def __iter__(self) -> Iterator[tuple[int, Element]]:
        line, counted = 1, 0
        for start, end in self._spans():
            line, counted = line + self._data.count(b"\n", counted, start), start
            block = bytes(self._data[start : min(end, start + MAX_ENTRY_BYTES)])
            if (element := self._repair(block)) is None:
                self.lost += 1
            else:
                yield line, element

    def _spans(self) -> Iterator[tuple[int, int]]:
        """Where each entry begins and ends."""
        entry, root = self._shape.entry.encode(), self._shape.root.encode()
        tag = rb"<(/?)([\w.-]{1,40}:)?(%b|%b)(?=[\s/>])" % (entry, root)
        token = re.compile(rb"<!--|<!\[CDATA\[|" + tag)
        position, start, root_prefix = 0, None, None
        while match := token.search(self._data, position):
            position = match.end()
            closing, prefix, name = match.groups()
            if not name:
                position = self._data.find(b"-->" if match[0] == b"<!--" else b"]]>", position)
                if position < 0:
                    break
            elif name == root:
                root_prefix = prefix
                if closing and start is not None:
                    yield start, match.start()
                    start = None
                self._closed = bool(closing)
            elif prefix in (root_prefix, None):
                if start is not None:  # an opening tag also ends an entry that was never closed
                    yield start, position + 1 if closing else match.start()
                start = None if closing else match.start()
                self._closed = self._closed and bool(closing)
        if start is not None:
            self.lost += 1

    def _repair(self, block: bytes) -> Element | None:
        if self._entities and self._entities.intersection(re.findall(rb"&([\w.-]+);", block)):
            return None
        text = block.decode(errors="replace")
        text = _CONTROL.sub(lambda match: f"%{ord(match[0]) & 255:02X}", text)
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
