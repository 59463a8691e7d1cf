"""What one crawling process is to do."""

import zlib
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.config import Config
from audit_spider.core.model import Profile, Target


class Job(NamedTuple):
    """The pending domains of a run file, or one worker's part of them."""

    path: str
    config: Config
    worker: int = 0
    workers: int = 1

    def includes(self, target: Target) -> bool:
        """Domains that will ask the same hosts go to one worker, which then sets their pace."""
        if self.workers == 1:
            return True
        survey = self.config.profile is Profile.SURVEY
        family = target.domain.removeprefix("www.") if survey else urls.registrable(target.domain)
        return (zlib.crc32(family.encode()) >> 16) % self.workers == self.worker
