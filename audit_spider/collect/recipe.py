"""What is asked of one domain, in order."""

from audit_spider.collect import base_url, dangling, edge, pages, sample, services, sitemaps
from audit_spider.collect.siblings import SiblingSearch
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.model import Candidate, Purpose, Reason, State, Step
from audit_spider.formats.robots import Robots
from audit_spider.site.artifacts import Artifact
from audit_spider.site.hosts import Host


async def target_robots(visit: Visit) -> Artifact[Robots]:
    target = visit.evidence.target
    return await visit.robots(target.origin, (Step.WWW, Step.HTTP) if target.bare else ())


async def collect(visit: Visit, given_siblings: list[Candidate]) -> None:
    scope = visit.scope
    robots = await target_robots(visit)
    await dangling.look_up_declared_hosts(visit, robots)
    if not scope.profile.reads_sitemaps:
        return
    full = scope.profile.reads_pages
    if robots.reason == Reason.REFUSED:  # once could be a restart, and twice is an outage
        await visit.get(Purpose.REPEAT, robots.fetch.url, copy_of=Purpose.ROBOTS)
    if not (
        visit.evidence.answered or given_siblings or services.chosen(visit.scope, visit.network)
    ):
        return
    walker = sitemaps.SitemapWalker(visit)
    if robots.state is not State.NO_SITE:
        await pages.read_home_page(visit, Host(visit.artifacts, robots))
        await walker.walk(robots, scope.max_sitemaps)
        if full:
            await pages.read_feeds_and_llms(visit, Host(visit.artifacts, robots))
    if not scope.stands_in:
        await _ask_twin(visit, Host(visit.artifacts, robots))
        await edge.compare_files(visit)
        await SiblingSearch(visit, walker).run(given_siblings)
    await sitemaps.ask_for_proof(visit, walker)
    await pages.read_rules_for_assets(visit)
    if full and robots.fetch.response:
        await sample.sample_pages(visit)
    await base_url.ask_here(visit)


async def _ask_twin(visit: Visit, target: Host) -> None:
    """The same name with or without `www.`, unless the target has led there already."""
    bare, twin = urls.without_www(target.name), urls.www_twin(target.name)
    if urls.below_suffix(bare) != bare or twin == target.robots.host:
        return  # nobody types www before a subdomain
    if target.owns_root and target.robots.state.settled and not await visit.lookup(twin):
        url = urls.split(target.robots.fetch.start_url)._replace(host=twin)
        await visit.get(Purpose.TWIN, str(url), copy_of=Purpose.ROBOTS)
