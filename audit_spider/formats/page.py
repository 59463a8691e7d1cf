"""Reads what a page tells crawlers: robots directives, its canonical, alternates and links."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import Response
from audit_spider.formats import body, dates, markup
from audit_spider.formats.likeness import Sketch

READ_BYTES = markup.READ_BYTES
_MAX_ASSETS = 100
_MAX_ALTERNATES = 300
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json")
_HTML_START = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|meta)[\s>]", re.IGNORECASE)
_FEED_START = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]")  # a feed has a <title> too
_MISSING = re.compile(
    r"\b(?:404|not (?:be )?found|(?:not|\w{2,5}n['’]t|cannot) (?:exist|find)|no longer|nothing"
    r"|sorry|oops|nicht gefunden|introuvable|encontrad[ao]|non trovat[ao]|niet gevonden)\b"
    r"|не найден|見つかりません|不存在"
)
_LINK_HEADER = re.compile(r'<([^<>]*)>((?:[^,"<]|"[^"]*")*+)')
_PARAMETER = re.compile(r';\s*([\w-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')
_REFRESH = re.compile(
    r"\s*([0-9]{1,9})[0-9.]*\s*[;, ]\s*(?:url\s*=\s*)?['\"]?([^'\"\s][^'\"]*)", re.IGNORECASE
)
_LOADING_HINT = re.compile(r"preconnect|prefetch|preload|stylesheet|icon", re.IGNORECASE)
_SIGNATURE = re.compile(r"MkDocs version|Jekyll SEO tag|Yoast SEO")  # left in comments
_NOT_SHOWN = frozenset({"script", "style", "template", "svg"})
_MAKES_AN_ALTERNATE = frozenset({"hreflang", "lang", "media", "type"})  # and so no canonical

_VALUED_RULES = "max-snippet|max-image-preview|max-video-preview|unavailable_after"
_AGENT_PREFIX = re.compile(rf"(?:^|,)\s*(?!(?:{_VALUED_RULES})\s*:)([a-z][\w-]*)\s*:", re.I)
_EXPIRY = re.compile(r"unavailable_after\s*:\s*((?:[a-z]+,)?[^,]+)", re.I)  # a weekday has a comma


class Alternate(NamedTuple):
    language: str
    url: str


class _Links:
    """A page's links, compressed because a run holds thousands of pages at once."""

    def __init__(self, base: str = "", references: Iterable[str] = ()) -> None:
        self._base = base
        self._packed = zlib.compress("\0".join(references).encode(errors="replace"), 1)

    def unpack(self) -> list[str]:
        references = zlib.decompress(self._packed).decode().split("\0")
        resolved = (urls.resolve(self._base, one) for one in references if one)
        return list(dict.fromkeys(filter(None, resolved)))


@dataclass(slots=True)
class Page:
    html: bool
    written_title: str = ""
    generator: str = ""  # the software that says it made the page
    noindex: dict[str, str] = field(default_factory=dict)  # agent or "*" -> where it is said
    canonicals: list[str] = field(default_factory=list)
    canonical_in_body: str | None = None  # where search engines ignore it
    alternates: list[Alternate] = field(default_factory=list)
    feeds: list[str] = field(default_factory=list)
    described_by: list[str] = field(default_factory=list)
    header_links: list[str] = field(default_factory=list)  # from Link headers, but no assets
    refreshes_to: str | None = None
    refresh_delay: int = 0  # seconds
    asks_password: bool = False
    scripted: bool = False
    says_missing: bool = False  # somewhere in its text; a hint, never proof
    complete: bool = True
    words: int = 0
    _sketch: Sketch = field(default_factory=Sketch)
    _links: _Links = field(default_factory=_Links)
    _styles: _Links = field(default_factory=_Links)
    _scripts: _Links = field(default_factory=_Links)

    @property
    def title(self) -> str:
        """The title in lower case."""
        return self.written_title.lower()

    @property
    def links(self) -> list[str]:
        return self._links.unpack()

    @property
    def styles(self) -> list[str]:
        return self._styles.unpack()

    @property
    def scripts(self) -> list[str]:
        return self._scripts.unpack()

    @property
    def hreflang(self) -> list[str]:
        return [alternate.url for alternate in self.alternates]

    @property
    def canonical(self) -> str | None:
        """The canonical URL. None if several disagree, as search engines then ignore all."""
        distinct = {urls.comparable(url) for url in self.canonicals}
        return self.canonicals[0] if len(distinct) == 1 else None

    def noindex_for(self, agents: tuple[str, ...]) -> str | None:
        said = (self.noindex.get(agent.lower()) for agent in ("*", *agents))
        return next(filter(None, said), None)

    def resembles(self, other: "Page", apart_from: str = "") -> bool:
        return self._sketch.resembles(other._sketch, apart_from)


