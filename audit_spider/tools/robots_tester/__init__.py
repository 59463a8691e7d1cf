"""Trying a robots.txt, live or a draft, on URLs: those given, or all that a run knows."""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from audit_spider.analysis.rejudge import judged_today
from audit_spider.core import urls
from audit_spider.core.errors import Exit, InputError
from audit_spider.core.words import counted
from audit_spider.formats.robots import Robots
from audit_spider.formats.rule_changes import Ruling, answer, changed_answers
from audit_spider.report.screen import Screen
from audit_spider.runs.request import Request
from audit_spider.site.snapshot import Snapshot
from audit_spider.targets.files import read_text
from audit_spider.tools.robots_tester import inputs
from audit_spider.tools.robots_tester.inputs import Tested

_NOTES = 10
_CHANGES_SHOWN = 50


class Trial(NamedTuple):
    file_or_site: str
    urls: Sequence[str] = ()
    run: str | None = None
    site: str | None = None
    expect: str | None = None  # allowed, disallowed or unchanged
    as_json: bool = False


class Result(NamedTuple):
    answer: Ruling
    was: bool | None = None  # whether the robots.txt in the run allowed it

    def meets(self, expect: str | None) -> bool:
        if expect == "unchanged":
            return self.was == self.answer.allowed
        return expect in (None, _word(self.answer.allowed))


def ask(trial: Trial, request: Request) -> Exit:
    agents = inputs.agent_tokens(request.scope.agents)
    lines = _lines(trial)
    tested = inputs.load(trial.file_or_site, request)
    for note in tested.notes[:_NOTES]:
        Screen(stderr=True).line(f"{tested.name}: {note}")
    if more := tested.notes[_NOTES:]:
        Screen(stderr=True).line(f"{tested.name}: and {len(more):,} more faults")

    if trial.run is None:
        chosen = inputs.full_urls(lines, tested, tested.origin)
        return _print(_results(tested.robots, chosen, agents, None), trial, agents)
    with judged_today(trial.run) as run:
        stored = inputs.stored_site(run, tested, trial.site, lines)
        if not lines:
            return _try_all(tested, stored, agents, trial)
        tested = tested._replace(hosts=stored.site.target.names)
        chosen = inputs.full_urls(lines, tested, stored.site.target.base)
        return _print(_results(tested.robots, chosen, agents, stored.robots), trial, agents)


def _lines(trial: Trial) -> list[str]:
    """The URLs to try. With none at all, that is the one in SITE, or the home page."""
    lines = [text for text in trial.urls if text != "-"]
    if "-" in trial.urls:
        lines += _from_stdin()
        if not lines:
            raise InputError("there is no URL on stdin")
    if lines or trial.run:
        return lines
    page = urls.parse(trial.file_or_site)
    if page and page.target not in ("/", "/robots.txt"):
        return [trial.file_or_site]
    return ([] if sys.stdin.isatty() else _from_stdin()) or ["/"]


def _from_stdin() -> list[str]:
    lines = (line.strip().strip('"') for line in read_text("-", "list of URLs").split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def _results(
    robots: Robots, chosen: Iterable[str], agents: Sequence[str], old: Robots | None
) -> Iterator[Result]:
    for url in chosen:
        for agent in agents:
            was = old.rules_of_crawler(agent).allows(url) if old else None
            yield Result(answer(robots, url, agent), was)


def _try_all(tested: Tested, stored: Snapshot, agents: Sequence[str], trial: Trial) -> Exit:
    known = list(inputs.known_urls(stored))
    tally: Counter[tuple[str, bool]] = Counter()

    def changed() -> Iterator[Result]:
        for one in changed_answers(stored.robots, tested.robots, known, agents):
            tally[one.agent, one.allowed] += 1
            yield Result(one, was=not one.allowed)

    status = _print(changed(), trial, agents, most=_CHANGES_SHOWN)
    screen = Screen(stderr=trial.as_json)
    screen.line(f"Tried {counted(len(known), 'known URL')} of {stored.domain}.")
    for agent in agents:
        closed, opened = tally[agent, False], tally[agent, True]
        screen.line(f"  {agent}: {closed:,} newly disallowed, {opened:,} newly allowed")
    if not stored.row.sitemaps_read:
        screen.line("The run did not read all of the site's sitemaps, so there may be more.")
    return status


def _print(
    results: Iterable[Result], trial: Trial, agents: Sequence[str], most: int | None = None
) -> Exit:
    width = max(map(len, agents))
    screen, total, unexpected = Screen(), 0, 0
    for total, result in enumerate(results, 1):
        unexpected += not result.meets(trial.expect)
        if trial.as_json:
            screen.plain(_as_json(result))
        elif most is None or total <= most:
            screen.plain(_as_text(result, width))
    if most and total > most and not trial.as_json:
        screen.line(f"and {total - most:,} more; --json lists them all")
    if unexpected:
        were = "answer is" if unexpected == 1 else "answers are"
        Screen(stderr=True).line(f"Failed: {unexpected:,} {were} not {trial.expect}.")
    return Exit.GATE_FAILED if unexpected else Exit.OK


def _word(allowed: bool) -> str:
    return "allowed" if allowed else "disallowed"


def _as_text(result: Result, width: int) -> str:
    url, agent, allowed, rule = result.answer
    was = f"; was {_word(result.was)}" if result.was is not None else ""
    return f"{_word(allowed):<11}{agent:<{width}}  {url}  ({rule or 'no rule matches'}{was})"


def _as_json(result: Result) -> str:
    url, agent, allowed, rule = result.answer
    fields: dict[str, object] = {"url": url, "agent": agent, "allowed": allowed}
    fields |= {"line": rule.line if rule else None, "rule": rule.text if rule else None}
    return json.dumps(fields if result.was is None else fields | {"was": result.was})
