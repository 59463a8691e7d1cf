"""Finding the other hosts of an organisation, and reading the files of each."""

import asyncio
from functools import partial

from audit_spider.collect import candidates, pages, services
from audit_spider.collect.sitemaps import SitemapWalker
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import Candidate, Purpose, SourceState, Step
from audit_spider.site import siblings
from audit_spider.site.hosts import Host
from audit_spider.site.siblings import GUESSED, Sibling, Standing
from audit_spider.site.view import Site

_AT_ONCE = 4
_ROUNDS = 3  # siblings name further siblings
_CUTS = {
    ("crtsh", SourceState.FAILED): Cut.CERTIFICATE_SEARCHES_FAILED,
    ("crtsh", SourceState.PARTIAL): Cut.CERTIFICATE_SEARCHES_PARTIAL,
    ("wayback", SourceState.FAILED): Cut.WAYBACK_SEARCHES_FAILED,
    ("wayback", SourceState.PARTIAL): Cut.WAYBACK_SEARCHES_PARTIAL,
    ("commoncrawl", SourceState.FAILED): Cut.COMMON_CRAWL_SEARCHES_FAILED,
    ("commoncrawl", SourceState.PARTIAL): Cut.COMMON_CRAWL_SEARCHES_PARTIAL,
}
_STORED_AS = {"crtsh": "certificate_search", "siblings": "user"}


class SiblingSearch:
    def __init__(self, visit: Visit, walker: SitemapWalker) -> None:
        self._visit = visit
        self._walker = walker
        self._candidates = candidates.Candidates(visit)
        self._turns = asyncio.Semaphore(_AT_ONCE)

    async def run(self, given: list[Candidate]) -> None:
        visit = self._visit
        if not Site(visit.artifacts).target.owns_root:  # the other hosts are someone else's too
            return
        answers = await asyncio.gather(*map(self._ask, services.chosen(visit.scope, visit.network)))
        searched = [candidate for answer in answers for candidate in answer]
        for _ in range(_ROUNDS):
            site = Site(visit.artifacts)
            named = await visit.compute(partial(candidates.named_by_site, site))
            probing = await self._candidates.choose([*given, *named, *searched], site.target)
            if not probing:
                return
            async with asyncio.TaskGroup() as group:
                for candidate in probing:
                    group.create_task(self._read(candidate, site.target))

    async def _ask(self, service: services.Service) -> list[Candidate]:
        evidence = self._visit.evidence
        if not candidates.has_subdomains(evidence.target.domain):
            return []
        domain = urls.registrable(evidence.target.domain)
        hosts: dict[str, services.Mention] = {}

        def take(mentions: list[services.Mention]) -> None:
            hosts.update((mention.host, mention) for mention in mentions)

        outcome = await services.consult(service, self._visit, services.Inquiry(domain), take)
        evidence.sources.append(outcome)
        if cut := _CUTS.get((outcome.name, outcome.state)):
            evidence.cuts[cut] += 1
        own = (mention for host, mention in hosts.items() if urls.registrable(host) == domain)
        return [as_candidate(self._visit, mention, service.name) for mention in own]

    async def _read(self, candidate: Candidate, target: Host) -> None:
        visit = self._visit
        async with self._turns:
            sibling = await probe(visit, candidate, target)
            if sibling.host and sibling.standing is Standing.LIVE:
                await self._walker.walk(sibling.host.robots, visit.scope.max_sibling_sitemaps)
                if visit.scope.profile.reads_pages:
                    await pages.read_feeds_and_llms(visit, sibling.host)


def as_candidate(visit: Visit, mention: services.Mention, service: str) -> Candidate:
    source = _STORED_AS.get(service, service)
    if mention.origin:
        return Candidate(mention.host, mention.origin, source)
    return candidates.candidate(visit.evidence.target, mention.host, source)


async def probe(visit: Visit, candidate: Candidate, target: Host) -> Sibling:
    """Ask for enough to tell what the host is: its robots.txt, its home page and a control."""
    if candidate.source in GUESSED and candidate.host != urls.registrable(candidate.host):
        control = siblings.control_host(candidate.host)
        if not await visit.lookup(control):
            origin = urls.split(candidate.origin)._replace(host=control).origin
            robots = await visit.robots(origin, (Step.HTTP,))
            await visit.get(Purpose.CONTROL, Host(visit.artifacts, robots).home_url)
    robots = await visit.robots(candidate.origin, (Step.HTTP,))
    await pages.read_home_page(visit, Host(visit.artifacts, robots))
    return await visit.compute(lambda: siblings.assess(visit.artifacts, candidate, target))
