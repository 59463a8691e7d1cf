"""The text of each discovery file. It depends on nothing but the registry."""

import bisect
import json
import re
from collections.abc import Iterator
from datetime import UTC
from html import escape
from urllib.parse import unquote

from audit_spider.core.errors import InputError
from audit_spider.formats import robots, sitemap
from audit_spider.formats.dates import Moment
from audit_spider.site.intent import Status
from audit_spider.tools.contract.registry import Feed, Page, Registry

ROBOTS_META = "robots-meta.json"
MANIFEST = ".audit-spider-files"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_FIXED_NAMES = ("/robots.txt", "/llms.txt", f"/{ROBOTS_META}", f"/{MANIFEST}")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>#|~]|&(?=#?\w+;)|^[-+=]")
_ROBOTS_META = {
    Status.INDEXABLE: "index, follow",
    Status.QUARANTINED: "noindex, follow",
    Status.DRAFT: "noindex, nofollow",
    Status.PRIVATE: "noindex, nofollow",
}


def is_reserved(path: str) -> bool:
    return path in _FIXED_NAMES or bool(re.fullmatch(r"/sitemap(?:-\d+)?\.xml", path))


def render(registry: Registry) -> dict[str, str]:
    """By file name. A file comes after those that it names, which is the order to write in."""
    files = dict(_sitemaps(registry))
    if not registry.private:
        files |= {unquote(feed.path[1:]): _atom(registry, feed) for feed in registry.feeds}
        files["llms.txt"] = _llms(registry)
    files[ROBOTS_META] = _robots_meta(registry)
    files["robots.txt"] = _robots(registry, has_sitemap="sitemap.xml" in files)
    return files


def _robots(registry: Registry, has_sitemap: bool) -> str:
    rules = ["Disallow: /"] if registry.private else [*_draft_rules(registry), "Allow: /"]
    named = [f"{registry.origin}/sitemap.xml"] * has_sitemap + list(registry.sitemaps)
    lines = ["User-agent: *", *rules, *[""] * bool(named), *(f"Sitemap: {url}" for url in named)]
    text = "\n".join(lines) + "\n"
    if len(text) > robots.SIZE_LIMIT:
        drafts = len(registry.having(Status.DRAFT))
        raise InputError(f"{drafts:,} drafts make robots.txt over 500 KiB, where crawlers stop")
    return text


def _draft_rules(registry: Registry) -> Iterator[str]:
    """A plain prefix suits every parser, but a draft /rust must not shut out /rust-tips."""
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


def lastmod(moment: Moment) -> str:
    return _instant(moment) if moment.has_time else moment.start.date().isoformat()


def _instant(moment: Moment) -> str:
    return moment.start.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _sitemap_entry(tag: str, url: str, changed: Moment) -> str:
    return f"  <{tag}><loc>{escape(url)}</loc><lastmod>{lastmod(changed)}</lastmod></{tag}>\n"


def _sitemap_file(root: str, entries: list[str]) -> str:
    return f'{_DECLARATION}<{root} xmlns="{sitemap.NAMESPACE}">\n{"".join(entries)}</{root}>\n'


def _sitemaps(registry: Registry) -> Iterator[tuple[str, str]]:
    """None when no page is admitted, since an empty sitemap is an error."""
    parts: list[list[tuple[str, Moment]]] = []
    room = 0
    for page in registry.having(Status.INDEXABLE):
        entry = _sitemap_entry("url", registry.origin + page.path, page.changed)  # all ASCII
        if len(entry) > room or len(parts[-1]) == sitemap.MAX_ENTRIES:
            parts.append([])
            room = sitemap.MAX_BYTES - len(_sitemap_file("urlset", []))
        parts[-1].append((entry, page.changed))
        room -= len(entry)
    index = []
    for number, part in enumerate(parts, 1):
        name = f"sitemap-{number}.xml" if len(parts) > 1 else "sitemap.xml"
        yield name, _sitemap_file("urlset", [entry for entry, _ in part])
        latest = max((changed for _, changed in part), key=lambda moment: moment.start)
        index.append(_sitemap_entry("sitemap", f"{registry.origin}/{name}", latest))
    if len(parts) > 1:
        yield "sitemap.xml", _sitemap_file("sitemapindex", index)


def _element(name: str, text: str | None) -> list[str]:
    return [f"<{name}>{escape(text, quote=False)}</{name}>"] if text else []


def _author(name: str | None) -> list[str]:
    return [f"<author>{line}</author>" for line in _element("name", name)]


def _link(relation: str, url: str | None, kind: str | None = None) -> list[str]:
    typed = f' type="{kind}"' if kind else ""
    return [f'<link rel="{relation}"{typed} href="{escape(url)}"/>'] if url else []


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _atom(registry: Registry, feed: Feed) -> str:
    pages, url = registry.entries(feed), registry.origin + feed.path
    updated = pages[0].changed if pages else feed.updated
    assert updated, "an empty feed without a date is refused on loading"
    lines = [
        *_element("id", url),
        *_element("title", feed.title),
        *_element("subtitle", feed.summary),
        *_element("updated", _instant(updated)),
        *_author(registry.author),
        *_link("self", url, "application/atom+xml"),
        *_link("alternate", f"{registry.origin}/", "text/html"),
    ]
    for page in pages:
        lines += ["<entry>", *_indented(_atom_entry(registry.origin, page)), "</entry>"]
    lines = ['<feed xmlns="http://www.w3.org/2005/Atom">', *_indented(lines), "</feed>"]
    return _DECLARATION + "\n".join(lines) + "\n"


def _atom_entry(origin: str, page: Page) -> list[str]:
    return [
        *_element("id", origin + page.path),
        *_element("title", page.title),
        *_link("alternate", origin + page.path, "text/html"),
        *_link("alternate", page.markdown and origin + page.markdown, "text/markdown"),
        *_link("via", page.source),
        *_element("published", _instant(page.published)),
        *_element("updated", _instant(page.changed)),
        *_author(page.author),
        *_element("summary", page.summary),
    ]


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
    # A page that is not in the map, because it lapsed or was never admitted, is not for the index.
    table = {
        "*": {"robots": _ROBOTS_META[Status.PRIVATE if registry.private else Status.QUARANTINED]}
    }
    for page in registry.pages:
        if (status := registry.status(page)) is Status.LAPSED:
            continue
        record = {"robots": _ROBOTS_META[status], "lifecycle": page.lifecycle.value}
        if status is Status.INDEXABLE:
            links = {"canonical": page.path, "feed": page.feed, "markdown": page.markdown}
            record |= {name: registry.origin + path for name, path in links.items() if path}
        table[page.written_path] = record
    return json.dumps(table, indent=2, ensure_ascii=False) + "\n"
