"""Handing small shards to Dask workers. The coordinator's run file is the truth."""

import contextlib
import dataclasses
import itertools
import logging
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from audit_spider.core import urls
from audit_spider.core.errors import AuditError, InputError, StoppedError
from audit_spider.core.extras import needing
from audit_spider.core.model import Candidate, Target
from audit_spider.core.network import NetworkSettings
from audit_spider.crawl.job import Job
from audit_spider.runs import workers
from audit_spider.store import entries, merge, progress
from audit_spider.store.runfile import RunFile
from audit_spider.targets import ListEntry
from audit_spider.version import __version__

Shard = list[tuple[Target, list[Candidate]]]
_ATTEMPTS = 3


def run(file: RunFile, job: Job, address: str, stop: threading.Event) -> None:
    config = job.network
    if job.scope.asked.stands_in:
        raise InputError("--site-dir and --preview cannot be used with --cluster")
    coordinator = Coordinator.of(config)
    with connect(address) as client:
        shards = _shards(file, job, threads(client))
        running: list[Any] = []
        while not stop.is_set():
            for shard in itertools.islice(shards, max(0, 2 * threads(client) - len(running))):
                task = _Task(shard, job, coordinator)
                running.append(client.submit(audit_shard, task, pure=False, retries=_ATTEMPTS - 1))
            if not running:
                return
            for future in [future for future in running if future.done()]:
                if (result := _result(future)) is not None:
                    running.remove(future)
                    _absorb(file, result)
            stop.wait(0.2)


@dataclasses.dataclass(frozen=True)
class Coordinator:
    """What a Dask worker must know of the machine that gave it a task."""

    version: str
    authorities: bytes | None  # the content of --ca-bundle

    @classmethod
    def of(cls, config: NetworkSettings) -> Self:
        return cls(__version__, Path(config.ca_bundle).read_bytes() if config.ca_bundle else None)

    @contextlib.contextmanager
    def workplace(self, config: NetworkSettings) -> Iterator[tuple[Path, NetworkSettings]]:
        """On the worker: a scratch folder, and the settings as they hold there."""
        if self.version != __version__:
            raise InputError(
                f"a worker has audit-spider {__version__}, the coordinator {self.version}"
            )
        with tempfile.TemporaryDirectory() as folder:
            if self.authorities:
                bundle = Path(folder, "ca.pem")
                bundle.write_bytes(self.authorities)
                config = dataclasses.replace(config, ca_bundle=str(bundle))
            yield Path(folder), config


class _Task:
    """A plain class, since Dask takes lists, tuples and dataclasses apart in search of tasks."""

    def __init__(self, shard: Shard, job: Job, coordinator: Coordinator) -> None:
        self.shard = shard
        self.job = job
        self.coordinator = coordinator


def connect(address: str) -> Any:
    with needing("cluster", "--cluster"):
        import distributed
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        return distributed.Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


def threads(client: Any) -> int:
    try:
        return max(1, sum(client.nthreads().values()))
    except (OSError, RuntimeError, AttributeError):
        raise StoppedError("the connection to the Dask scheduler was lost") from None


def _result(future: Any) -> bytes | None:
    """None when the worker that held the result died; Dask then computes it again."""
    try:
        return bytes(future.result(timeout=30))
    except TimeoutError:
        return None
    except AuditError:
        raise
    except Exception as error:
        raise StoppedError(f"a shard failed on the cluster: {error!r}") from None


def _shards(file: RunFile, job: Job, thread_count: int) -> Iterator[Shard]:
    """Small enough that a lost one costs little; a registrable domain stays whole if it can."""
    largest = 2000 if not job.scope.asked.profile.reads_sitemaps else 100
    size = max(1, min(largest, (file.total - file.done) // (4 * max(thread_count, 2))))
    shard: Shard = []
    again = progress.with_unknowns(file, job.retry_up_to)
    targets = itertools.chain(file.pending_by_bucket(), again)
    for _, family in itertools.groupby(targets, lambda target: urls.registrable(target.domain)):
        for target in family:
            shard.append((target, file.given_siblings(target.domain)))
            if len(shard) >= 2 * largest:
                yield shard
                shard = []
        if len(shard) >= size:
            yield shard
            shard = []
    if shard:
        yield shard


def _absorb(file: RunFile, result: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shard.sqlite")
        path.write_bytes(result)
        with RunFile.open(path) as shard:
            merge.take_audits(file, shard)


def audit_shard(task: _Task) -> bytes:
    """Runs on a Dask worker, and returns the shard's run file."""
    shard = task.shard
    with task.coordinator.workplace(task.job.network) as (folder, config):
        path = folder / "shard.sqlite"
        siblings = {target.domain: given for target, given in shard}
        listed = (ListEntry(0, target.domain, target, None, {}, None) for target, _ in shard)
        with RunFile.create(path) as file:
            with file.transaction():
                entries.add_entries(
                    file, "", itertools.starmap(entries.entry_row, enumerate(listed))
                )
                entries.add_siblings(file, siblings.__getitem__)
            with file.shared_with_workers():
                workers.run(Job(str(path), task.job.scope, config), threading.Event())
            if file.done < file.total:
                raise StoppedError("a worker was interrupted")
        return path.read_bytes()
