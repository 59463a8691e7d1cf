"""Sitemaps in every form: XML, indexes, text, RSS and Atom. Entries go to a tape, not to memory."""

import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.model import Reason, Response
from audit_spider.core.spool import Spool, SpooledList
from audit_spider.formats import body, dates, extensions, feed, xmlstream
from audit_spider.formats.problems import Problem, quoted
from audit_spider.formats.xmlstream import Element, Shape

NAMESPACE = "http://www.sitemaps.org/schemas/sitemap/0.9"
MAX_ENTRIES = 50_000
MAX_BYTES = 52_428_800
READ_ENTRIES = 200_000
READ_TAGS = 2_000_000
READ_BYTES = 64 << 20
"""We read past the protocol's limits, so that a file just over them is still read whole."""

_SHAPES = {
    "urlset": Shape("urlset", "url"),
    "index": Shape("sitemapindex", "sitemap"),
    **feed.SHAPES,
}
_FREQUENCIES = frozenset({"always", "hourly", "daily", "weekly", "monthly", "yearly", "never"})
_FIELDS = frozenset({"loc", "lastmod", "changefreq", "priority"})
_PRIORITY = re.compile(r"\+?(?:0*1(?:\.0*)?|0+(?:\.[0-9]*)?|\.[0-9]+)")
_one_salvage_at_a_time = threading.Lock()  # it holds a whole file in memory


class SitemapEntry(NamedTuple):
    url: str  # as written
    lastmod: str | None
    line: int
    hreflang: tuple[tuple[str, str], ...] = ()  # each alternate's language and URL

    @property
    def alternates(self) -> tuple[str, ...]:
        return tuple(url for _, url in self.hreflang)


@dataclass
class Sitemap:
    kind: str
    entries: SpooledList[SitemapEntry]
    problems: SpooledList[Problem]
    complete: bool = True
    size: int = 0
    generator: str = ""  # how it begins, where a generator leaves its name
    articles: int = 0  # entries with the news extension
    codes: set[str] = field(default_factory=set)
    hosts: Counter[str] = field(default_factory=Counter)
    origins: dict[tuple[str, str, int], str] = field(default_factory=dict)
    alternate_hosts: set[str] = field(default_factory=set)
    days: Counter[date] = field(default_factory=Counter)


def parse(response: Response, at: float, spool: Spool) -> Sitemap | None:
    """Read the file served at the time `at`. None if it is not a sitemap."""
    content = body.Content(response, READ_BYTES)
    head, chunks, encoding = xmlstream.utf8_chunks(content)
    kind = _kind(head, content)
    if kind is None:
        return None
    reader = _Reader(kind, at, spool)
    if kind == "text":
        reader.read_text(chunks, content)
    else:
        try:
            strict = xmlstream.Strict(chunks, _SHAPES[kind])
            reader.read_xml(strict)
            reader.check_namespace(strict.root)
        except xmlstream.Fault as fault:
            reader = _Reader(kind, at, spool)
            with _one_salvage_at_a_time:
                reader.salvage(content, fault)
    if encoding and kind not in feed.SHAPES:
        reader.report("encoding", None, f"it is encoded as {encoding}; sitemaps must be UTF-8")
    return reader.finish(content, response)


def _kind(head: bytes, content: body.Content) -> str | None:
    kinds = {shape.root: kind for kind, shape in _SHAPES.items()}
    names = xmlstream.opening_names(head)
    for name in names:
        if name.lower() in ("html", "head", "body"):
            return None
        if name in kinds:
            return kinds[name]
    lines = [line.strip() for line in body.to_text(head).splitlines()[:50] if line.strip()]
    if not lines:  # a damaged archive with nothing in it yet is still meant as a sitemap
        return "text" if content.faults or content.whole else None
    if lines[0].startswith("<") or any(line.lower().startswith("user-agent") for line in lines):
        return None
    found = sum(bool(urls.parse(line)) for line in lines)
    return "text" if urls.parse(lines[0]) or found * 2 >= len(lines) else None


