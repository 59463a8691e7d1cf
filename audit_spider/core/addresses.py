"""Addresses and routes, as a user writes them."""

import re
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.errors import InputError

_HOST = r"(\[[^\]]*\]|[^:]*)"


class ConnectTo(NamedTuple):
    """A route in curl's form HOST1:PORT1:HOST2:PORT2. An empty part matches, or keeps, any."""

    host: str
    port: int
    to_host: str
    to_port: int

    @classmethod
    def parse(cls, text: str) -> "ConnectTo":
        match = re.fullmatch(rf"{_HOST}:([0-9]{{0,5}}):{_HOST}:([0-9]{{0,5}})", text)
        if match:
            host, to_host = (urls.normal_host(part) if part else "" for part in match.group(1, 3))
            port, to_port = int(match[2] or 0), int(match[4] or 0)
            if host is not None and to_host is not None and max(port, to_port) < 65536:
                return cls(host, port, to_host, to_port)
        raise InputError(f"--connect-to {text!r} is not HOST1:PORT1:HOST2:PORT2")


class Endpoint(NamedTuple):
    host: str
    port: int  # 0: the usual one

    @classmethod
    def parse(cls, text: str) -> "Endpoint | None":
        match = re.fullmatch(rf"{_HOST}(?::([0-9]{{1,5}}))?", text)
        name, port = (match[1], int(match[2] or 0)) if match else (text, 0)
        host = urls.normal_host(name)
        return cls(host, port) if host and port < 65536 else None
