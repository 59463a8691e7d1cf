"""Asking a second authority for a file: the same URL with a unique query, or the origin itself."""

import secrets

from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import Fetch, Purpose
from audit_spider.site import edge
from audit_spider.site.artifacts import Artifact
from audit_spider.site.copies import PARAMETER, Copies
from audit_spider.site.view import Site

_TOP_LEVEL_SITEMAPS = 3
_BIG = 256 << 10


async def compare_files(visit: Visit, site: Site) -> None:
    """Fetch other copies of the site's robots.txt, top sitemaps, feeds and llms.txt."""
    for plain in await visit.compute(_files, site):
        if (plain.purpose, plain.url) not in visit.evidence.compared:
            await _fetch_copies(visit, plain)


def _files(site: Site) -> list[Fetch]:
    """The fetches whose files are worth comparing, each once."""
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
    """Fetch the other copies of a single file, and then judge them."""
    await _fetch_copies(visit, plain)
    return await visit.compute(edge.compare, visit.artifacts, plain)


async def _fetch_copies(visit: Visit, plain: Fetch) -> None:
    """Fetch a file's other copies, and repeat the requests if they differ."""
    visit.evidence.compared.append((plain.purpose, plain.url))
    first = (await visit.compute(Copies.read, visit.artifacts, plain)).plain
    if not plain.response or not first.usable:
        return
    if plain.response.body.size <= _BIG or not first.cache.from_upstream:
        await _ask(visit, plain, Purpose.PROBE)
    if visit.scope.origin_of(first.found.host):
        await _ask(visit, plain, Purpose.ORIGIN)
    copies = await visit.compute(Copies.read, visit.artifacts, plain)
    if await visit.compute(_differ, copies):  # is the difference there each time?
        for _ in range(copies.repeats_needed):
            await _ask(visit, plain, Purpose.ORIGIN if copies.by_origin else Purpose.PROBE)
            await _ask(visit, plain, Purpose.REPEAT)


def _differ(copies: Copies) -> bool:
    """Whether upstream gave a whole copy that differs by more than a time stamp."""
    if not copies.upstream or copies.upstream[0].fault:
        return False
    other = copies.upstream[0]
    return not (other.same(copies.plain) or other.stamped_on_request(copies.plain))


async def _ask(visit: Visit, plain: Fetch, purpose: Purpose) -> None:
    url, token = plain.last.url, secrets.token_hex(6)
    if purpose is Purpose.PROBE:
        address = urls.with_parameter(url, f"{PARAMETER}={token}")
    else:  # the fragment is never sent: it keeps repeated requests apart in the evidence
        address = f"{url}#{token}"
    origin = visit.scope.origin_of(urls.split(url).host) if purpose is Purpose.ORIGIN else None
    await visit.get(purpose, address, url, copy_of=plain.purpose, origin=origin)
