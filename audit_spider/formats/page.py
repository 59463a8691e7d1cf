"""What a page tells crawlers: robots directives, its canonical, alternates and links."""

import codecs
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from audit_spider.core import urls
from audit_spider.core.model import Response
from audit_spider.formats import body

READ_BYTES = 2 << 20
_MAX_LINKS = 2000
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json")
_VALUED_RULES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_HTML_START = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|meta)[\s>]", re.IGNORECASE)
_FEED_START = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]")  # a feed has a <title> too
_MISSING = re.compile(
    r"\b(?:404|not (?:be )?found|(?:not|\w{2,5}n['’]t|cannot) (?:exist|find)|no longer|nothing"
    r"|sorry|oops|nicht gefunden|introuvable|encontrad[ao]|non trovat[ao]|niet gevonden)\b"
    r"|не найден|見つかりません|不存在"
)
_LINK_HEADER = re.compile(r'<([^<>]*)>((?:[^,"<]|"[^"]*")*+)')
_PARAMETER = re.compile(r';\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_WORD = re.compile(r"[\w-]+")
_DIGIT = re.compile(r"[0-9]")
_NOT_SHOWN = frozenset({"script", "style", "template", "svg"})


@dataclass
class Page:
    html: bool
    title: str = ""  # in lower case
    title_words: frozenset[str] = frozenset()
    noindex: dict[str, str] = field(default_factory=dict)  # agent or "*" -> where it is said
    canonicals: list[str] = field(default_factory=list)
    hreflang: list[str] = field(default_factory=list)
    feeds: list[str] = field(default_factory=list)
    described_by: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    refreshes_to: str | None = None
    asks_password: bool = False
    scripted: bool = False
    says_missing: bool = False  # somewhere in its text; a hint, never proof
    complete: bool = True
    sketch: frozenset[int] = frozenset()  # a sample of its words, to compare pages by
    words: int = 0

    def noindex_for(self, agents: tuple[str, ...]) -> str | None:
        said = (self.noindex.get(agent.lower()) for agent in ("*", *agents))
        return next(filter(None, said), None)

    @property
    def canonical(self) -> str | None:
        """None also when several disagree, since search engines then ignore them all."""
        distinct = {urls.comparable(url) for url in self.canonicals}
        return self.canonicals[0] if len(distinct) == 1 else None

    def resembles(self, other: "Page", apart_from: str = "") -> bool:
        ours, theirs = (page.sketch - {_hash(apart_from)} for page in (self, other))
        same_title = self.title_words ^ other.title_words <= {apart_from}
        return same_title and len(ours & theirs) >= 0.8 * len(ours | theirs)


def is_html(head: bytes) -> bool:
    """Whether this is a whole HTML page. A PHP warning above other text is not."""
    start = body.to_text(head[:4096]).lstrip().encode()
    first = _HTML_START.search(start) if start.startswith(b"<") else None
    return bool(first and not _FEED_START.search(start, 0, first.start()))


def parse(response: Response, url: str) -> Page:
    content = body.Content(response, READ_BYTES)
    data = content.read()
    labelled = response.media_type in ("text/html", "application/xhtml+xml")
    markup = data.lstrip()[:1] == b"<" and not _FEED_START.search(data, 0, 512)
    page = Page(html=is_html(data) or (labelled and markup))
    page.complete = content.whole
    for header in response.all("x-robots-tag"):
        for agent in _noindex_agents(header):
            page.noindex[agent] = f"X-Robots-Tag: {header[:100]}"
    for match in _LINK_HEADER.finditer(response.header("link")):
        found = {name.lower(): a or b for name, a, b in _PARAMETER.findall(match[2])}
        _note_link(page, url, found | {"href": match[1]})
    if page.html:
        target: Any = _Collector(page, url)
        parser = etree.HTMLParser(target=target, encoding="utf-8", no_network=True)
        parser.feed(_decode(data, response).encode(errors="replace"))
        parser.close()
    else:
        _sketch(page, body.to_text(data[: body.CHUNK]), url)
    return page


def _decode(data: bytes, response: Response) -> str:
    label = _CHARSET.search(f"{response.header('content-type')} {data[:2048].decode('latin-1')}")
    try:
        if label and not body.wide_encoding(data) and "utf" not in codecs.lookup(label[1]).name:
            return data.decode(label[1], "replace")
    except (LookupError, UnicodeError):
        pass
    return body.to_text(data)


def _noindex_agents(header: str) -> Iterator[str]:
    """A prefix such as `googlebot:` holds until the next prefix, or the end of the header."""
    agent = "*"
    for part in header.lower().split(","):
        name, colon, rest = (text.strip() for text in part.partition(":"))
        if colon and name not in _VALUED_RULES and re.fullmatch(r"[a-z][\w-]*", name):
            agent, name = ("*" if name == "robots" else name), rest
        if _says_noindex(name):
            yield agent


def _says_noindex(rules: str) -> bool:
    without_values = re.sub(r":\s*[\w-]+", "", rules.lower())  # max-image-preview: none
    return bool({"noindex", "none"} & set(re.split(r"[\s,;]+", without_values)))


def _note_link(page: Page, base: str, attributes: dict[str, str], in_head: bool = True) -> None:
    href = attributes.get("href", "").strip()
    if not href or not (url := urls.resolve(base, href)):
        return
    relations = attributes.get("rel", "").lower().split()
    if "canonical" in relations and in_head:
        page.canonicals.append(url)
    if "describedby" in relations and urls.split(url).path.endswith("llms.txt"):
        page.described_by.append(url)
    if "alternate" in relations:
        if attributes.get("type", "").lower().partition(";")[0] in _FEED_TYPES:
            page.feeds.append(url)
        elif "hreflang" in attributes:
            page.hreflang.append(url)


def _sketch(page: Page, text: str, url: str) -> None:
    asked = urls.split(url)
    page.title = " ".join(page.title.lower().split())[:300]
    page.title_words = _steady_words(page.title, asked)
    page.words = len(text.split())
    page.says_missing = bool(_MISSING.search(f"{page.title} {text[:20_000].lower()}"))
    page.sketch = frozenset(sorted(map(_hash, _steady_words(text, asked)))[:200])


def _steady_words(text: str, asked: urls.Url) -> frozenset[str]:
    """Without what a catch-all page echoes or counts: its own host and path, and numbers."""
    text = text.lower().replace(asked.host, " ")
    if len(asked.path) > 1:
        text = text.replace(asked.path.lower(), " ")
    return frozenset(word for word in set(_WORD.findall(text)) if not _DIGIT.search(word))


def _hash(word: str) -> int:
    return zlib.crc32(word.encode())


class _Collector:
    """A parser target: no tree is built, so neither size nor nesting costs memory."""

    def __init__(self, page: Page, url: str) -> None:
        self._page = page
        self._url = self._base = url
        self._hidden = self._noscript = 0
        self._in_body = self._in_title = False
        self._text: list[str] = []
        self._links: dict[str, None] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        page = self._page
        self._in_title = tag == "title" and not self._hidden and not page.title
        self._in_body |= tag == "body"
        self._hidden += tag in _NOT_SHOWN
        self._text.append(" ")
        page.scripted |= tag == "script"
        self._noscript += tag == "noscript"
        if self._hidden:
            return
        if tag == "a" and len(self._links) < _MAX_LINKS and "href" in attributes:
            self._links[attributes["href"].strip()] = None
        elif tag == "link":
            _note_link(page, self._base, dict(attributes), not self._in_body)
        elif tag == "meta":
            self._meta(attributes)
        elif tag == "base" and self._base == self._url:
            self._base = urls.resolve(self._url, attributes.get("href", "").strip()) or self._url
        elif tag == "input" and attributes.get("type", "").lower() == "password":
            page.asks_password = True

    def _meta(self, attributes: dict[str, str]) -> None:
        name, content = attributes.get("name", "").strip().lower(), attributes.get("content", "")
        if ("bot" in name or name in ("slurp", "yandex")) and _says_noindex(content):
            said = f'<meta name="{name[:40]}" content="{content[:80]}">'
            self._page.noindex["*" if name == "robots" else name] = said
        refresh = re.match(r"\s*[0-5]\s*[;,]\s*url\s*=\s*['\"]?([^'\"]+)", content, re.IGNORECASE)
        if refresh and attributes.get("http-equiv", "").lower() == "refresh" and not self._noscript:
            self._page.refreshes_to = urls.resolve(self._base, refresh[1].strip())

    def end(self, tag: str) -> None:
        self._in_title = False
        self._noscript -= tag == "noscript"
        self._hidden -= tag in _NOT_SHOWN and self._hidden > 0

    def data(self, text: str) -> None:
        if self._in_title:
            self._page.title += text
        elif not self._hidden:
            self._text.append(text)

    def close(self) -> None:
        resolved = (urls.resolve(self._base, href) for href in self._links)
        self._page.links = list(dict.fromkeys(filter(None, resolved)))
        _sketch(self._page, "".join(self._text), self._url)
