"""Commands that work on run files, with no network."""

import dataclasses
import difflib
from pathlib import Path

import click

from audit_spider.cli import options, settings_file
from audit_spider.core.errors import Exit, InputError


@click.command(short_help="Judge a run again from its stored responses.")
@click.argument("run_file", metavar="RUN")
@options.agent
@options.config_file
@click.pass_context
def recheck(ctx: click.Context, run_file: str, agents: tuple[str, ...]) -> None:
    """Rebuild the tables of RUN with today's parsers and checks. Nothing is fetched."""
    from audit_spider.analysis import rejudge
    from audit_spider.report import summary
    from audit_spider.report.screen import Screen
    from audit_spider.runs import files
    from audit_spider.store.runfile import RunFile

    RunFile.open(run_file).close()
    with files.locked(Path(run_file)), RunFile.open(run_file, write=True) as run:
        config, ignores = run.config, settings_file.ignores(ctx)
        ignores = config.ignores if ignores is None else ignores
        config = dataclasses.replace(config, agents=agents or config.agents, ignores=ignores)
        rejudge.rejudge(run, config)
        summary.show(run, Screen())


@click.command(short_help="Join shards into one run file.")
@click.argument(
    "run_files", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "-o",
    "--output",
    metavar="RUN",
    required=True,
    type=click.Path(path_type=Path),
    help="Made if missing, else added to.",
)
def merge(run_files: tuple[Path, ...], output: Path) -> None:
    """Merge runs of one profile. Merging the same file again changes nothing.

    A domain that several runs hold keeps the first audit that got an answer, so name the newest
    run first.
    """
    from audit_spider.runs import merging
    from audit_spider.store.runfile import RunFile

    missing, repeated = merging.merge(run_files, output)
    with RunFile.open(output) as run:
        click.echo(
            f"{output} holds {run.done:,} audited domains; {run.total - run.done:,} are pending."
        )
    if repeated:
        click.echo(f"Audited in more than one run, and kept once: {repeated:,}")
    if missing:
        click.echo(f"Shards not merged yet: {', '.join(missing)}", err=True)


@click.command(short_help="Describe a check, or list them all.")
@click.argument("check", required=False)
def explain(check: str | None) -> Exit:
    """Say what CHECK means and how to fix it. With no CHECK, list them all."""
    from audit_spider.checks import CHECKS
    from audit_spider.report.reference import explanation
    from audit_spider.report.screen import STYLES, Screen

    screen = Screen()
    if check is None:
        for name, one in sorted(CHECKS.items()):
            screen.line(f"{name:<34}", (f"{one.severity:<9}", STYLES[one.severity]), one.title)
    elif check in CHECKS:
        screen.line((check, "bold"))
        for paragraph in explanation(CHECKS[check]):
            screen.paragraph(paragraph, indent=2)
    else:
        close = difflib.get_close_matches(check, CHECKS, 3, 0.5)
        hint = (
            f"did you mean {' or '.join(close)}?" if close else "`audit-spider explain` lists them"
        )
        raise InputError(f"no check is named {check!r}; {hint}")
    return Exit.OK
