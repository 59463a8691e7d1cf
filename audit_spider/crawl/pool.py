"""One task a domain: collect, judge, commit."""

import asyncio
import dataclasses
import gc
import itertools
import logging
import sys
from collections.abc import Callable, Iterator

from audit_spider.checks import judge
from audit_spider.collect import recipe
from audit_spider.collect.visit import Visit
from audit_spider.core.model import Candidate, Evidence, Profile, Target
from audit_spider.crawl.fetcher import Fetcher
from audit_spider.crawl.health import Health
from audit_spider.crawl.job import Job
from audit_spider.crawl.network import Network
from audit_spider.crawl.recorder import Recorder
from audit_spider.crawl.visits import Visitor
from audit_spider.site.artifacts import Artifacts
from audit_spider.store.runfile import RunFile

logger = logging.getLogger(__name__)
_STARTS_A_TURN = 8


def _domains_at_once(job: Job) -> int:
    survey = job.config.profile is Profile.SURVEY
    wanted = job.config.concurrency or (400 if survey else 48)
    if sys.platform == "win32":
        return min(wanted, 100 if survey else 24)  # select() takes 512 sockets there
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    files = files if files > 0 else 65_536
    return max(1, min(wanted, (files - 64) // (3 if survey else 12)))


async def audit_pending(job: Job, wrap: Callable[[Fetcher], Fetcher]) -> None:
    # A parser thread would keep the interpreter for 5 ms after each system call of the loop.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # the collector need not walk all that was imported, again and again
    per_address = max(1, job.config.per_address // job.workers)
    config = dataclasses.replace(job.config, per_address=per_address)
    with RunFile.open(job.path, write=True) as writer, RunFile.open(job.path) as reader:
        async with Recorder(writer) as recorder, Network(config) as network:
            try:
                await _Pool(job, reader, recorder, Visitor(network, wrap)).drain()
            except ExceptionGroup as group:
                raise group.exceptions[0] from None


class _Pool:
    def __init__(self, job: Job, run: RunFile, recorder: Recorder, visitor: Visitor) -> None:
        self._job = job
        self._run = run
        self._visitor = visitor
        self._room = asyncio.Semaphore(_domains_at_once(job))
        self._recorder = recorder
        self._health = Health(run.answered_targets(3), self._still_answers)

    async def drain(self) -> None:
        pending = self._job.targets(self._run)
        while True:
            await self._audit_all(pending)
            await self._record_all(await self._health.finish())
            if not self._health.again:
                return

    async def _audit_all(self, pending: Iterator[Target]) -> None:
        again, survey = self._health.again, self._job.config.profile is Profile.SURVEY
        async with asyncio.TaskGroup() as group:
            for number in itertools.count(1):
                if not (target := again.popleft() if again else next(pending, None)):
                    return
                await self._room.acquire()
                await self._health.wait()
                siblings = [] if survey else self._run.given_siblings(target.domain)
                group.create_task(self._audit(target, siblings))
                # Only a few new domains a turn of the loop: when we are the bottleneck, work
                # waits here and not in sockets whose time-outs are running.
                if number % _STARTS_A_TURN == 0:
                    await asyncio.sleep(0)

    async def _audit(self, target: Target, siblings: list[Candidate]) -> None:
        async def collect(visit: Visit) -> Visit:
            try:
                await recipe.collect(visit, siblings)
            except Exception as error:
                if (local := _own_fault(error)) is not None:
                    raise local from None
                logger.debug("collection failed for %s", target.domain, exc_info=True)
                visit.evidence.error = f"collection: {error!r}"[:500]
            return visit

        try:
            typed = [candidate.host for candidate in siblings if candidate.source == "user"]
            visit = await self._visitor.visit(target, collect, typed)
            ready = (
                await self._health.review(visit.evidence)
                if visit.evidence.fetches
                else [visit.evidence]
            )
            if any(evidence is visit.evidence for evidence in ready):
                await self._recorder.record(
                    await visit.compute(lambda: judge.judge(visit.artifacts)), heavy=visit.heavy
                )
            await self._record_all(
                [evidence for evidence in ready if evidence is not visit.evidence]
            )
        finally:
            self._room.release()

    async def _record_all(self, held: list[Evidence]) -> None:
        for evidence in held:
            await self._recorder.record(judge.judge(Artifacts(evidence, self._job.config)))

    async def _still_answers(self, target: Target) -> bool:
        async def ask(visit: Visit) -> bool:
            await recipe.target_robots(visit)
            return visit.evidence.answered

        self._visitor.network.resolver.forget()
        return await self._visitor.visit(target, ask)


def _own_fault(error: BaseException) -> BaseException | None:
    """A full disk stops the run. Any other error is a bug that must cost only this domain."""
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(_own_fault, error.exceptions)), None)
    return error if isinstance(error, OSError) else None
