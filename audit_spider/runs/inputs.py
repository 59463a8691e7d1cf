"""Reading a run's lists once, before any file is touched."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from audit_spider import targets
from audit_spider.core import urls
from audit_spider.core.errors import InputError
from audit_spider.core.spool import Spool, SpooledList
from audit_spider.core.tables import Row
from audit_spider.runs.request import RunRequest, folder_of
from audit_spider.store import entries
from audit_spider.store.runfile import RunFile

NEEDS_A_PROFILE = 1000
_PATH = re.compile(r"[^/:]/[\w%~]")
_REQUESTS_A_DOMAIN = {"survey": 1.5, "discovery": 30, "full": 130}


class Inputs:
    def __init__(self, request: RunRequest) -> None:
        self._request = request
        self._rows: SpooledList[Row] = SpooledList(Spool())
        self._read = self._selected = self._with_path = self.valid = 0
        self.columns: set[str] = set()
        self.paths: dict[str, str] = {}  # by domain, with --subtree
        digest, first_fault = hashlib.sha256(), None
        chosen = targets.select(
            self._entries(), top=request.top, sample=request.sample, seed=request.seed
        )
        for position, entry in enumerate(chosen):
            row = entries.entry_row(position, entry)
            named = f"{target.origin} {target.bare}" if (target := entry.target) else entry.input
            digest.update(f"{named}\n".encode(errors="replace"))
            self._selected += 1
            if entry.attributes:
                self.columns.update(entry.attributes)
            self.valid += entry.target is not None
            self._with_path += bool(target and "/" in entry.input and _PATH.search(entry.input))
            if request.subtree and target and (path := folder_of(entry.input)) != "/":
                self.paths.setdefault(target.domain, path)
            first_fault = first_fault or (entry if entry.reason else None)
            if not request.shard or entries.bucket_of(row) % request.shard.of == request.shard.part:
                self._rows.append(row)
        if not self.valid:
            cause = f"{first_fault.input!r}: {first_fault.reason}" if first_fault else "it is empty"
            raise InputError(f"no valid domain in {self.source}: {cause}")
        self.list_id = digest.hexdigest()[:12]
        self._siblings = request.siblings and targets.read_siblings(
            request.siblings, request.reversed_names
        )
        self._refuse_surprises()

    @property
    def source(self) -> str:
        request = self._request
        if request.list_file:
            return "standard input" if request.list_file == "-" else Path(request.list_file).name
        return "the targets given" if request.targets else "the starter list"

    @property
    def identity(self) -> dict[str, object]:
        """What must stay the same for a run to be resumed, by the name that an error gives it."""
        request, config = self._request, self._request.config
        hosts = sorted(self._siblings.all_hosts()) if self._siblings else []
        return {
            "list": self.list_id,
            "profile": config.profile.value,
            "--siblings": hashlib.sha256(" ".join(hosts).encode()).hexdigest()[:12],
            "--shard": list(request.shard) if request.shard else None,
            "--owner": config.owner,
            "--contract": hashlib.sha256(repr(config.contract).encode()).hexdigest()[:12],
            "--site-dir or --preview": config.stands_in,
        }

    def _entries(self) -> Iterator[targets.ListEntry]:
        request = self._request
        listed: Iterator[targets.ListEntry] = iter(())
        if request.list_file is not None:
            listed = targets.read_domains(
                request.list_file, request.column, reversed_names=request.reversed_names
            )
        elif not request.targets:
            listed = targets.starter_domains()
        for entry in itertools.chain(targets.from_arguments(request.targets), listed):
            self._read += 1
            yield entry

    def _refuse_surprises(self) -> None:
        request = self._request
        if self.valid > NEEDS_A_PROFILE and not request.profile_chosen:
            costs = "".join(
                f"\n  --profile {name:<10} about {self.valid * each:>13,.0f} requests"
                for name, each in _REQUESTS_A_DOMAIN.items()
            )
            raise InputError(f"a list of {self.valid:,} targets needs an explicit profile:{costs}")
        if request.config.stands_in and (
            self.valid != 1 or not (request.targets or request.list_file)
        ):
            raise InputError("--site-dir and --preview need one target: the production host")

    def _stray_origins(self, run: RunFile) -> int:
        """No error, since one settings file may serve several lists."""
        domains = run.db.execute("SELECT domain FROM entries WHERE domain IS NOT NULL")
        listed = {urls.registrable(domain) for (domain,) in domains}
        return sum(urls.registrable(host) not in listed for host in self._request.config.origins())

    def write(self, run: RunFile) -> None:
        request = self._request
        chosen_by = [f"--top {request.top}"] if request.top else []
        chosen_by += [f"--sample {request.sample} --seed {request.seed}"] if request.sample else []
        left_out = {f"rows not chosen by {' '.join(chosen_by)}": self._read - self._selected}
        if not request.config.stands_in and not request.subtree:
            left_out["paths of targets, since a whole host is audited without --subtree"] = (
                self._with_path
            )
        with run.transaction():
            entries.add_entries(run, self.list_id, self._rows)
            if self._siblings:
                entries.add_siblings(run, self._siblings.for_domain)
                used = run.db.execute(
                    "SELECT host FROM given_siblings UNION SELECT domain FROM entries"
                )
                unused = self._siblings.all_hosts() - {host for (host,) in used}
                if rejected := self._siblings.rejected:
                    lines = ", ".join(str(line) for line, _, _ in rejected[:10])
                    left_out[f"unusable rows of --siblings (line {lines}: {rejected[0][2]})"] = len(
                        rejected
                    )
                if request.config.profile == "survey":
                    given = run.value("SELECT count(*) FROM given_siblings")
                    left_out["hosts of --siblings, which a survey does not probe"] = given
                left_out["hosts in --siblings that belong to no target"] = (
                    0 if request.shard else len(unused)
                )
            if request.config.origin and not request.shard:
                left_out["hosts in --origin that belong to no target"] = self._stray_origins(run)
            if request.config.profile != "survey":
                entries.add_siblings(run, targets.bundled_siblings().for_domain)
            run.set_meta(
                identity=self.identity, source=self.source, left_out=left_out, note=request.note
            )
