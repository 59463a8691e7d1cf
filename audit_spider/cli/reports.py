"""`report`, `diff` and `periodic`."""

import json
from pathlib import Path
from typing import Any

import click

from audit_spider.cli import grouped, options, settings_file
from audit_spider.cli.run import how_to_run, request_from, what_to_audit
from audit_spider.core.errors import Exit

_PATH = click.Path(path_type=Path)
_presentation = options.group(
    click.option(
        "--by",
        multiple=True,
        metavar="COLUMN",
        help="Give the rates by this column of the list. Default: by those whose values repeat.",
    ),
    click.option("--title", metavar="TEXT", help="The report's heading."),
)


@click.command(short_help="Write a report as one HTML or Markdown file.")
@click.argument("run_files", metavar="RUN...", nargs=-1, required=True, type=_PATH)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=_PATH,
    default="report.html",
    help="FILE.html or FILE.md. Default: report.html.",
)
@click.option(
    "--domain",
    "domains",
    multiple=True,
    metavar="NAME",
    help="Show this domain and nothing of the others; repeat for more.",
)
@_presentation
def report(run_files: tuple[Path, ...], output: Path, **presentation: Any) -> None:
    """Report on the latest RUN. Earlier ones add the trend, and what is new and fixed."""
    from audit_spider.report.content import Options
    from audit_spider.runs.reporting import write_report

    write_report(run_files, output, Options(**presentation))
    click.echo(f"Wrote {output}", err=True)


@click.command(short_help="Show what is new, fixed and changed between two runs.")
@click.argument("old")
@click.argument("new")
@click.option("--urls", is_flag=True, help="Also list each URL that entered or left the sitemaps.")
@click.option("--json", "as_json", is_flag=True, help="Print every change, as JSON Lines.")
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "never"]),
    default="never",
    help="Exit 1 on such a new finding, as `run --baseline` does. Default: never.",
)
@click.option(
    "--shrink-threshold",
    type=click.IntRange(1, 100),
    metavar="PERCENT",
    help="The loss of listed URLs that is a finding. Default: as NEW was run, usually 20.",
)
def diff(
    old: str, new: str, urls: bool, as_json: bool, fail_on: str, shrink_threshold: int | None
) -> Exit:
    """Compare the runs OLD and NEW, both as today's checks judge them.

    A finding is fixed only if NEW looked at the same thing and found it gone.
    """
    from audit_spider.analysis import gate
    from audit_spider.analysis.changes import spooled
    from audit_spider.analysis.diff import compare
    from audit_spider.analysis.rejudge import judged_today
    from audit_spider.report import changes
    from audit_spider.report.screen import Screen

    with judged_today(old) as before, judged_today(new) as after:
        if (before.meta("started") or "") > (after.meta("started") or ""):
            click.echo(f"Note: {old} is the later run, so new and fixed are swapped.", err=True)
        found = spooled(compare(before, after, urls=urls, shrink_threshold=shrink_threshold))
        screen = Screen()
        if as_json:
            for change in found:
                screen.plain(json.dumps(change._asdict()))
        else:
            changes.introduce(before, after, screen)
            changes.show(found, screen)
            changes.show_urls(found, screen)
        if fail_on == "never":
            return Exit.OK
        verdict = gate.decide(after, fail_on, before, changes=found)
        Screen(stderr=as_json).heading(verdict.message)
        return verdict.exit


@click.command(
    cls=grouped.Command, short_help="For cron: audit into a dated file, and tell the news."
)
@click.argument("folder", metavar="DIR", type=_PATH)
@what_to_audit
@click.option(
    "--report",
    "report_file",
    metavar="FILE",
    type=_PATH,
    help="FILE.html or FILE.md. Default: DIR/report.html.",
)
@click.option(
    "--history",
    type=click.IntRange(1),
    default=12,
    metavar="N",
    help="Runs in the report. Default: the latest 12.",
)
@click.option(
    "--notify",
    multiple=True,
    envvar="AUDIT_SPIDER_NOTIFY",
    show_envvar=True,
    metavar="APPRISE_URL",
    help="Send the news of a run here: Slack, mail, a webhook and more. Repeat for several.",
)
@click.option(
    "--keep",
    type=click.IntRange(1),
    metavar="N",
    help="Delete the runs before the latest N. Default: keep all.",
)
@_presentation
@how_to_run
@click.pass_context
def periodic(
    ctx: click.Context,
    /,
    folder: Path,
    report_file: Path | None,
    history: int,
    notify: tuple[str, ...],
    keep: int | None,
    by: tuple[str, ...],
    title: str | None,
    **given: Any,
) -> Exit:
    """Audit as `run` does into a dated file in DIR, tell the news, and rebuild the report.

    News is a new error or warning, a site that stopped answering, or a recovery. With -q, only
    news and trouble with the call itself are printed.

    An unfinished run is resumed first. While one call works in DIR, another exits with 2.
    """
    from audit_spider.report.content import Options
    from audit_spider.runs.periodic import Schedule, run_period

    output = report_file or folder / "report.html"
    schedule = Schedule(folder, output, Options((), by, title), history, keep, notify)
    return run_period(schedule, request_from(ctx, given))


settings_file.accept_options_of(periodic)
