"""What collection needs from the network."""

from typing import NamedTuple, Protocol

from audit_spider.core.config import Endpoint
from audit_spider.core.model import Failure, Response
from audit_spider.core.urls import Url


class Ask(NamedTuple):
    url: Url
    max_bytes: int
    certificate: bool = False  # also note the names in the server's certificate
    origin: Endpoint | None = None  # connect here, keeping the URL's Host and SNI


class Fetcher(Protocol):
    """Serves one domain. It sends one request, follows nothing and never raises."""

    async def fetch(self, ask: Ask) -> Response | Failure: ...

    async def lookup(self, host: str) -> Failure | None: ...
