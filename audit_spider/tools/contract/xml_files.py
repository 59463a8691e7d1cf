"""The sitemaps and Atom feeds of a registry."""

from collections.abc import Iterator
from datetime import UTC

from lxml import etree
from lxml.builder import E

from audit_spider.formats import sitemap
from audit_spider.formats.dates import Moment
from audit_spider.formats.xmlstream import Element
from audit_spider.site.intent import Status
from audit_spider.tools.contract.registry import Registry, RegistryFeed, RegistryPage

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_ATOM = "http://www.w3.org/2005/Atom"


def lastmod(moment: Moment) -> str:
    return _instant(moment) if moment.has_time else moment.start.date().isoformat()


def _instant(moment: Moment) -> str:
    return moment.start.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _lay_out(parent: Element, depth: int = 0) -> Element:
    """Put each child on a line of its own, and leave what is inside it as it is."""
    parent.text = "\n" + "  " * (depth + 1)
    for child in parent:
        child.tail = parent.text
    parent[-1].tail = "\n" + "  " * depth
    return parent


def _file(root: Element) -> str:
    return f"{_DECLARATION}{etree.tostring(_lay_out(root), encoding='unicode')}\n"


def _sitemap_entry(tag: str, url: str, changed: Moment) -> Element:
    entry: Element = E(tag, E.loc(url), E.lastmod(lastmod(changed)))
    return entry


def _protocol_escapes(xml: str) -> str:
    """XML leaves an apostrophe alone, but sitemaps.org wants it escaped."""
    return xml.replace("'", "&#x27;")


def _sitemap_file(root: str, entries: list[Element]) -> str:
    return _protocol_escapes(_file(E(root, *entries, xmlns=sitemap.NAMESPACE)))


def sitemaps(registry: Registry) -> Iterator[tuple[str, str]]:
    """Each file's name and text. None when no page is admitted: an empty sitemap is an error."""
    frame = len(f'{_DECLARATION}<urlset xmlns="{sitemap.NAMESPACE}">\n</urlset>\n')
    parts: list[list[tuple[Element, Moment]]] = []
    room = 0
    for page in registry.having(Status.INDEXABLE):
        entry = _sitemap_entry("url", registry.origin + page.path, page.changed)
        size = len(_protocol_escapes(etree.tostring(entry, encoding="unicode"))) + len("  \n")
        if size > room or len(parts[-1]) == sitemap.MAX_ENTRIES:
            parts.append([])
            room = sitemap.MAX_BYTES - frame
        parts[-1].append((entry, page.changed))
        room -= size
    index = []
    for number, part in enumerate(parts, 1):
        name = f"sitemap-{number}.xml" if len(parts) > 1 else "sitemap.xml"
        yield name, _sitemap_file("urlset", [entry for entry, _ in part])
        latest = max((changed for _, changed in part), key=lambda moment: moment.start)
        index.append(_sitemap_entry("sitemap", f"{registry.origin}/{name}", latest))
    if len(parts) > 1:
        yield "sitemap.xml", _sitemap_file("sitemapindex", index)


def atom(registry: Registry, feed: RegistryFeed) -> str:
    pages, url = registry.entries(feed), registry.origin + feed.path
    updated = pages[0].changed if pages else feed.updated
    assert updated, "an empty feed without a date is refused on loading"
    root = E.feed(E.id(url), E.title(feed.title), xmlns=_ATOM)
    if feed.summary:
        root.append(E.subtitle(feed.summary))
    root.append(E.updated(_instant(updated)))
    root.append(E.author(E.name(registry.author)))
    root.append(E.link(rel="self", type="application/atom+xml", href=url))
    root.append(E.link(rel="alternate", type="text/html", href=f"{registry.origin}/"))
    root.extend(_atom_entry(registry.origin, page) for page in pages)
    return _file(root)


def _atom_entry(origin: str, page: RegistryPage) -> Element:
    entry = E.entry(E.id(origin + page.path), E.title(page.title))
    entry.append(E.link(rel="alternate", type="text/html", href=origin + page.path))
    if page.markdown:
        entry.append(E.link(rel="alternate", type="text/markdown", href=origin + page.markdown))
    if page.source:
        entry.append(E.link(rel="via", href=page.source))
    entry.append(E.published(_instant(page.published)))
    entry.append(E.updated(_instant(page.changed)))
    if page.author:
        entry.append(E.author(E.name(page.author)))
    entry.append(E.summary(page.summary))
    return _lay_out(entry, depth=1)
