"""Turns the answer for a page into its record and its links, and mostly drops its body."""

import dataclasses
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial

from audit_spider.collect.traps import Traps
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import Exchange, Fetch, Purpose, Response
from audit_spider.core.pagelog import PageRecord
from audit_spider.core.scope import SAMPLE_PAGES
from audit_spider.core.spool import Body
from audit_spider.site import readings
from audit_spider.site.readings import Parsed
from audit_spider.site.view import Site

Helpers = Callable[[Callable[[], Parsed]], Awaitable[Parsed]]
"""Does a job in another process."""

_BEFORE_HELPERS = 200  # pages; fewer do not pay for the start of a process
_EXAMPLES = 5  # bodies that are kept of each kind of answer
_URLS_BEYOND_THE_PAGES = 1_000_000


class Recording:
    def __init__(self, visit: Visit, site: Site, traps: Traps, helpers: Helpers | None) -> None:
        self.cuts: Counter[Cut] = Counter()
        self._visit = visit
        self._site = site
        self._traps = traps
        self._helpers = helpers
        self._log = visit.evidence.pages
        self._most_urls = _URLS_BEYOND_THE_PAGES + visit.scope.max_pages
        self._parsed = self._log.pages
        self._examples: Counter[tuple[object, ...]] = Counter()
        self._foreign: set[int] = set()

    @staticmethod
    def location_of(exchange: Exchange) -> str | None:
        outcome = exchange.outcome
        location = outcome.location if isinstance(outcome, Response) else None
        return urls.resolve(exchange.url, location) if location else None

    async def add(self, number: int, exchanges: list[Exchange]) -> None:
        last, log = exchanges[-1], self._log
        parsed = self._traps.without_session_ids(last.url, await self._parse(last))
        record = PageRecord(tuple(exchanges), parsed.reading, parsed.sketch)
        keeps = (
            self._parsed <= SAMPLE_PAGES
            or self._visit.scope.keep_bodies
            or self._is_example(record)
        )
        if location := self.location_of(last):
            log.redirects[number] = log.number(urls.comparable(location))
        stored = tuple(self._stored(exchange, keeps) for exchange in exchanges)
        links = parsed.links(self._number_of_own, self._number_of_any)
        log.add(number, record._replace(exchanges=stored), links)

    async def _parse(self, exchange: Exchange) -> Parsed:
        self._parsed += 1
        if not readings.has_content(exchange):
            return Parsed()
        job = partial(readings.parse, exchange, bool(self._visit.scope.site_dir))
        if self._helpers and self._parsed > _BEFORE_HELPERS and exchange.sent:
            return await self._helpers(job)
        return await self._visit.compute(job)

    def _is_example(self, record: PageRecord) -> bool:
        """Whether it is among the first few that answer as it does."""
        url = record.exchanges[-1].url
        found = readings.artifact(Fetch(Purpose.PAGE, url, record.exchanges), record)
        kind: tuple[object, ...] = found.status, found.reason
        if page := found.document:
            signs = page.noindex, page.refreshes_to, page.canonical_in_body, page.says_missing
            kind += *map(bool, signs), page.canonical in (None, url), len(page.canonicals) > 1
        self._examples[kind] += 1
        return self._examples[kind] <= _EXAMPLES

    def _stored(self, exchange: Exchange, keeps_body: bool) -> Exchange:
        response = exchange.outcome
        if not isinstance(response, Response):
            return exchange
        body = Body(response.body.digest, response.body.size, ())
        if keeps_body:
            body = Body.of(b"".join(response.body.chunks()), self._visit.evidence.spool)
        return dataclasses.replace(exchange, outcome=dataclasses.replace(response, body=body))

    def _number_of_own(self, url: str) -> int | None:
        """The number of a URL of the organisation. Links to other people's sites are dropped."""
        if (number := self._log.numbers.get(url)) is not None:
            return None if number in self._foreign else number
        return self._new_number(url) if self._site.is_family(urls.split(url).host) else None

    def _number_of_any(self, url: str) -> int | None:
        if (number := self._log.numbers.get(url)) is None:
            number = self._new_number(url)
            if number is not None and not self._site.is_family(urls.split(url).host):
                self._foreign.add(number)
        return number

    def _new_number(self, url: str) -> int | None:
        if len(self._log.urls) < self._most_urls:
            return self._log.number(url)
        self.cuts[Cut.LINKS_OVER_LIMIT] += 1
        return None
