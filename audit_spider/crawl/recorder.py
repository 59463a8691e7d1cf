"""Commits finished domains in groups, and the pages of the others, without stalling the loop."""

import asyncio
import contextlib
import time
from dataclasses import dataclass
from typing import Self

from audit_spider.core.evidence import Evidence
from audit_spider.core.tables import Judged
from audit_spider.store import checkpoints
from audit_spider.store.errors import BusyError
from audit_spider.store.runfile import RunFile

_PATIENCE = 0.25  # seconds for which a domain may wait for others: the most that a kill can cost
_GROUP = 100
_CHECKPOINT_EVERY = 1.0  # seconds


@dataclass
class _UnderWay:
    evidence: Evidence
    conditions: str
    saved_at: float


class Recorder:
    """Commits finished domains. Leaving its `with` block commits the rest, also after Ctrl-C."""

    def __init__(self, run: RunFile, reader: RunFile) -> None:
        self._run = run
        self._reader = reader
        self._under_way: dict[str, _UnderWay] = {}
        self._waiting: list[Judged] = []
        self._writing = asyncio.Lock()
        self._in_thread: asyncio.Future[None] | None = None

    async def __aenter__(self) -> Self:
        self._timer = asyncio.create_task(self._commit_regularly())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._timer.cancel()
        # The file is closed next, which would crash a thread that is still writing to it.
        await _outlast(self._timer, self._in_thread)
        if not self._timer.cancelled():
            self._timer.result()
        if self._waiting:
            self._run.commit(self._waiting)
        for audit in self._under_way.values():
            checkpoints.save(self._run, self._reader, audit.evidence, audit.conditions)

    def follow(self, evidence: Evidence, conditions: str) -> None:
        """Save an audit's pages as they come, until `release`."""
        self._under_way[evidence.target.domain] = _UnderWay(evidence, conditions, time.monotonic())

    def release(self, evidence: Evidence) -> None:
        self._under_way.pop(evidence.target.domain, None)
        if self._timer.done():
            self._timer.result()

    async def record(self, judged: Judged, *, heavy: bool = False) -> None:
        """Queue a domain for the next commit. A `heavy` one is written alone, by a thread."""
        if self._timer.done():
            self._timer.result()
        if not heavy:
            self._waiting.append(judged)
            if len(self._waiting) >= _GROUP:
                await self.flush()
            return
        async with self._writing:
            await _outlast(self._in_thread)
            loop = asyncio.get_running_loop()
            self._in_thread = loop.run_in_executor(None, self._run.commit, [judged])
            await asyncio.shield(self._in_thread)

    async def flush(self) -> None:
        """Return once all that was recorded so far is in the file."""
        async with self._writing:
            await _outlast(self._in_thread)
            while self._waiting:
                try:
                    self._run.commit(self._waiting, wait=False)
                    self._waiting = []
                except BusyError:  # another worker is writing
                    await asyncio.sleep(0.01)

    async def _commit_regularly(self) -> None:
        while True:
            await asyncio.sleep(_PATIENCE)
            await self.flush()
            if self._under_way:
                await self._save_pages()

    async def _save_pages(self) -> None:
        async with self._writing:
            await _outlast(self._in_thread)
            for audit in self._under_way.values():
                is_due = time.monotonic() - audit.saved_at > _CHECKPOINT_EVERY
                if is_due and audit.evidence.pages.unsaved:
                    with contextlib.suppress(BusyError):  # another worker is writing
                        checkpoints.save(
                            self._run, self._reader, audit.evidence, audit.conditions, wait=False
                        )
                        audit.saved_at = time.monotonic()


async def _outlast(*futures: asyncio.Future[None] | None) -> None:
    """Wait until they are done, however often we are cancelled meanwhile."""
    cancelled = None
    while running := [future for future in futures if future and not future.done()]:
        try:
            await asyncio.wait(running)
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled
