"""One turn of a schedule: a dated run, its news, and the report of the latest runs."""

import dataclasses
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from audit_spider.analysis.breakdown import column_named
from audit_spider.analysis.changes import Change, spooled
from audit_spider.analysis.diff import latest_changes
from audit_spider.analysis.gate import Gate
from audit_spider.core.errors import Exit, InputError
from audit_spider.core.words import counted
from audit_spider.report import alerts, changes
from audit_spider.report.content import Options
from audit_spider.report.screen import Screen
from audit_spider.runs import files, folder
from audit_spider.runs.inputs import Inputs
from audit_spider.runs.notifying import Destination, Outbox
from audit_spider.runs.reporting import renderer_for, write_report
from audit_spider.runs.request import RunRequest
from audit_spider.runs.session import execute, verdict_of
from audit_spider.store.runfile import RunFile

_RUNS_COMPARED = 12


@dataclass(frozen=True)
class Schedule:
    directory: Path
    report: Path
    presentation: Options
    history: int  # runs in the report
    keep: int | None = None
    notify: Sequence[str] = dataclasses.field(default=(), repr=False)


def run_period(schedule: Schedule, request: RunRequest) -> Exit:
    _refuse_bad_input(schedule, request)
    destinations = [Destination(url, number) for number, url in enumerate(schedule.notify, 1)]
    with files.locked(schedule.directory / "periodic"):
        return _Turn(schedule, request, destinations).take()


def _refuse_bad_input(schedule: Schedule, request: RunRequest) -> None:
    """Now, not when the run is over."""
    renderer_for(schedule.report)
    if request.list_file == "-":
        raise InputError("periodic reads its list more than once, so --list needs a file")
    if schedule.directory.exists() and not schedule.directory.is_dir():
        raise InputError(
            f"{schedule.directory} is not a folder; the first argument is where the runs are kept"
        )
    columns = sorted(Inputs(request).columns) if schedule.presentation.by else []
    for name in schedule.presentation.by:
        column_named(columns, name)


def _changes_since(earlier: Sequence[Path], run: RunFile) -> Iterable[Change]:
    with folder.judged(folder.still_needed(earlier, _RUNS_COMPARED)) as opened:
        return spooled(latest_changes([*opened, run]))


class _Turn:
    def __init__(
        self, schedule: Schedule, request: RunRequest, destinations: Sequence[Destination]
    ) -> None:
        self.schedule, self.request, self.destinations = schedule, request, destinations
        self.path = folder.next_run(schedule.directory, Inputs(request).identity)
        self.earlier = folder.finished_runs(schedule.directory, self.path, request.quiet)
        self.outbox = Outbox.load(schedule.directory / "alerts.json")
        self.changes: Iterable[Change] | None = None  # set once the run is finished

    def take(self) -> Exit:
        request = dataclasses.replace(self.request, output=str(self.path))
        status = execute(request, decide=self._decide)
        delivered = self._tell_news()
        if self.changes is None:
            report = self.schedule.report
            print(f"{report} was not rebuilt; the next call resumes {self.path}.", file=sys.stderr)
        else:
            self._rebuild_report()
            self._prune()
        return Exit.COULD_NOT_TELL if status is Exit.OK and not delivered else status

    def _decide(self, run: RunFile) -> Gate:
        if not folder.is_finished(run):
            return verdict_of(run, self.request)
        self.changes = _changes_since(self.earlier, run)
        verdict = verdict_of(run, self.request, None if self.request.baseline else self.changes)
        if verdict.exit is Exit.COULD_NOT_TELL or not self.earlier:
            return verdict
        return verdict._replace(notice="")  # with -q the news is printed, and nothing else

    def _tell_news(self) -> bool:
        """False if an alert could not be delivered."""
        news = []
        for path, found in self._not_yet_told():
            items = alerts.news_in(found)
            news += items
            self.outbox.last_run = path.name
            if self.destinations:
                self.outbox.add(folder.day_of(path), items)
        if self.outbox.last_run:
            self.outbox.save()

        footer = f"The report is {self.schedule.report}."
        if not folder.reached_a_target(self.path):
            footer = f"Nothing at all answered, so our own network may be at fault. {footer}"
        if self.request.quiet and news:
            message = alerts.compose(news, footer)
            print(f"{message.title}\n\n{message.body}")
        if not self.request.quiet and self.earlier and self.changes is not None:
            Screen().heading("Since the last run in which each site could be read")
            changes.show(self.changes, Screen())
        return self.outbox.deliver(self.destinations, folder.day_of(self.path), footer)

    def _not_yet_told(self) -> Iterable[tuple[Path, Iterable[Change]]]:
        """This run, and any whose call was killed between its last domain and its news."""
        for number, path in enumerate(self.earlier):
            if self.outbox.last_run and self.outbox.last_run < path.name < self.path.name:
                with folder.judged([path]) as (run,):
                    yield path, _changes_since(self.earlier[:number], run)
        if self.changes is not None:
            yield self.path, self.changes

    def _rebuild_report(self) -> None:
        # The trend is over the sites that answered in every run, which must not be none.
        runs = [*filter(folder.reached_a_target, self.earlier), self.path]
        shown = runs[-self.schedule.history :]
        write_report(shown, self.schedule.report, self.schedule.presentation)
        self._say(
            f"Rebuilt {self.schedule.report} from the latest {len(shown)} of {len(runs)} runs."
        )

    def _prune(self) -> None:
        if keep := self.schedule.keep:
            kept = folder.still_needed([*self.earlier, self.path], keep)
            if deleted := folder.prune(self.schedule.directory, kept):
                self._say(f"Deleted {counted(deleted, 'old run')}.")
            for path in kept[:-keep]:
                self._say(f"Kept {path}, the last run in which some site could be read.")

    def _say(self, text: str) -> None:
        if not self.request.quiet:
            Screen().line(text)
