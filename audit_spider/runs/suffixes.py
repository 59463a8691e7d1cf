"""Telling a listed public suffix that is a site, such as gov.uk, from one that is not."""

from functools import partial

from audit_spider.collect.visit import Visit
from audit_spider.core.config import Config
from audit_spider.core.model import NO_SUCH_HOST, Target
from audit_spider.runs.direct import visit_each


def addressless(config: Config, hosts: list[str]) -> set[str]:
    """Those that clearly have no address. A look-up that fails leaves its host to the audit."""
    if config.proxy or config.stands_in:  # then our own resolver does not decide
        return set()
    jobs = [(Target(host, f"https://{host}"), partial(_has_none, host)) for host in hosts]
    return {host for host, none in zip(hosts, visit_each(config, jobs), strict=True) if none}


async def _has_none(host: str, visit: Visit) -> bool:
    return await visit.lookup(host) in NO_SUCH_HOST
