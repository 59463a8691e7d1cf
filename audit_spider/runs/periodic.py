"""One turn of a schedule: a dated run, its news, and the report of the latest runs."""

import dataclasses
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from audit_spider.analysis.breakdown import column_named
from audit_spider.analysis.changes import Change, spooled
from audit_spider.analysis.diff import latest_changes
from audit_spider.analysis.gate import Gate
from audit_spider.core import outputs
from audit_spider.core.errors import Exit, InputError
from audit_spider.core.options import INPUT
from audit_spider.core.words import counted
from audit_spider.report import alerts, changes
from audit_spider.report.content import Options
from audit_spider.report.screen import Screen
from audit_spider.runs import folder
from audit_spider.runs.inputs import Inputs
from audit_spider.runs.notifying import Destination, Outbox
from audit_spider.runs.reporting import default_report, renderer_for, write_report
from audit_spider.runs.request import RunRequest, Schedule
from audit_spider.runs.session import execute, verdict_of
from audit_spider.store.runfile import RunFile

_RUNS_COMPARED = 12
_ALERTS = "alerts.json"


def run_period(directory: Path, schedule: Schedule, request: RunRequest) -> Exit:
    report = Path(schedule.report) if schedule.report else default_report(directory, "--report")
    renderer_for(report)  # all bad input is refused now, and not when the run is over
    request.refuse_clashes(str(report), str(directory / _ALERTS))
    if request.list_file == "-":
        raise InputError("periodic reads its list more than once, so --list needs a file")
    if directory.exists() and not directory.is_dir():
        raise InputError(
            f"{directory} is not a folder; the first argument is where the runs are kept"
        )
    inputs = Inputs(request)
    for name in schedule.by:
        column_named(sorted(inputs.columns), name)
    destinations = [Destination(url, number) for number, url in enumerate(schedule.notify, 1)]
    with outputs.locked(directory / "periodic"):
        path = folder.next_run(directory, inputs.identity)
        return _Turn(path, report, schedule, request, destinations).take()


def _changes_since(earlier: Sequence[Path], run: RunFile) -> Iterable[Change]:
    with folder.judged(folder.still_needed(earlier, _RUNS_COMPARED)) as opened:
        return spooled(latest_changes([*opened, run]))


class _Turn:
    def __init__(
        self,
        path: Path,
        report: Path,
        schedule: Schedule,
        request: RunRequest,
        destinations: Sequence[Destination],
    ) -> None:
        self.path, self.report = path, report
        self.schedule, self.request, self.destinations = schedule, request, destinations
        self.outbox = Outbox.load(path.parent / _ALERTS)
        self.earlier = folder.finished_runs(path.parent, path, request.quiet)
        folder.renew(folder.still_needed(self.earlier, max(schedule.history, _RUNS_COMPARED)))
        self.changes: Iterable[Change] | None = None  # set once the run is finished

    def take(self) -> Exit:
        request = dataclasses.replace(self.request, output=str(self.path))
        status = execute(request, decide=self._decide)
        delivered = self._tell_news()
        if self.changes is None:
            note = f"{self.report} was not rebuilt; the next call resumes {self.path}."
            print(note, file=sys.stderr)
        else:
            self._rebuild_report()
            self._prune()
        return Exit.COULD_NOT_TELL if status is Exit.OK and not delivered else status

    def _decide(self, run: RunFile) -> Gate:
        if not folder.is_finished(run):
            return verdict_of(run, self.request)
        self.changes = _changes_since(self.earlier, run)
        verdict = verdict_of(run, self.request, self.changes)
        if verdict.exit is Exit.COULD_NOT_TELL or not self.earlier:
            return verdict
        return verdict._replace(notice="")  # with -q the news is printed, and nothing else

    def _tell_news(self) -> bool:
        """Print and send the news. Return False if an alert could not be delivered."""
        news = []
        for path, found in self._not_yet_told():
            items = alerts.news_in(found)
            news += items
            self.outbox.last_run = path.name
            if self.destinations:
                self.outbox.add(folder.day_of(path), items)
        if self.outbox.last_run:
            self.outbox.save()

        footer = f"The report is {self.report}."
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
        write_report(shown, self.report, Options((), self.schedule.by, self.schedule.title))
        self._say(f"Rebuilt {self.report} from the latest {len(shown)} of {len(runs)} runs.")

    def _prune(self) -> None:
        if keep := self.schedule.keep:
            kept = folder.still_needed([*self.earlier, self.path], keep)
            inputs = map(Path, self.request.paths(INPUT))
            if deleted := folder.prune(self.path.parent, [*kept, *inputs]):
                self._say(f"Deleted {counted(deleted, 'old run')}.")
            for path in kept[:-keep]:
                self._say(f"Kept {path}, the last run in which some site could be read.")

    def _say(self, text: str) -> None:
        if not self.request.quiet:
            Screen().line(text)
