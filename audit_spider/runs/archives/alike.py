"""Judging once an answer that many hosts give, where the host does not matter."""

import dataclasses

from audit_spider.checks.judge import judge
from audit_spider.core import urls
from audit_spider.core.config import Config
from audit_spider.core.model import Evidence, Fetch, Purpose, Target
from audit_spider.core.rows import DeclarationRow, DomainRow
from audit_spider.core.tables import Judged, Row
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.rows import domains

_STAND_IN = "stand-in-7f3a9c51.example"  # a name that no file and no check's text holds


class Judge:
    """Remembers one answer, so give it the hosts with equal answers in a row.

    A Sitemap line is judged against its host. Without one, the rows of two hosts differ only in
    the host's name, so they are made once for a stand-in and then renamed.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._answer: object = None
        self._is_reusable = False
        self._rows: dict[type[Row], list[Row]] = {}

    def judge(self, evidence: Evidence) -> Judged:
        answer = _direct_answer(evidence)
        if answer is None or answer != self._answer:
            judged = judge(Artifacts(evidence, self._config))
            self._answer, self._rows = answer, {}
            # An ignore can be for one URL alone.
            self._is_reusable = not judged.rows.get(DeclarationRow) and not self._config.ignores
            return judged
        if not self._is_reusable:
            return judge(Artifacts(evidence, self._config))
        if not self._rows:
            judged = judge(Artifacts(_at_stand_in(evidence), self._config))
            self._rows = {record: list(rows) for record, rows in judged.rows.items()}
        return Judged(evidence, self._renamed(evidence))

    def _renamed(self, evidence: Evidence) -> dict[type[Row], list[Row]]:
        host = evidence.target.domain
        renamed = {
            record: [_with_host(row, host) for row in rows] for record, rows in self._rows.items()
        }
        own = domains.unjudged(evidence)
        summary = DomainRow._make(renamed[DomainRow][0])
        renamed[DomainRow] = [
            summary._replace(checked_at=own.checked_at, registrable=own.registrable)
        ]
        return renamed


def _direct_answer(evidence: Evidence) -> object:
    """All that judging sees but the host's name; None if more than one answer plays a part."""
    (fetch,) = evidence.fetches.values()
    response, url = fetch.response, urls.split(fetch.url)
    if not response or len(fetch.exchanges) > 1 or urls.is_address(url.host):
        return None
    said = response.status, response.headers, response.body.digest, response.truncated
    return url.scheme, url.port, fetch.last.sent, said


def _at_stand_in(evidence: Evidence) -> Evidence:
    (fetch,) = evidence.fetches.values()
    url = urls.split(fetch.url)._replace(host=_STAND_IN)
    exchange = dataclasses.replace(fetch.last, url=str(url))
    moved = Evidence(Target(url.host, url.origin, evidence.target.bare), evidence.started)
    moved.add(Fetch(Purpose.ROBOTS, str(url), (exchange,)))
    return moved


def _with_host(row: Row, host: str) -> Row:
    values = [value.replace(_STAND_IN, host) if type(value) is str else value for value in row]
    return type(row)(*values)