def is_html(head: bytes) -> bool:
    """Whether this is a whole HTML page. A PHP warning above other text is not."""
    start = body.to_text(head[:4096]).lstrip().encode()
    first = _HTML_START.search(start) if start.startswith(b"<") else None
    return bool(first and not _FEED_START.search(start, 0, first.start()))


def parse(response: Response, url: str, at: float = 0.0) -> Page:
    """Read the page that `url` served at the time `at`."""
    content = body.Content(response, READ_BYTES)
    data = content.read()
    labelled = response.media_type in ("text/html", "application/xhtml+xml")
    has_tags = data.lstrip()[:1] == b"<" and not _FEED_START.search(data, 0, 512)
    page = Page(html=is_html(data) or (labelled and has_tags), complete=content.whole)
    for header in response.all("x-robots-tag"):
        for agent in _noindex_agents(header, at):
            page.noindex[agent] = f"X-Robots-Tag: {header[:100]}"
    for attributes in _header_links(response):
        if target := urls.resolve(url, attributes["href"].strip()):
            if not _LOADING_HINT.search(attributes.get("rel", "")):
                page.header_links.append(target)
            _note_link(page, target, attributes)
    if page.html:
        markup.feed(_PageReader(page, url, at), response, data)
    else:
        _note_text(page, body.to_text(data[: body.CHUNK]), url)
    return page


def _header_links(response: Response) -> Iterator[dict[str, str]]:
    for match in _LINK_HEADER.finditer(response.header("link")):
        parameters = _PARAMETER.findall(match[2])
        attributes = {name.lower(): quoted or bare for name, quoted, bare in parameters}
        yield attributes | {"href": match[1]}


def _note_link(page: Page, url: str, attributes: Mapping[str, str], in_head: bool = True) -> None:
    relations = attributes.get("rel", "").lower().split()
    if "canonical" in relations and _MAKES_AN_ALTERNATE.isdisjoint(attributes):
        if in_head:
            page.canonicals.append(url)
        else:
            page.canonical_in_body = url
    if "describedby" in relations and urls.split(url).path.endswith("llms.txt"):
        page.described_by.append(url)
    if "alternate" in relations:
        if attributes.get("type", "").lower().partition(";")[0] in _FEED_TYPES:
            page.feeds.append(url)
        elif "hreflang" in attributes and in_head:
            if len(page.alternates) < _MAX_ALTERNATES:
                page.alternates.append(Alternate(attributes["hreflang"].strip(), url))
            else:
                page.complete = False


def _note_text(page: Page, text: str, url: str) -> None:
    page.words = len(text.split())
    page.says_missing = bool(_MISSING.search(f"{page.title} {text[:20_000].lower()}"))
    page._sketch = Sketch.of(page.title, text, urls.split(url))


