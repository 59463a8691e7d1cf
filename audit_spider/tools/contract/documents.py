"""The text of each discovery file. It depends on nothing but the registry."""

import bisect
import json
import re
from collections.abc import Iterator
from urllib.parse import unquote

from audit_spider.core.errors import InputError
from audit_spider.formats import robots
from audit_spider.site.intent import Status
from audit_spider.tools.contract import xml_files
from audit_spider.tools.contract.registry import Registry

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


def is_reserved(path: str) -> bool:
    return path in _FIXED_NAMES or bool(re.fullmatch(r"/sitemap(?:-\d+)?\.xml", path))


def render(registry: Registry) -> dict[str, str]:
    """By file name. A file comes after those that it names, which is the order to write in."""
    files = dict(xml_files.sitemaps(registry))
    if not registry.private:
        files |= {unquote(feed.path[1:]): xml_files.atom(registry, feed) for feed in registry.feeds}
        files["llms.txt"] = _llms(registry)
    files[ROBOTS_META] = _robots_meta(registry)
    files["robots.txt"] = _robots(registry, has_sitemap="sitemap.xml" in files)
    return files


def _robots(registry: Registry, has_sitemap: bool) -> str:
    rules = ["Disallow: /"] if registry.private else [*_draft_rules(registry), "Allow: /"]
    own = [f"{registry.origin}/sitemap.xml"] if has_sitemap else []
    declarations = [f"Sitemap: {url}" for url in (*own, *registry.sitemaps)]
    lines = ["User-agent: *", *rules]
    if declarations:
        lines += ["", *declarations]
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
