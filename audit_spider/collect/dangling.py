"""Looking up the other hosts that a robots.txt declares, since their names can lapse."""

import asyncio

from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.urls import Relation
from audit_spider.formats.robots import Robots
from audit_spider.site.artifacts import Artifact

_MOST_NAMES = 50  # for one file; beyond them, `dangling` stays null


async def look_up_declared_hosts(visit: Visit, robots: Artifact[Robots]) -> None:
    # Behind a proxy our own resolver may know no outside name, and a stand-in asks nobody.
    if not robots.document or visit.network.proxy or visit.scope.stands_in:
        return
    real = (line.url for line in robots.document.declarations if line.url and not line.kind)
    foreign = [
        host
        for host in dict.fromkeys(urls.split(url).host for url in real)
        if urls.relation(host, robots.host) in (Relation.SIBLING, Relation.THIRD_PARTY)
    ]
    if foreign:
        await asyncio.gather(*map(visit.lookup, foreign[:_MOST_NAMES]))
