"""A list of hosts on this machine, in any form that `--siblings` reads."""

from collections.abc import AsyncIterator

from audit_spider.collect.services.service import IncompleteError, Inquiry, Mention
from audit_spider.collect.visit import Visit
from audit_spider.targets import Siblings


class HostList:
    name = "siblings"

    def __init__(self, siblings: Siblings) -> None:
        self._siblings = siblings

    async def ask(self, visit: Visit, inquiry: Inquiry) -> AsyncIterator[list[Mention]]:
        listed = self._siblings.for_domain(visit.evidence.target.domain)
        yield [Mention(candidate.host, origin=candidate.origin) for candidate in listed]
        if rejected := self._siblings.rejected:
            first = f"line {rejected[0].line}: {rejected[0].reason}"
            raise IncompleteError(f"{len(rejected):,} of its rows could not be used ({first})")
