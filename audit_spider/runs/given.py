"""Which of several targets a URL of `--sitemap` or `--page` belongs to."""

from audit_spider.core import urls
from audit_spider.core.errors import InputError
from audit_spider.core.rows import TargetRow
from audit_spider.runs.request import RunRequest
from audit_spider.store.runfile import RunFile

_CLOSEST_FIRST = (urls.Relation.SAME_HOST, urls.Relation.WWW_VARIANT, urls.Relation.SIBLING)


def owners_of_given_urls(run: RunFile, request: RunRequest) -> dict[str, str]:
    """A single target also takes a sitemap on a third party's host."""
    config = request.config
    given = {text: url for text in (*config.sitemaps, *config.pages) if (url := urls.parse(text))}
    if not given:
        return {}
    domains = [row.domain for row in run.rows(TargetRow) if row.domain]
    alone = run.total == 1 and not request.shard
    owners = {}
    for text, url in given.items():
        related = (
            d for way in _CLOSEST_FIRST for d in domains if urls.relation(url.host, d) is way
        )
        owner = next(related, domains[0] if alone and text not in config.pages else "")
        if not owner and not request.shard:  # else its target may be in another shard
            raise InputError(f"{url} is on none of the targets' domains; audit its site alone")
        owners[text] = owner
    return owners
