"""Asking a second authority for a file: the same URL with a unique query, or the origin itself."""

import secrets

from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import Fetch, Purpose
from audit_spider.site import edge
from audit_spider.site.artifacts import Artifact
from audit_spider.site.copies import PARAMETER
from audit_spider.site.view import Site

_TOP_LEVEL_SITEMAPS = 3
_BIG = 256 << 10


async def compare_files(visit: Visit) -> None:
    site = Site(visit.artifacts)
    for plain in await visit.compute(lambda: _files(site)):
        await compare(visit, plain)


def _files(site: Site) -> list[Fetch]:
    target = site.target
    roots = [target.tree.files[url] for url in target.roots if url in target.tree.files]
    if (over := len(roots) - _TOP_LEVEL_SITEMAPS) > 0:
        site.evidence.cuts[Cut.SITEMAPS_NOT_COMPARED] += over
    files: list[Artifact[object]] = [
        *target.robots_files,
        *(roots[:_TOP_LEVEL_SITEMAPS] or target.guesses[:1]),  # a 404 can be stale too
        *(found for found in site.feeds if found.document or found.fetch.parent),
        *site.llms,
    ]
    # What redirects to a home page or the like is not the file that we asked for.
    answered = [f for f in files if f.fetch.response and (f.document or not _moved_away(f.fetch))]
    return list({found.url: found.fetch for found in answered[::-1]}.values())[::-1]


def _moved_away(fetch: Fetch) -> bool:
    return urls.split(fetch.url).path != urls.split(fetch.last.url).path


async def compare(visit: Visit, plain: Fetch) -> edge.Comparison:
    url = plain.last.url
    origin_server = visit.config.origin_of(urls.host_of(url) or "")
    visit.evidence.compared.append((plain.purpose, plain.url))

    async def judge() -> edge.Comparison:
        return await visit.compute(lambda: edge.compare(visit.artifacts, plain))

    async def ask(purpose: Purpose) -> None:
        token = secrets.token_hex(6)
        # The fragment is never sent. It keeps repeated requests apart in the evidence.
        probe = urls.with_parameter(url, f"{PARAMETER}={token}")
        origin = origin_server if purpose is Purpose.ORIGIN else None
        address = probe if purpose is Purpose.PROBE else f"{url}#{token}"
        await visit.get(purpose, address, url, copy_of=plain.purpose, origin=origin)

    comparison = await judge()
    if not plain.response or not comparison.plain.usable:
        return comparison
    if not (plain.response.body.size > _BIG and comparison.plain.cache.from_upstream):
        await ask(Purpose.PROBE)
    if origin_server:
        await ask(Purpose.ORIGIN)
    while (comparison := await judge()).wants:
        await ask(comparison.wants)
        await ask(Purpose.REPEAT)
    return comparison
