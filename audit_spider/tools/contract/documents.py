"""The text of each discovery file. It depends on nothing but the registry."""

import bisect
import json
import re
from collections.abc import Iterator
from datetime import UTC
from urllib.parse import unquote

from lxml import etree
from lxml.builder import E

from audit_spider.core.errors import InputError
from audit_spider.formats import robots, sitemap
from audit_spider.formats.dates import Moment
from audit_spider.formats.xmlstream import Element
from audit_spider.site.intent import Status
from audit_spider.tools.contract import crawlers
from audit_spider.tools.contract.registry import Registry, RegistryFeed, RegistryPage

ROBOTS_META = "robots-meta.json"
MANIFEST = ".audit-spider-files"
_FIXED_NAMES = ("/robots.txt", "/llms.txt", f"/{ROBOTS_META}", f"/{MANIFEST}")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>#|~]|&(?=#?\w+;)|^[-+=]")
_ROBOTS_META = {
    Status.INDEXABLE: "index, follow",
    Status.QUARANTINED: "noindex, follow",
    Status.DRAFT: "noindex, nofollow",
    Status.PRIVATE: "noindex, nofollow",
}

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_ATOM = "http://www.w3.org/2005/Atom"


def is_reserved(path: str) -> bool:
    return path in _FIXED_NAMES or bool(re.fullmatch(r"/sitemap(?:-\d+)?\.xml", path))


def render(registry: Registry) -> dict[str, str]:
    """Each file's text by its name, in the order to write in: after the files that it names."""
    files = dict(_sitemaps(registry))
    if not registry.private:
        files |= {unquote(feed.path[1:]): _atom(registry, feed) for feed in registry.feeds}
        files["llms.txt"] = _llms(registry)
    files[ROBOTS_META] = _robots_meta(registry)
    files["robots.txt"] = _robots(registry, has_sitemap="sitemap.xml" in files)
    return files


def _robots(registry: Registry, has_sitemap: bool) -> str:
    for_all = [*registry.statements, *crawlers.rules_for_all(registry), *_draft_rules(registry)]
    rules = ["Disallow: /"] if registry.private else [*for_all, "Allow: /"]
    own = [f"{registry.origin}/sitemap.xml"] if has_sitemap else []
    declarations = [f"Sitemap: {url}" for url in (*own, *registry.sitemaps)]
    lines = ["User-agent: *", *rules]
    for group in () if registry.private else crawlers.groups(registry, for_all):
        lines += ["", group]
    if declarations:
        lines += ["", *declarations]
    text = "\n".join(lines) + "\n"
    if len(text) > robots.SIZE_LIMIT:
        drafts = len(registry.having(Status.DRAFT))
        raise InputError(f"{drafts:,} drafts make robots.txt over 500 KiB, where crawlers stop")
    if not registry.private:
        crawlers.refuse_contradiction(registry, text)
    return text


def _draft_rules(registry: Registry) -> Iterator[str]:
    """The robots.txt rules that close the drafts, and nothing else.

    A plain prefix suits every parser, but a draft /rust must not shut out /rust-tips.
    """
    paths: dict[bool, list[str]] = {True: [], False: []}
    for page in registry.pages:
        paths[registry.status(page) is Status.DRAFT] += filter(None, (page.path, page.markdown))
    built = ["/", "/sitemap.xml", *_FIXED_NAMES, *(feed.path for feed in registry.feeds)]
    built += [f"/sitemap-{digit}" for digit in range(1, 10)]
    others = sorted(map(unquote, paths[False] + built))
    with_dollar = [path for path in paths[False] if "$" in unquote(path)]
    for path in sorted(paths[True]):
        plain = unquote(path)
        at = bisect.bisect_left(others, plain)
        shared = any(other.startswith(plain) for other in others[at : at + 1])
        yield f"Disallow: {_literal(path)}{'$' if shared else ''}"
        # Some parsers also read that closing $ as the character itself.
        caught = (other for other in with_dollar if unquote(other).startswith(f"{plain}$"))
        yield from (f"Allow: {_literal(other)}" for other in caught)


def _literal(path: str) -> str:
    return path.replace("*", "%2A").replace("$", "%24")


def _markdown(text: str) -> str:
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text))


def _llms(registry: Registry) -> str:
    blocks = [f"# {_markdown(registry.title)}"]
    blocks += [f"> {_markdown(registry.summary)}"] if registry.summary else []
    titles = {None: "Pages"} | {feed.path: feed.title for feed in registry.feeds}
    sections: dict[str | None, list[str]] = {path: [] for path in titles}
    for page in registry.having(Status.INDEXABLE):
        url = registry.origin + (page.markdown or page.path)
        url = re.sub(r"[()]|&(?=\w+;)", r"\\\g<0>", url)
        sections[page.feed].append(f"- [{_markdown(page.title)}]({url}): {_markdown(page.summary)}")
    for path, items in sections.items():
        blocks += [f"## {_markdown(titles[path])}", "\n".join(items)] if items else []
    return "\n\n".join(blocks) + "\n"


def _robots_meta(registry: Registry) -> str:
    # The map lies among the files to deploy, so it names only the pages that those name too.
    # Any other is not for the index.
    table = {
        "*": {"robots": _ROBOTS_META[Status.PRIVATE if registry.private else Status.QUARANTINED]}
    }
    for page in registry.pages:
        if (status := registry.status(page)) not in (Status.INDEXABLE, Status.DRAFT):
            continue
        record = {"robots": _ROBOTS_META[status], "lifecycle": page.lifecycle.value}
        if status is Status.INDEXABLE:
            links = {"canonical": page.path, "feed": page.feed, "markdown": page.markdown}
            record |= {name: registry.origin + path for name, path in links.items() if path}
        table[page.written_path] = record
    return json.dumps(table, indent=2, ensure_ascii=False) + "\n"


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


def _xml_file(root: Element) -> str:
    return f"{_DECLARATION}{etree.tostring(_lay_out(root), encoding='unicode')}\n"


def _sitemap_entry(tag: str, url: str, changed: Moment) -> Element:
    entry: Element = E(tag, E.loc(url), E.lastmod(lastmod(changed)))
    return entry


def _protocol_escapes(xml: str) -> str:
    """Escape apostrophes, which XML leaves alone but sitemaps.org wants escaped."""
    return xml.replace("'", "&#x27;")


def _sitemap_file(root: str, entries: list[Element]) -> str:
    return _protocol_escapes(_xml_file(E(root, *entries, xmlns=sitemap.NAMESPACE)))


def _sitemaps(registry: Registry) -> Iterator[tuple[str, str]]:
    """Each sitemap's name and text. Without an admitted page there is none: empty is an error."""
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


def _atom(registry: Registry, feed: RegistryFeed) -> str:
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
    return _xml_file(root)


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