class _Reader:
    def __init__(self, kind: str, at: float, spool: Spool) -> None:
        self.sitemap = Sitemap(kind, SpooledList(spool), SpooledList(spool))
        self._future = at + dates.FUTURE_SLACK
        self._seen: dict[int, int] = {}
        self._count = 0
        self._tags: dict[str, tuple[str, str]] = {}

    def report(self, code: str, line: int | None, message: str, url: str | None = None) -> None:
        self.sitemap.codes.add(code)
        self.sitemap.problems.append(Problem(code, line, message, url))

    def _has_room(self) -> bool:
        self._count += 1
        if self._count > READ_ENTRIES:
            self.sitemap.complete = False
        return self._count <= READ_ENTRIES

    def read_text(self, chunks: Iterator[bytes], content: body.Content) -> None:
        for number, line in enumerate(_lines(chunks, content), 1):
            if text := body.to_text(line).strip():
                if not self._has_room():
                    return
                self._add(SitemapEntry(text, None, number))

    def read_xml(self, elements: Iterable[tuple[int, Element]]) -> None:
        kind = self.sitemap.kind
        shape = _SHAPES[kind]
        strays = tags = 0
        for line, element in elements:
            name = xmlstream.local_name(element)
            tags += len(element) + (1 if name == shape.entry else 10)  # strays cost more to read
            if tags > READ_TAGS:
                self.sitemap.complete = False
                self.report("too-large", line, "it has more tags than 50 MB of real entries do")
                return
            if name != shape.entry:
                if kind not in feed.SHAPES and (strays := strays + 1) <= 20:
                    self.report("invalid-tag", line, f"<{name[:40]}> is not <{shape.entry}>")
                    self.sitemap.complete &= element.find(".//{*}loc") is None
            elif not self._has_room():
                return
            elif kind not in feed.SHAPES:
                self._read_entry(line, element)
            elif (item := feed.read_item(kind, line, element)).link:
                self._add(SitemapEntry(item.link, item.date, line))

    def salvage(self, content: body.Content, fault: xmlstream.Fault) -> None:
        salvage = xmlstream.Salvage(xmlstream.utf8_chunks(content)[1], _SHAPES[self.sitemap.kind])
        self.read_xml(salvage)
        self.sitemap.complete &= salvage.closed and not salvage.lost
        if content.whole:  # else the break is where the download or the archive stopped
            lost = f", {salvage.lost:,} could not be" if salvage.lost else ""
            saved = f"{len(self.sitemap.entries):,} entries were salvaged{lost}"
            self.report("malformed", fault.line, f"not well-formed XML: {fault}; {saved}")

    def check_namespace(self, root: Element | None) -> None:
        found = NAMESPACE if root is None else xmlstream.namespace(root)
        if self.sitemap.kind not in feed.SHAPES and found != NAMESPACE:
            what = f"the namespace is {quoted(found)}" if found else "there is no namespace"
            self.report("namespace", None, what)

    def _split(self, tag: str) -> tuple[str, str]:
        if tag not in self._tags:
            if len(self._tags) > 1000:
                self._tags.clear()
            space, _, name = tag.rpartition("}")
            self._tags[tag] = space, name
        return self._tags[tag]

    def _read_entry(self, line: int, element: Element) -> None:
        own = self._split(str(element.tag))[0]
        fields: dict[str, str] = {}
        flaws: list[extensions.Flaw] = []
        alternates, more_urls = [], []
        for child in element:
            space, name = self._split(str(child.tag))
            if name in _FIELDS and (space == own or not space):
                text = (child.text or "").strip()
                if name == "loc" and len(child):  # markup inside would hide part of the URL
                    text = "".join(map(str, child.itertext())).strip()
                    flaws.append(("invalid-tag", "<loc> holds other elements"))
                if name not in fields:
                    fields[name] = text
                else:
                    flaws.append(("repeated-tag", f"<{name}> appears twice in one entry"))
                    more_urls += [text] if name == "loc" and text else []
            elif name in extensions.BY_NAME and space != own:
                flaws += extensions.BY_NAME[name](child)
                self.sitemap.articles += name == "news"
            elif name == "link" and (language := child.get("hreflang")) is not None:
                alternates.append((language, child.get("href", "").strip()))
                flaws += extensions.alternate(*alternates[-1])
            elif space == own:
                flaws.append(("invalid-tag", f"<{name[:40]}> is not a sitemap tag"))
                if child.tag == element.tag:  # one entry inside another
                    more_urls += [(loc.text or "").strip() for loc in child.findall("{*}loc")]
        if not (url := fields.get("loc")):
            url = (element.text or "").strip()
            if not url and not len(element):
                self.report("empty-entry", line, f"an empty <{xmlstream.local_name(element)}>")
                return
            self.report("missing-tag", line, "an entry has no <loc>")
        for listed in filter(None, (url, *more_urls)):
            self._add(SitemapEntry(listed, fields.get("lastmod") or None, line, tuple(alternates)))
        for code, message in dict.fromkeys((*flaws[:20], *_value_flaws(fields))):
            self.report(code, line, message, url or None)

    def _add(self, entry: SitemapEntry) -> None:
        sitemap, url, line = self.sitemap, entry.url, entry.line
        sitemap.entries.append(entry)
        if parsed := urls.parse(url):
            sitemap.hosts[parsed.host] += 1
            if (place := parsed[:3]) not in sitemap.origins:
                sitemap.origins[place] = parsed.origin
        if why := _url_flaw(url, parsed):
            self.report("invalid-url", line, f"{quoted(url)} {why}", url)
        if (first := self._seen.get(key := hash(url))) is not None:
            self.report("duplicate", line, f"listed before, on line {first}", url)
        else:
            self._seen[key] = line
        if entry.alternates:
            sitemap.alternate_hosts.update(filter(None, map(urls.host_of, entry.alternates)))
        if entry.lastmod:
            self._check_date(entry, entry.lastmod)

    def _check_date(self, entry: SitemapEntry, text: str) -> None:
        moment = dates.either(text) if self.sitemap.kind in feed.SHAPES else dates.w3c(text)
        if moment is None:
            why = "is not a date" if self.sitemap.kind == "rss" else dates.why_not_w3c(text)
            self.report("invalid-date", entry.line, f"lastmod {quoted(text)} {why}", entry.url)
        elif moment.start.timestamp() > self._future:
            self.report("future-date", entry.line, f"lastmod {text} is in the future", entry.url)
        elif day := moment.day(UTC):
            self.sitemap.days[day] += 1

    def finish(self, content: body.Content, response: Response) -> Sitemap:
        sitemap = self.sitemap
        sitemap.size = content.size
        sitemap.complete &= content.whole
        for fault in content.faults:
            self.report("compression", None, fault)
        if content.size > MAX_BYTES or content.over_limit or response.truncated is Reason.TOO_LARGE:
            self.report("too-large", None, "it is over 50 MB uncompressed")
        if self._count > MAX_ENTRIES:
            count = f"over {READ_ENTRIES:,}" if self._count > READ_ENTRIES else f"{self._count:,}"
            self.report("too-many-entries", None, f"it has {count} entries; the limit is 50,000")
        if sitemap.complete and not sitemap.entries:
            self.report("empty", None, "it lists no URL")
        sitemap.entries.flush()
        sitemap.problems.flush()
        return sitemap


def _lines(chunks: Iterator[bytes], content: body.Content) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        lines = (rest + chunk).splitlines(keepends=True)
        rest = lines.pop() if lines else b""  # it may go on, if only with the LF of a CRLF
        yield from lines
        if len(rest) > 1 << 20:
            content.over_limit = True
            return
    if content.whole or rest.endswith((b"\r", b"\n")):
        yield rest


def _url_flaw(text: str, parsed: urls.Url | None) -> str | None:
    if parsed is None:
        return "is relative" if urls.is_relative(text) else "is not an http(s) URL"
    if len(text) >= 2048:
        return "is 2,048 characters or longer"
    return "has an unescaped space" if " " in text else None


def _value_flaws(fields: dict[str, str]) -> Iterator[extensions.Flaw]:
    if (text := fields.get("changefreq")) and text.lower() not in _FREQUENCIES:
        yield "invalid-value", f"changefreq {quoted(text)} is not one of the seven allowed words"
    if (text := fields.get("priority")) and not _PRIORITY.fullmatch(text):
        yield "invalid-value", f"priority {quoted(text)} is not between 0.0 and 1.0"
