"""Reads one <url> or <sitemap> element into entries, and reports its flaws.

The image, video, news and hreflang extensions are checked by Google's rules.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from operator import itemgetter

from audit_spider.core import urls
from audit_spider.formats import dates, languages
from audit_spider.formats.problems import quoted
from audit_spider.formats.sitemap.document import EntryCollector
from audit_spider.formats.xmlstream import USUAL_PREFIXES, Element, local_name, namespace

Flaw = tuple[str, str]  # problem code, message

_FIELDS = frozenset({"loc", "lastmod", "changefreq", "priority"})
_FREQUENCIES = frozenset({"always", "hourly", "daily", "weekly", "monthly", "yearly", "never"})
_PRIORITY = re.compile(r"\+?(?:0*1(?:\.0*)?|0+(?:\.[0-9]*)?|\.[0-9]+)")
_XHTML = USUAL_PREFIXES["xhtml"]
_IMAGE_LOC = f"{{{USUAL_PREFIXES['image']}}}loc"
_LONGEST_VIDEO = 28_800
_LONGEST_DESCRIPTION = 2048
_FLAWS_AN_ENTRY = 20
_TAGS_REMEMBERED = 1000


class _Role(Enum):
    FIELD = auto()
    EXTENSION = auto()
    LINK = auto()
    STRAY = auto()  # in the sitemap's namespace, which has no such tag
    FOREIGN = auto()  # someone else's extension


# Looking a member up on its class is slow, and the loop below does it millions of times.
_FIELD, _EXTENSION, _LINK, _STRAY, _FOREIGN = _Role


class ElementReader:
    def __init__(self, collector: EntryCollector) -> None:
        self._collector = collector
        self._sitemap = collector.sitemap
        self._entry_tag: object = None
        self._roles: dict[object, tuple[_Role, str]] = {}  # by tag, inside `_entry_tag`
        self._wrong_namespaces: set[str] = set()

    def read(self, line: int, element: Element) -> None:
        if element.tag != self._entry_tag or len(self._roles) > _TAGS_REMEMBERED:
            self._entry_tag, self._roles = element.tag, {}
        fields: dict[str, str] = {}
        flaws: list[Flaw] = []
        hreflang: list[tuple[str, str]] = []
        more_urls: list[str] = []  # those in the wrong place, which are not to be lost
        for child in element:
            role, name = self._roles.get(child.tag) or self._classify_tag(child, element)
            if role is _FIELD:
                text = (child.text or "").strip()
                if name == "loc" and len(child):  # markup inside would hide part of the URL
                    text = "".join(map(str, child.itertext())).strip()
                    flaws.append(("invalid-tag", "<loc> holds other elements"))
                if name not in fields:
                    fields[name] = text
                else:
                    flaws.append(("repeated-tag", f"<{name}> appears twice in one entry"))
                    if name == "loc":
                        more_urls.append(text)
            elif role is _EXTENSION:
                flaws += _EXTENSIONS[name](child)
                if name == "news":
                    self._sitemap.articles += 1
            elif role is _LINK:
                if (language := child.get("hreflang")) is not None:
                    hreflang.append((language, child.get("href", "").strip()))
            elif role is _STRAY:
                flaws.append(("invalid-tag", f"<{name[:40]}> is not a sitemap tag"))
                if child.tag == element.tag:  # one entry inside another
                    more_urls += [(loc.text or "").strip() for loc in child.findall("{*}loc")]
        url = fields.get("loc") or self._url_without_loc(line, element)
        for listed in (url, *more_urls):
            if listed:
                self._collector.add(listed, fields.get("lastmod") or None, line, tuple(hreflang))
        if hreflang:
            flaws += _hreflang_flaws(hreflang)
        flaws += _value_flaws(fields.get("changefreq"), fields.get("priority"))
        if flaws:
            for code, message in dict.fromkeys(flaws[:_FLAWS_AN_ENTRY]):
                self._sitemap.report(code, line, message, url or None)

    def _url_without_loc(self, line: int, element: Element) -> str:
        text = (element.text or "").strip()
        if text or len(element):
            self._sitemap.report("missing-tag", line, "an entry has no <loc>")
        else:
            self._sitemap.report("empty-entry", line, f"an empty <{local_name(element)}>")
        return text

    def _classify_tag(self, child: Element, entry: Element) -> tuple[_Role, str]:
        """Work out the role of a tag in an entry and its name, and cache both."""
        own, found, name = namespace(entry), namespace(child), local_name(child)
        if name in _FIELDS and found in (own, ""):
            role = _FIELD
        elif name in _EXTENSIONS and found != own:
            role = _EXTENSION
            self._check_namespace(name, found, USUAL_PREFIXES[name])
        elif name == "link" and ("hreflang" in child.attrib or found == _XHTML):
            role = _LINK
            self._check_namespace("xhtml:link", found, _XHTML)
        else:
            role = _STRAY if found == own else _FOREIGN
        self._roles[child.tag] = role, name
        return role, name

    def _check_namespace(self, name: str, found: str, right: str) -> None:
        if found != right and name not in self._wrong_namespaces:
            self._wrong_namespaces.add(name)
            message = f"the namespace of <{name}> is {quoted(found)}, and must be {quoted(right)}"
            self._sitemap.report("namespace", None, message)


@lru_cache(maxsize=256)
def _value_flaws(frequency: str | None, priority: str | None) -> tuple[Flaw, ...]:
    faults = []
    if frequency and frequency.lower() not in _FREQUENCIES:
        faults.append(f"changefreq {quoted(frequency)} is not one of the seven allowed words")
    if priority and not _PRIORITY.fullmatch(priority):
        faults.append(f"priority {quoted(priority)} is not between 0.0 and 1.0")
    return tuple(("invalid-value", fault) for fault in faults)


def _fields(element: Element) -> dict[str, str]:
    return {local_name(child): (child.text or "").strip() for child in element}


def _is_full_url(text: str) -> bool:
    return text.startswith(("https://", "http://")) or urls.parse(text) is not None


def _image_flaws(element: Element) -> list[Flaw]:
    # A file can hold 200,000 images, so the usual one, whose URL comes first, is passed quickly.
    if len(element):
        first = element[0]
        if first.tag == _IMAGE_LOC and (first.text or "").startswith("https://"):
            return []
    location = _fields(element).get("loc")
    if not location:
        return [("image-fields", "an image has no image:loc")]
    if not _is_full_url(location):
        return [("image-fields", f"image:loc {quoted(location)} is not a full URL")]
    return []


def _video_flaws(element: Element) -> list[Flaw]:
    fields = _fields(element)
    faults = []
    missing = [name for name in ("thumbnail_loc", "title", "description") if not fields.get(name)]
    if not fields.get("content_loc") and not fields.get("player_loc"):
        missing.append("content_loc or player_loc")
    if missing:
        faults.append(f"a video lacks {', '.join(missing)}")
    duration = fields.get("duration")
    if duration and not _is_duration(duration):
        faults.append(f"duration {quoted(duration)} is not in seconds, from 1 to 28,800")
    if (length := len(fields.get("description", ""))) > _LONGEST_DESCRIPTION:
        faults.append(f"a video's description has {length:,} characters; the limit is 2,048")
    page = _page_of(element)
    for name in ("content_loc", "player_loc"):
        if page and fields.get(name) == page:
            faults.append(f"a video's {name} is the page's own URL, and not the video's")
    flaws = [("video-fields", fault) for fault in faults]
    return flaws + _date_flaws(fields, "publication_date", "expiration_date")


def _is_duration(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,9}", text)) and 1 <= int(text) <= _LONGEST_VIDEO


def _page_of(extension: Element) -> str:
    entry = extension.getparent()
    return "" if entry is None else entry.findtext("{*}loc", "").strip()


def _news_flaws(element: Element) -> list[Flaw]:
    fields = _fields(element)
    if (publication := element.find("{*}publication")) is not None:
        fields |= _fields(publication)
    faults = []
    required = ("name", "language", "publication_date", "title")
    if missing := [name for name in required if not fields.get(name)]:
        faults.append(f"a news entry lacks {', '.join(missing)}")
    language = fields.get("language")
    if language and not languages.is_news_language(language):
        faults.append(f"the news language {quoted(language)} is not an ISO 639 code such as en")
    return [("news-fields", fault) for fault in faults] + _date_flaws(fields, "publication_date")


def _hreflang_flaws(links: list[tuple[str, str]]) -> list[Flaw]:
    """Check the languages of one entry's hreflang links, each a language and a URL."""
    if _are_valid_and_distinct(tuple(map(itemgetter(0), links))):
        return []
    faults = []
    by_language: dict[str, str] = {}
    for language, url in links:
        if fault := languages.hreflang_fault(language):
            faults.append(fault)
        first = by_language.setdefault(language.lower(), url)
        if first != url:
            faults.append(
                f"hreflang {quoted(language)} names two pages, {quoted(first)} and {quoted(url)}"
            )
    return [("invalid-value", fault) for fault in faults]


@lru_cache(maxsize=16)
def _are_valid_and_distinct(codes: tuple[str, ...]) -> bool:
    """Whether all codes are valid and differ. Cached, as most entries have the same ones."""
    distinct = len({code.lower() for code in codes}) == len(codes)
    return distinct and not any(map(languages.hreflang_fault, codes))


def _date_flaws(fields: dict[str, str], *names: str) -> list[Flaw]:
    return [
        ("invalid-date", f"{name} {quoted(fields[name])} {dates.why_not_w3c(fields[name])}")
        for name in names
        if fields.get(name) and not dates.w3c(fields[name])
    ]


_EXTENSIONS = {"image": _image_flaws, "video": _video_flaws, "news": _news_flaws}
