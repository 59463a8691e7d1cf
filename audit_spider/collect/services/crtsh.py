"""crt.sh: the host names in the public logs of certificates."""

import json
from collections.abc import AsyncIterator

from audit_spider.collect.services.client import Client, Limits
from audit_spider.collect.services.service import IncompleteError, Inquiry, Mention
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.model import Purpose

CRT_SH = "https://crt.sh/"
CAP = 10_000  # it keeps this many arbitrary names, and says so only in HTML
_LIMITS = Limits(pause=12, seconds=90, purpose=Purpose.CERTIFICATE_SEARCH)  # five a minute


class CertificateSearch:
    name = "crtsh"

    def __init__(self, url: str | None = None) -> None:
        self._url = urls.split(url or CRT_SH)

    async def ask(self, visit: Visit, inquiry: Inquiry) -> AsyncIterator[list[Mention]]:
        own_server = self._url.host != urls.host_of(CRT_SH)
        client = Client(visit, _LIMITS._replace(pause=0) if own_server else _LIMITS)
        query = f"q=%25.{inquiry.domain}&output=json&exclude=expired"
        reply = await client.get(urls.with_parameter(str(self._url), query))
        if reply.status == 404:  # for no match it sends an empty list
            raise IncompleteError("it answered HTTP 404, as it does when it is overloaded")
        reply.require_ok()
        reply.require_whole()
        names, matched = _read(reply.text)
        hosts = (urls.normal_host(name.removeprefix("*.")) for name in names)
        yield [Mention(host) for host in sorted(set(filter(None, hosts)))]
        if matched >= CAP:
            raise IncompleteError(f"it stopped at its cap of {CAP:,} names")


def _read(text: str) -> tuple[list[str], int]:
    """The names, some of which are e-mail addresses, and how many the server counted."""
    try:
        certificates = json.loads(text)
        if isinstance(certificates, list):
            names = [name for one in certificates for name in one["name_value"].split()]
            return names, sum(int(one.get("result_count", 1)) for one in certificates)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        pass
    raise IncompleteError("its answer is not a list of certificates")
