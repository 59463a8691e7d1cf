"""One request over some transport, with no regard yet for pace."""

from typing import Protocol

from audit_spider.collect.source import Ask
from audit_spider.core.model import Failure, Response


class Fetcher(Protocol):
    async def fetch(self, ask: Ask) -> Response | Failure: ...

    async def lookup(self, host: str) -> Failure | None: ...