class _PageReader:
    """Fills a Page from parser events. With no tree, neither size nor nesting costs memory."""

    def __init__(self, page: Page, url: str, at: float) -> None:
        self._page = page
        self._url = self._base = url
        self._at = at
        self._open_hidden = self._open_noscript = 0
        self._in_body = self._in_title = False
        self._title: list[str] = []
        self._text: list[str] = []
        self._links: dict[str, None] = {}
        self._styles: list[str] = []
        self._scripts: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._text.append(" ")
        self._in_title = tag == "title" and not self._open_hidden and not self._title
        if tag == "script":
            self._page.scripted = True
            self._scripts.append(attributes.get("src", "").strip())
        if tag == "noscript":
            self._open_noscript += 1
        if tag in _NOT_SHOWN:
            self._open_hidden += 1
        if not self._open_hidden:
            self._start_shown(tag, attributes)

    def _start_shown(self, tag: str, attributes: Mapping[str, str]) -> None:
        href = attributes.get("href", "").strip()
        if tag == "a":
            if len(self._links) < markup.MAX_LINKS or href in self._links:
                self._links[href] = None
            else:
                self._page.complete = False
        elif tag == "link" and href:
            self._link(href, attributes)
        elif tag == "meta":
            self._meta(attributes)
        elif tag == "body":
            self._in_body = True
        elif tag == "base" and self._base == self._url:
            self._base = urls.resolve(self._url, href) or self._url
        elif tag == "input" and attributes.get("type", "").lower() == "password":
            self._page.asks_password = True

    def _link(self, href: str, attributes: Mapping[str, str]) -> None:
        if "stylesheet" in attributes.get("rel", "").lower():
            if attributes.get("media", "").strip().lower() != "print":
                self._styles.append(href)
        elif url := urls.resolve(self._base, href):
            _note_link(self._page, url, attributes, in_head=not self._in_body)

    def _meta(self, attributes: Mapping[str, str]) -> None:
        page = self._page
        name, content = attributes.get("name", "").strip().lower(), attributes.get("content", "")
        for_crawlers = "bot" in name or name in ("slurp", "yandex")
        if for_crawlers and _says_noindex(content, self._at):
            said = f'<meta name="{name[:40]}" content="{content[:80]}">'
            page.noindex["*" if name == "robots" else name] = said
        if name == "generator":
            page.generator = markup.tidied(f"{page.generator} {content}")
        if attributes.get("http-equiv", "").lower() == "refresh" and not self._open_noscript:
            refresh = _REFRESH.match(content)
            onward = urls.resolve(self._base, refresh[2].strip()) if refresh else None
            # A refresh to the page itself only reloads it.
            if refresh and onward and urls.comparable(onward) != urls.comparable(self._url):
                page.refreshes_to, page.refresh_delay = onward, int(refresh[1])

    def end(self, tag: str) -> None:
        self._in_title = False
        if tag == "noscript" and self._open_noscript:
            self._open_noscript -= 1
        if tag in _NOT_SHOWN and self._open_hidden:
            self._open_hidden -= 1

    def data(self, text: str) -> None:
        if self._in_title:
            self._title.append(text)
        elif not self._open_hidden:
            self._text.append(text)

    def comment(self, text: str) -> None:
        if _SIGNATURE.search(text):
            self._page.generator = markup.tidied(f"{self._page.generator} {text}")

    def close(self) -> None:
        page = self._page
        page.written_title = markup.tidied("".join(self._title))
        page._links = _Links(self._base, self._links)
        page._styles = _Links(self._base, self._styles[:_MAX_ASSETS])
        page._scripts = _Links(self._base, self._scripts[:_MAX_ASSETS])
        _note_text(page, "".join(self._text), self._url)


def _noindex_agents(header: str, at: float) -> Iterator[str]:
    """Yield the agents that an X-Robots-Tag says noindex to. A prefix holds until the next."""
    parts = ["*", *_AGENT_PREFIX.split(header)]
    for agent, rules in zip(parts[::2], parts[1::2], strict=True):
        if _says_noindex(rules, at):
            yield "*" if agent.lower() == "robots" else agent.lower()


def _says_noindex(rules: str, at: float) -> bool:
    """Whether these rules say noindex, or name a last day that had passed at the time `at`."""
    without_values = re.sub(r":\s*[\w-]+", "", rules.lower())  # max-image-preview: none
    if {"noindex", "none"} & set(re.split(r"[\s,;]+", without_values)):
        return True
    expiry = _EXPIRY.search(rules)
    return bool(expiry and _has_passed(expiry[1].strip(), at))


def _has_passed(date: str, at: float) -> bool:
    """Whether a date is past. Google reads only ISO 8601, RFC 822 and RFC 850."""
    day = dates.w3c(date[:10])
    try:
        moment = day.start if day else parsedate_to_datetime(date).replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return False
    return moment.timestamp() + dates.FUTURE_SLACK < at
