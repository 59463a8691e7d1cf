"""What is asked of one domain, in order."""

from audit_spider.collect import edge, pages, sample, sitemaps
from audit_spider.collect.siblings import SiblingSearch
from audit_spider.collect.visit import Visit
from audit_spider.core.model import Candidate, Profile, State, Step
from audit_spider.formats.robots import Robots
from audit_spider.site.artifacts import Artifact
from audit_spider.site.hosts import Host


async def target_robots(visit: Visit) -> Artifact[Robots]:
    target = visit.evidence.target
    return await visit.robots(target.origin, (Step.WWW, Step.HTTP) if target.bare else ())


async def collect(visit: Visit, given_siblings: list[Candidate]) -> None:
    config = visit.config
    robots = await target_robots(visit)
    if config.profile is Profile.SURVEY:
        return
    full = config.profile is Profile.FULL
    if not visit.evidence.answered and not given_siblings:
        return
    walker = sitemaps.SitemapWalker(visit)
    if robots.state is not State.NO_SITE:
        await pages.read_home_page(visit, Host(visit.artifacts, robots))
        await walker.walk(robots, config.max_sitemaps)
        if full:
            await pages.read_feeds_and_llms(visit, Host(visit.artifacts, robots))
    if not config.stands_in:
        await edge.compare_files(visit)
        await SiblingSearch(visit, walker).run(given_siblings)
    await sitemaps.ask_for_proof(visit, walker)
    if full and robots.fetch.response:
        await sample.sample_pages(visit)
