"""`robots --crawlers`: what a robots.txt, live or a draft, lets each well-known crawler do."""

from audit_spider.analysis import crawlers
from audit_spider.checks import Fix
from audit_spider.core.errors import Exit, InputError
from audit_spider.core.scope import AiIntent
from audit_spider.formats.ai_policy import Gap
from audit_spider.formats.robots import Robots
from audit_spider.report import crawlers as drawing
from audit_spider.report.changes import show_fix
from audit_spider.report.screen import Screen
from audit_spider.runs.request import Request
from audit_spider.tools.robots_tester import Trial, full_urls, load


def ask(trial: Trial, request: Request) -> Exit:
    """Print the table for one URL, by default the home page. With --ai, gate on the intent."""
    if trial.run or trial.expect or len(trial.urls) > 1 or "-" in trial.urls:
        raise InputError("--crawlers takes at most one URL, and neither --run nor --expect")
    wanted = trial.urls[0] if trial.urls else trial.page or "/"
    tested = load(trial.file_or_site, request, page=wanted)
    (url,) = full_urls([wanted], tested, tested.origin)
    notes = crawlers.of_home_page(tested.page) if tested.page else [crawlers.NO_PAGE_READ]
    table = crawlers.table(tested.robots, url, notes)
    screen = Screen(stderr=trial.as_json)
    if trial.as_json:
        out = Screen()
        for line in drawing.json_lines(table):
            out.plain(line)
        for note in table.notes:
            screen.line(note)
    else:
        screen.line(f"Who may fetch {url}, by {tested.name}")
        drawing.show(table, screen)
    return _verdict(tested.robots, request.scope.ai, screen) if request.scope.ai else Exit.OK


def _verdict(robots: Robots, intent: AiIntent, screen: Screen) -> Exit:
    screen.line()
    if (gap := Gap.of(robots, intent)) is None:
        screen.line((f"The file meets the intent {intent}.", "bold green"))
        return Exit.OK
    extent = "does not meet" if gap.is_major else "meets, but for smaller operators,"
    screen.paragraph(f"The file {extent} the intent {intent}: {gap}.", style="bold")
    show_fix(Fix(*gap.remedy()), screen, indent=0)
    return Exit.GATE_FAILED if gap.is_major else Exit.OK
