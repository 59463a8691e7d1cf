"""What one crawling process is to do."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from audit_spider.core.model import Target
from audit_spider.core.network import NetworkSettings
from audit_spider.core.scope import RunScope
from audit_spider.store import outcomes
from audit_spider.store.runfile import RunFile


class Job(NamedTuple):
    """The pending domains of a run file, or one worker's part of them."""

    path: str
    scope: RunScope
    network: NetworkSettings
    retry_up_to: int = 0  # audits up to this id are done again if they hold unknowns
    worker: int = 0
    workers: int = 1

    @property
    def has_second_pass(self) -> bool:
        return not (self.network.no_second_pass or self.scope.asked.profile.reads_sitemaps)

    def targets(self, run: RunFile) -> Iterator[Target]:
        """This worker's targets. A registrable domain has one worker, which sets its pace."""
        again = outcomes.with_unknowns(run, self.retry_up_to, self.worker, self.workers)
        return itertools.chain(run.pending(self.worker, self.workers), again)
