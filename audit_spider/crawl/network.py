"""The connections of one process, and each domain's share of them."""

import asyncio
import contextlib
import time
import weakref
from collections.abc import Iterable
from typing import Self

import pycurl

from audit_spider.collect.source import Ask
from audit_spider.core import addresses, urls
from audit_spider.core.config import Config, Endpoint
from audit_spider.core.model import Failure, Reason, Response
from audit_spider.core.spool import Spool
from audit_spider.crawl.dns import Resolver
from audit_spider.crawl.transfer import Route, Transfer, common_options

_IDLE_CONNECTIONS_A_DOMAIN = 5
_TICK = 0.1
_CLOSED = Failure(Reason.OVERLOADED, "the run was stopped")


class Network:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.resolver = Resolver(config)
        self.routes = config.routes()
        self.stalled = 0.0  # seconds for which our own event loop has been too busy to listen
        self.closed = False
        self._options = common_options(config)
        self._multi = pycurl.AsyncCurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, _IDLE_CONNECTIONS_A_DOMAIN)
        self._slots: weakref.WeakValueDictionary[str, asyncio.Semaphore]
        self._slots = weakref.WeakValueDictionary()
        self._ticked = time.monotonic()

    async def __aenter__(self) -> Self:
        self._tick()
        return self

    async def __aexit__(self, *_: object) -> None:
        self.closed = True
        await self._multi.aclose()
        self.resolver.forget()

    def _tick(self) -> None:
        self.stalled, self._ticked = self.stalled_by_now(), time.monotonic()
        if not self.closed:
            asyncio.get_running_loop().call_later(_TICK, self._tick)

    def stalled_by_now(self) -> float:
        return self.stalled + max(time.monotonic() - self._ticked - 2 * _TICK, 0)

    def slot(self, address: str) -> asyncio.Semaphore:
        """Many domains share a server, so politeness per host is not enough."""
        if (slot := self._slots.get(address)) is None:
            slot = self._slots[address] = asyncio.Semaphore(self.config.per_address)
        return slot

    async def perform(self, transfer: Transfer, share: pycurl.CurlShare) -> Response | Failure:
        with contextlib.closing(transfer.curl) as curl:
            if self.closed:
                return _CLOSED
            for option, value in self._options:
                curl.setopt(option, value)
            curl.setopt(pycurl.SHARE, share)
            try:
                await self._multi.add_handle(curl)
            except pycurl.error as error:
                return transfer.outcome(error)
            except asyncio.CancelledError:
                if self.closed:  # Scrapy waits for every download to end before it stops
                    return _CLOSED
                with contextlib.suppress(RuntimeError):
                    self._multi.remove_handle(curl)
                raise
            return transfer.outcome(None)


class Session:
    """One domain's Fetcher. Its connections close with it, so idle ones never pile up."""

    def __init__(self, network: Network, spool: Spool, typed: Iterable[str]) -> None:
        self._network = network
        self._config = network.config
        self._spool = spool
        self._typed = {host for host in typed if urls.is_address(host) or host == "localhost"}
        # One answer a name for the whole visit: a name cannot pass the guard and then move.
        self._answers: dict[str, list[str] | Failure] = {}
        self._share = pycurl.CurlShare()
        self._share.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_CONNECT)
        self._share.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_DNS)

    def close(self) -> None:
        """Only once no request is under way. After an interruption the process's end frees it."""
        self._share.close()

    async def lookup(self, host: str) -> Failure | None:
        found = await self._resolve(self._destination(urls.Url("https", host, 443, "/"))[0])
        return found if isinstance(found, Failure) else None

    async def fetch(self, ask: Ask) -> Response | Failure:
        if ask.origin:
            return await self._from_origin(ask, ask.origin)
        host, port, pinned = self._destination(ask.url)
        proxy = self._config.proxy or ""
        return await self.send(ask, Route(ask.url, host, port, [], proxy=proxy), pinned)

    def _destination(self, url: urls.Url) -> tuple[str, int, bool]:
        for rule in self._network.routes:
            if rule.host in ("", url.host) and rule.port in (0, url.port):
                return rule.to_host or url.host, rule.to_port or url.port, bool(rule.to_host)
        return url.host, url.port, False

    async def _from_origin(self, ask: Ask, origin: Endpoint) -> Response | Failure:
        url = ask.url
        route = Route(url, origin.host, origin.port or url.port, [])
        outcome = await self.send(ask, route, pinned=True)
        no_tls = (Reason.TLS_HANDSHAKE, Reason.REFUSED)
        if url.scheme == "https" and isinstance(outcome, Failure) and outcome.reason in no_tls:
            plain = url._replace(scheme="http", port=80 if url.port == 443 else url.port)
            as_an_edge_would = ("X-Forwarded-Proto: https",)
            route = Route(plain, origin.host, origin.port or 80, [], as_an_edge_would)
            return await self.send(ask._replace(credentials=()), route, pinned=True)
        return outcome

    async def _resolve(self, host: str) -> list[str] | Failure:
        if host in self._answers:
            return self._answers[host]
        stalled = self._network.stalled_by_now()
        found = await self._network.resolver.addresses(host)
        if isinstance(found, Failure) and (excuse := self._our_fault(found.reason, stalled)):
            return excuse
        return self._answers.setdefault(host, found)

    async def send(self, ask: Ask, route: Route, pinned: bool) -> Response | Failure:
        started = time.monotonic()
        found = await self._resolve(route.host)
        seconds = ask.seconds or self._config.request_seconds - min(
            time.monotonic() - started, self._config.request_seconds / 2
        )
        if isinstance(found, Failure):
            if not route.proxy:
                return found
            found = []  # behind a proxy our own resolver may know no outside names
        if found and not (pinned or self._config.allow_private or route.host in self._typed):
            public = [address for address in found if addresses.is_public(address)]
            if not public or (route.proxy and public != found):
                return Failure(Reason.PRIVATE_ADDRESS, f"{found[0]}; --allow-private permits it")
            found = public
        async with self._network.slot(found[0] if found else route.host):
            outcome = await self._transfer(ask, route._replace(addresses=found), seconds)
            ipv4 = [address for address in found if ":" not in address]
            if outcome == Failure(Reason.NETWORK_UNREACHABLE) and ipv4 and ipv4 != found:
                # Having no IPv6 ourselves must not hide what the IPv4 address says.
                outcome = await self._transfer(ask, route._replace(addresses=ipv4), seconds)
        return outcome

    async def _transfer(self, ask: Ask, route: Route, seconds: float) -> Response | Failure:
        stalled = self._network.stalled_by_now()
        outcome = await self._network.perform(
            Transfer(ask, route, self._spool, seconds), self._share
        )
        reason = outcome.reason if isinstance(outcome, Failure) else outcome.truncated
        return self._our_fault(reason, stalled) or outcome

    def _our_fault(self, reason: Reason | None, stalled_before: float) -> Failure | None:
        """A time-out while we were not listening says nothing about the site, and is retried."""
        stalled = self._network.stalled_by_now() - stalled_before
        if (
            reason in (Reason.TIMEOUT, Reason.DNS_TIMEOUT)
            and stalled > self._config.request_seconds / 4
        ):
            return Failure(Reason.OVERLOADED, "this machine was too busy to listen")
        return None
