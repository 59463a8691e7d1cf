"""The second half of an import: a batch of hosts, judged into a run file of its own."""

import asyncio
import dataclasses
from pathlib import Path

from audit_spider.checks.judge import judge
from audit_spider.collect.source import Ask
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.config import Config
from audit_spider.core.model import (
    Evidence,
    Exchange,
    Failure,
    Purpose,
    Reason,
    Response,
    Step,
    Target,
)
from audit_spider.formats import replay
from audit_spider.runs import files
from audit_spider.site.artifacts import Artifacts
from audit_spider.store.captures import CaptureFile, Latest
from audit_spider.store.runfile import RunFile

_NOT_CAPTURED = Failure(Reason.NOT_CAPTURED)
_NO_ORIGINAL = Failure(Reason.NOT_CAPTURED, "a revisit whose body is in none of the files")
_HOSTS_A_COMMIT = 100  # they wait in memory, with their bodies


class ArchiveSource:
    """Answers one host's visit with the captures that are nearest in time to its own."""

    def __init__(self, captures: CaptureFile, at: float) -> None:
        self._captures = captures
        self._at = at

    def elapsed(self) -> float:
        return 0.0

    async def lookup(self, host: str) -> Failure | None:
        return _NOT_CAPTURED

    async def fetch(self, ask: Ask) -> Exchange:
        return exchange(self._captures, str(ask.url), self._at)


def exchange(captures: CaptureFile, url: str, at: float) -> Exchange:
    capture = captures.nearest(url, at)
    if capture is None or capture.response is None:
        return Exchange(url, at, _NOT_CAPTURED, sent=False)
    outcome: Response | Failure = capture.response
    if capture.revisit_of:
        original = captures.original(capture)
        outcome = _revisited(capture.response, original.response if original else None)
    return Exchange(url, capture.at, outcome)


def _revisited(revisit: Response, original: Response | None) -> Response | Failure:
    """A revisit has the headers of its own day, if any, and an earlier capture's body."""
    says_nothing = revisit.status in (0, 304)
    if original is None:
        needs_body = says_nothing or revisit.status // 100 == 2
        return _NO_ORIGINAL if needs_body else dataclasses.replace(revisit, truncated=None)
    if says_nothing:
        return original
    return dataclasses.replace(revisit, body=original.body, truncated=original.truncated)


async def _evidence(captures: CaptureFile, latest: Latest, config: Config) -> Evidence:
    if latest.note:
        note = replay.read(latest.note)
        return note.evidence(lambda url, at: exchange(captures, url, at).outcome)
    evidence = Evidence(Target(latest.host, urls.split(latest.url).origin, bare=False), latest.at)
    visit = Visit(evidence, config, ArchiveSource(captures, latest.at))
    fetch = await visit.get(Purpose.ROBOTS, latest.url)
    if any(hop.step is Step.RETRY for hop in fetch.exchanges):  # one 503 must not read as two
        hops = tuple(hop for hop in fetch.exchanges if hop.step is not Step.RETRY)
        evidence.add(dataclasses.replace(fetch, exchanges=hops))
    return evidence


def judge_batch(captures_path: Path, config: Config, date: float, batch: list[Target]) -> Path:
    """`date` is that of the hosts that the archive lacks."""
    path = captures_path.with_name(f"{batch[0].domain[:200]}.judged")
    path.unlink(missing_ok=True)
    files.is_new(path)

    async def commit_all(captures: CaptureFile, part: RunFile) -> None:
        for start in range(0, len(batch), _HOSTS_A_COMMIT):
            judged = []
            for target in batch[start : start + _HOSTS_A_COMMIT]:
                lacking = Latest(target.domain, f"{target.origin}/robots.txt", date, None)
                evidence = await _evidence(
                    captures, captures.latest(target.domain) or lacking, config
                )
                judged.append(judge(Artifacts(evidence, config)))
            part.commit(judged)

    with CaptureFile(captures_path) as captures, RunFile.create(path) as part:
        asyncio.run(commit_all(captures, part))
    return path
