"""Finding the other hosts of an organisation, and asking each for its robots.txt and sitemap."""

import asyncio
import json
from collections.abc import Iterator
from functools import partial

from audit_spider.collect.sitemaps import SitemapWalker
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import Candidate, Purpose, Response, Step
from audit_spider.formats import body, feed
from audit_spider.site import siblings
from audit_spider.site.hosts import Host
from audit_spider.site.siblings import GUESSED, Standing
from audit_spider.site.view import WAYS, Site

LABELS = (
    *("docs", "blog", "developer", "developers", "help", "support", "status", "research"),
    *("news", "community", "learn", "careers", "shop", "engineering"),
)
_MAX_CANDIDATES = 500
_AT_ONCE = 4
_ROUNDS = 3  # siblings name further siblings


class SiblingSearch:
    def __init__(self, visit: Visit, walker: SitemapWalker) -> None:
        self._visit = visit
        self._walker = walker
        self._known: set[str] = set()
        self._probes_left = visit.config.max_siblings
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def run(self, given: list[Candidate]) -> None:
        visit = self._visit
        searched = await self._search_certificates()
        for _ in range(_ROUNDS):
            site = Site(visit.artifacts)
            found = await visit.compute(partial(self._fresh, site, given, searched))
            visit.evidence.candidates += found
            probing = [candidate for candidate in found if await self._worth_probing(candidate)]
            async with asyncio.TaskGroup() as group:
                for candidate in probing:
                    group.create_task(self._probe(candidate, site.target))
            if not probing:
                return

    def _fresh(self, site: Site, given: list[Candidate], searched: list[str]) -> list[Candidate]:
        found = []
        for candidate in (*given, *_named(site, searched)):
            alias = urls.relation(candidate.host, site.domain) is urls.Relation.WWW_VARIANT
            own = candidate.host in site.target.names or (alias and not candidate.listed)
            if not own and candidate.host not in self._known:
                self._known.add(candidate.host)
                if len(self._known) <= _MAX_CANDIDATES or candidate.source == "user":
                    found.append(candidate)
                else:
                    site.evidence.cuts[Cut.HOSTS_NOT_PROBED] += 1
        return found

    async def _worth_probing(self, candidate: Candidate) -> bool:
        if candidate.source == "user":  # the user's own list is never cut
            return True
        if self._probes_left <= 0:
            self._visit.evidence.cuts[Cut.HOSTS_NOT_PROBED] += 1
            return False
        if candidate.source in GUESSED:
            if candidate.source == "label" and self._visit.out_of_time:
                return False
            if await self._visit.lookup(candidate.host):
                return False
            await self._ask_control(candidate)
        self._probes_left -= 1
        return True

    async def _ask_control(self, candidate: Candidate) -> None:
        name = siblings.control_host(candidate.host)
        if candidate.host != urls.registrable(candidate.host) and not await self._visit.lookup(
            name
        ):
            origin = urls.split(candidate.origin)._replace(host=name).origin
            robots = await self._visit.robots(origin, (Step.HTTP,))
            await self._visit.get(Purpose.CONTROL, f"{Host(self._visit.artifacts, robots).origin}/")

    async def _probe(self, candidate: Candidate, target: Host) -> None:
        visit = self._visit
        async with self._turns:
            robots = await visit.robots(candidate.origin, (Step.HTTP,))
            await visit.get(Purpose.HOME, f"{Host(visit.artifacts, robots).origin}/")
            sibling = await visit.compute(
                lambda: siblings.assess(visit.artifacts, candidate, target)
            )
            if sibling.standing is Standing.LIVE:
                await self._walker.walk(robots, visit.config.max_sibling_sitemaps)

    async def _search_certificates(self) -> list[str]:
        visit, domain = self._visit, self._visit.evidence.target.domain
        if not visit.config.certificate_search or urls.is_address(domain):
            return []
        query = f"q=%25.{urls.registrable(domain)}&output=json"
        url = urls.with_parameter(str(urls.split(visit.config.certificate_search)), query)
        response = (await visit.get(Purpose.CERTIFICATE_SEARCH, url)).response
        names = await visit.compute(lambda: _certificate_names(response))
        if names is None:
            visit.evidence.cuts[Cut.CERTIFICATE_SEARCHES_FAILED] += 1
        return names or []


def _certificate_names(response: Response | None) -> list[str] | None:
    if not response or response.status != 200:
        return None
    try:
        records = json.loads(body.Content(response, feed.READ_BYTES).read())
        return sorted({name for record in records for name in record["name_value"].split()})
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def _named(site: Site, searched: list[str]) -> Iterator[Candidate]:
    """Candidates inside the registrable domain, those with the firmest source first."""
    if urls.is_address(site.domain) or "." not in site.domain:
        return
    outcomes = [exchange.outcome for exchange in site.target.robots.fetch.exchanges]
    certified = [n for o in outcomes if isinstance(o, Response) for n in o.certificate_names]
    apex = urls.registrable(site.domain)
    pointers = sorted(site.pointers, key=lambda pointer: WAYS.index(pointer.how))
    # A target with a port of its own is a test bed, whose other hosts are on that port too.
    home = urls.split(site.evidence.target.origin)
    if home.port == urls.DEFAULT_PORTS[home.scheme]:
        home = home._replace(scheme="https", port=443)
    for name, source in (
        *((pointer.host, pointer.how) for pointer in pointers),
        *((name, "certificate") for name in certified),
        *((f"{label}.{apex}", "label") for label in LABELS),
        *((name, "certificate_search") for name in searched),
    ):
        host = urls.normal_host(name.removeprefix("*."))
        if host and site.is_family(host):
            yield Candidate(host, home._replace(host=host).origin, source)
