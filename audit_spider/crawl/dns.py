"""Asynchronous look-ups that tell a name that does not exist from a resolver that does not work."""

import asyncio
import socket

import pycares

from audit_spider.core import urls
from audit_spider.core.config import Config
from audit_spider.core.model import Failure, Reason

_REASONS = {
    pycares.errno.ARES_ENOTFOUND: Reason.NXDOMAIN,
    pycares.errno.ARES_ENODATA: Reason.NO_ADDRESS,
    pycares.errno.ARES_ETIMEOUT: Reason.DNS_TIMEOUT,
    pycares.errno.ARES_ECONNREFUSED: Reason.RESOLVER_UNREACHABLE,
    pycares.errno.ARES_EBADNAME: Reason.INVALID_URL,
}
_LOOKUPS_A_CHANNEL = 2000  # c-ares caches every answer for as long as its channel lives
_NO_SORT = 1 << 7  # ARES_AI_NOSORT: sorting opens a socket an address, and libcurl races them all
_NO_SOCKET = pycares.ARES_SOCKET_BAD
_TICK = 0.1
LONGEST_WAIT = 10.0


class _Channel:
    """c-ares on the event loop itself. Its own thread would fight the loop for the interpreter."""

    def __init__(self, config: Config) -> None:
        self.started = 0
        self._running = 0
        self._retired = False
        self._loop = asyncio.get_running_loop()
        self._sockets: set[int] = set()
        server = config.name_server()
        self._ares = pycares.Channel(
            servers=[f"{urls.bracketed(server.host)}:{server.port or 53}"] if server else None,
            timeout=min(2.0, config.request_seconds / 4),
            # c-ares shortens its wait to 250 ms for a quick resolver, then doubles it at each try.
            tries=6,
            flags=pycares.ARES_FLAG_NOSEARCH | pycares.ARES_FLAG_EDNS | pycares.ARES_FLAG_STAYOPEN,
            sock_state_cb=self._watch,
        )
        self._timer = self._loop.call_later(_TICK, self._tick)

    def _watch(self, fd: int, readable: bool, writable: bool) -> None:
        if self._timer.cancelled():  # pycares frees a closed channel later, in another thread
            return
        self._unwatch(fd)
        if readable:
            self._loop.add_reader(fd, self._ares.process_fd, fd, _NO_SOCKET)
        if writable:
            self._loop.add_writer(fd, self._ares.process_fd, _NO_SOCKET, fd)
        if readable or writable:
            self._sockets.add(fd)

    def _unwatch(self, fd: int) -> None:
        if fd in self._sockets:
            self._sockets.remove(fd)
            self._loop.remove_reader(fd)
            self._loop.remove_writer(fd)

    def _tick(self) -> None:
        """Lets c-ares repeat or give up the queries that are overdue."""
        self._timer = self._loop.call_later(_TICK, self._tick)
        self._ares.process_fd(_NO_SOCKET, _NO_SOCKET)

    def retire(self) -> None:
        self._retired = True
        if not self._running and not self._timer.cancelled():
            self._timer.cancel()
            for fd in list(self._sockets):
                self._unwatch(fd)
            self._ares.cancel()
            self._ares.close()

    async def addresses(self, host: str) -> list[str] | Failure:
        answer: asyncio.Future[list[str] | Failure] = self._loop.create_future()

        def settle(result: pycares.AddrInfoResult | None, error: int | None) -> None:
            if answer.done():
                return
            if result is None:
                answer.set_result(Failure(_REASONS.get(error or 0, Reason.DNS_SERVFAIL)))
                return
            found = {node.addr[0] for node in result.nodes}
            texts = [one.decode() if isinstance(one, bytes) else one for one in found]
            ipv4_first = sorted(texts, key=lambda text: (":" in text, text))
            answer.set_result(ipv4_first or Failure(Reason.NO_ADDRESS))

        self.started += 1
        self._running += 1
        try:
            self._ares.getaddrinfo(
                host, None, type=socket.SOCK_STREAM, flags=_NO_SORT, callback=settle
            )
            return await answer
        finally:
            self._running -= 1
            if self._retired:
                self.retire()


class Resolver:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._channel: _Channel | None = None

    def forget(self) -> None:
        """Start afresh, with no cached answers. Look-ups under way still finish."""
        if self._channel:
            self._channel.retire()
        self._channel = None

    async def addresses(self, host: str) -> list[str] | Failure:
        if urls.is_address(host):
            return [host]
        if host == "localhost" or host.endswith(".localhost"):
            return ["127.0.0.1", "::1"]
        if self._channel and self._channel.started >= _LOOKUPS_A_CHANNEL:
            self.forget()
        self._channel = self._channel or _Channel(self._config)
        try:
            async with asyncio.timeout(min(self._config.request_seconds, LONGEST_WAIT)):
                return await self._channel.addresses(host)
        except TimeoutError:
            return Failure(Reason.DNS_TIMEOUT)
