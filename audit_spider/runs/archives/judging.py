"""The second half of an import: a batch of hosts, judged into a run file of its own."""

import asyncio
import dataclasses
import uuid
from pathlib import Path

from audit_spider.collect.source import HttpRequest
from audit_spider.collect.visit import Visit
from audit_spider.core.evidence import Evidence
from audit_spider.core.model import Exchange, Failure, Fetch, Purpose, Reason, Response, Target
from audit_spider.core.network import NetworkSettings
from audit_spider.core.scope import Scope
from audit_spider.core.tables import Judged
from audit_spider.formats import replay
from audit_spider.runs.archives.alike import Judge
from audit_spider.store.captures import CaptureFile, Latest
from audit_spider.store.runfile import RunFile

_NOT_CAPTURED = Failure(Reason.NOT_CAPTURED)
_NO_ORIGINAL = Failure(Reason.NOT_CAPTURED, "a revisit whose body is in none of the files")
_TOO_FAR_APART = Failure(Reason.NOT_CAPTURED, "its nearest capture is over a year away")
_UNUSED = NetworkSettings()
_A_YEAR = 366 * 86_400


class ArchiveSource:
    """Answers one host's visit with the captures that are nearest in time to its own."""

    def __init__(self, captures: CaptureFile, at: float) -> None:
        self._captures = captures
        self._at = at

    async def back_off(self, host: str, seconds: float) -> bool:
        return False

    def elapsed(self) -> float:
        return 0.0

    async def lookup(self, host: str) -> Failure | None:
        return _NOT_CAPTURED

    async def fetch(self, request: HttpRequest) -> Exchange:
        nearest = _exchange(self._captures, str(request.url), self._at)
        if abs(nearest.at - self._at) > _A_YEAR:
            return Exchange(nearest.url, self._at, _TOO_FAR_APART, sent=False)
        return nearest


def _exchange(captures: CaptureFile, url: str, at: float) -> Exchange:
    capture = captures.nearest(url, at)
    if capture is None or capture.response is None:
        return Exchange(url, at, _NOT_CAPTURED, sent=False)
    outcome: Response | Failure = capture.response
    if capture.revisit_of:
        original = captures.original(capture)
        outcome = _revisited(capture.response, original.response if original else None)
    return Exchange(url, capture.at, outcome)


def _revisited(revisit: Response, original: Response | None) -> Response | Failure:
    """The response of a revisit: its own day's headers, if any, and an earlier capture's body."""
    says_nothing = revisit.status in (0, 304)
    if original is None:
        needs_body = says_nothing or revisit.status // 100 == 2
        return _NO_ORIGINAL if needs_body else dataclasses.replace(revisit, truncated=None)
    if says_nothing:
        return original
    return dataclasses.replace(revisit, body=original.body, truncated=original.truncated)


def _evidence(
    captures: CaptureFile, latest: Latest, scope: Scope, loop: asyncio.Runner
) -> Evidence:
    """One host's evidence: replayed from an export's note, or else from its captures."""
    if latest.note:
        note = replay.read(latest.note)
        replayed = note.evidence(lambda url, at: _exchange(captures, url, at).outcome)
        return dataclasses.replace(replayed, scope=scope)
    evidence = Evidence(latest.target, latest.at, scope)
    first = _exchange(captures, latest.url, latest.at)
    if isinstance(first.outcome, Response) and first.outcome.location:
        visit = Visit(evidence, _UNUSED, ArchiveSource(captures, latest.at), retry=False)
        loop.run(visit.get(Purpose.ROBOTS, latest.url))
    else:  # most hosts, for which a visit would cost more than the look-up
        evidence.add(Fetch(Purpose.ROBOTS, latest.url, (first,)))
    return evidence


def judge_batch(captures_path: Path, scope: Scope, date: float, batch: list[Target]) -> Path:
    """Judge some hosts into a new run file, and return its path.

    `date` is that of the hosts that the archive lacks.
    """
    path = captures_path.with_name(f"{uuid.uuid4().hex}.judged")
    judge = Judge()
    with CaptureFile(captures_path) as captures, asyncio.Runner() as loop:

        def judged(target: Target) -> Judged:
            lacking = Latest(target.domain, f"{target.origin}/robots.txt", date, None)
            latest = captures.latest(target.domain) or lacking
            return judge.judge(_evidence(captures, latest, scope, loop))

        with captures.reading(), RunFile.create(path) as part:
            part.commit(map(judged, batch))
    return path
