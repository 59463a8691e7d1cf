"""Asynchronous look-ups that tell a name that does not exist from a resolver that does not work."""

import asyncio
import socket
from dataclasses import dataclass

import aiodns
import pycares

from audit_spider import urls
from audit_spider.config import Config
from audit_spider.model import Failure, Reason

_REASONS = {
    aiodns.error.ARES_ENOTFOUND: Reason.NXDOMAIN,
    aiodns.error.ARES_ENODATA: Reason.NO_ADDRESS,
    aiodns.error.ARES_ETIMEOUT: Reason.DNS_TIMEOUT,
    aiodns.error.ARES_ECONNREFUSED: Reason.RESOLVER_UNREACHABLE,
    aiodns.error.ARES_EBADNAME: Reason.INVALID_URL,
}
_LOOKUPS_A_CHANNEL = 5000  # c-ares caches every answer for as long as its channel lives


@dataclass
class _Channel:
    resolver: aiodns.DNSResolver
    started: int = 0
    running: int = 0


class Resolver:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._channel: _Channel | None = None

    def _open(self) -> _Channel:
        server = self._config.name_server()
        resolver = aiodns.DNSResolver(
            [f"{urls.bracketed(server.host)}:{server.port or 53}"] if server else None,
            timeout=min(2.0, self._config.timeout / 4),
            tries=3,
            flags=pycares.ARES_FLAG_NOSEARCH | pycares.ARES_FLAG_EDNS,
        )
        return _Channel(resolver)

    async def forget(self) -> None:
        """Start afresh, with no cached answers."""
        channel, self._channel = self._channel, None
        if channel and not channel.running:
            await channel.resolver.close()

    async def addresses(self, host: str) -> list[str] | Failure:
        if urls.is_address(host):
            return [host]
        if host == "localhost" or host.endswith(".localhost"):
            return ["127.0.0.1", "::1"]
        if self._channel and self._channel.started >= _LOOKUPS_A_CHANNEL:
            await self.forget()
        channel = self._channel = self._channel or self._open()
        channel.started += 1
        channel.running += 1
        try:
            async with asyncio.timeout(self._config.timeout):
                answer = await channel.resolver.getaddrinfo(
                    host, socket.AF_UNSPEC, type=socket.SOCK_STREAM, flags=_NO_SORT
                )
        except TimeoutError:
            return Failure(Reason.DNS_TIMEOUT)
        except aiodns.error.DNSError as error:
            return Failure(_REASONS.get(error.args[0], Reason.DNS_SERVFAIL))
        finally:
            channel.running -= 1
            if channel is not self._channel and not channel.running:
                await channel.resolver.close()
        found = [node.addr[0] for node in answer.nodes]
        texts = [one.decode() if isinstance(one, bytes) else one for one in found]
        return sorted(set(texts), key=lambda text: (":" in text, text)) or Failure(
            Reason.NO_ADDRESS
        )


_NO_SORT = (
    1 << 7
)  # ARES_AI_NOSORT: sorting opens a socket an address, and libcurl races them anyway
