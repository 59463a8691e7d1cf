"""Streams HTML through a parser target, and extracts the texts of its links."""

from collections.abc import Mapping
from typing import Any

from lxml import etree

from audit_spider.core import urls
from audit_spider.core.model import Response
from audit_spider.formats import body

READ_BYTES = 2 << 20
MAX_LINKS = 2000
_MAX_TEXT = 300  # characters of a title or a link's text


def feed(reader: Any, response: Response, data: bytes) -> None:
    """Decode a page and stream it through `reader`, which is an lxml parser target."""
    text = body.html_text(response.header("content-type"), data)
    parser = etree.HTMLParser(target=reader, encoding="utf-8", no_network=True)
    parser.feed(text.encode(errors="replace"))
    parser.close()


def tidied(text: str) -> str:
    return " ".join(text.split())[:_MAX_TEXT]


def link_texts(response: Response, url: str) -> dict[str, str]:
    """The text of each link of an HTML page, by its URL. An audit needs none, so Page has none."""
    reader = _LinkTextReader(url)
    feed(reader, response, body.Content(response, READ_BYTES).read())
    return {link: tidied("".join(parts)) for link, parts in reader.texts.items()}


class _LinkTextReader:
    def __init__(self, url: str) -> None:
        self.texts: dict[str, list[str]] = {}
        self._url = self._base = url
        self._open: list[str] | None = None  # the text of the link that we are inside

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        href = attributes.get("href", "").strip()
        if tag == "base" and self._base == self._url:
            self._base = urls.resolve(self._url, href) or self._url
        elif tag == "a" and href and len(self.texts) < MAX_LINKS:
            link = urls.resolve(self._base, href)
            self._open = self.texts.setdefault(link, []) if link else None
        self.data(f" {attributes.get('alt', '')} ")

    def end(self, tag: str) -> None:
        if tag == "a":
            self._open = None

    def data(self, text: str) -> None:
        if self._open is not None:
            self._open.append(text)

    def close(self) -> None:
        """The parser requires this method."""
