"""Reads one <url> or <sitemap> element into entries, and reports its flaws."""

import re
from enum import Enum, auto
from functools import lru_cache

from audit_spider.formats.problems import quoted
from audit_spider.formats.sitemap import extensions
from audit_spider.formats.sitemap.document import EntryCollector
from audit_spider.formats.sitemap.extensions import Flaw
from audit_spider.formats.xmlstream import USUAL_PREFIXES, Element, local_name

_FIELDS = frozenset({"loc", "lastmod", "changefreq", "priority"})
_FREQUENCIES = frozenset({"always", "hourly", "daily", "weekly", "monthly", "yearly", "never"})
_PRIORITY = re.compile(r"\+?(?:0*1(?:\.0*)?|0+(?:\.[0-9]*)?|\.[0-9]+)")
_XHTML = USUAL_PREFIXES["xhtml"]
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
            role, name = self._roles.get(child.tag) or self._classify_tag(child)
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
                flaws += extensions.BY_NAME[name](child)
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
            flaws += extensions.alternates(hreflang)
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

    def _classify_tag(self, child: Element) -> tuple[_Role, str]:
        """Work out the role of a tag in an entry and its name, and cache both."""
        own, _ = _split(self._entry_tag)
        namespace, name = _split(child.tag)
        if name in _FIELDS and namespace in (own, ""):
            role = _FIELD
        elif name in extensions.BY_NAME and namespace != own:
            role = _EXTENSION
            self._check_namespace(name, namespace, USUAL_PREFIXES[name])
        elif name == "link" and ("hreflang" in child.attrib or namespace == _XHTML):
            role = _LINK
            self._check_namespace("xhtml:link", namespace, _XHTML)
        else:
            role = _STRAY if namespace == own else _FOREIGN
        self._roles[child.tag] = role, name
        return role, name

    def _check_namespace(self, name: str, found: str, right: str) -> None:
        if found != right and name not in self._wrong_namespaces:
            self._wrong_namespaces.add(name)
            message = f"the namespace of <{name}> is {quoted(found)}, and must be {quoted(right)}"
            self._sitemap.report("namespace", None, message)


def _split(tag: object) -> tuple[str, str]:
    namespace, _, name = str(tag).rpartition("}")
    return namespace.removeprefix("{"), name


@lru_cache(maxsize=256)
def _value_flaws(frequency: str | None, priority: str | None) -> tuple[Flaw, ...]:
    faults = []
    if frequency and frequency.lower() not in _FREQUENCIES:
        faults.append(f"changefreq {quoted(frequency)} is not one of the seven allowed words")
    if priority and not _PRIORITY.fullmatch(priority):
        faults.append(f"priority {quoted(priority)} is not between 0.0 and 1.0")
    return tuple(("invalid-value", fault) for fault in faults)
