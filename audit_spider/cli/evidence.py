"""`robots` and `show`."""

import sys
from typing import Any

import click

from audit_spider.cli import grouped, options
from audit_spider.core.errors import Exit, InputError


@click.command(cls=grouped.Command, short_help="Test URLs against a robots.txt, live or a draft.")
@click.argument("file_or_site", metavar="FILE|SITE")
@click.argument("given_urls", metavar="[URL]...", nargs=-1)
@options.agent
@click.option(
    "--run",
    "run_file",
    metavar="RUN",
    help="Compare with the robots.txt in this run. With no URL, try all that the run knows, and "
    "show those whose answer changes.",
)
@click.option("--site", metavar="DOMAIN", help="Which site of --run a draft is for.")
@click.option(
    "--expect",
    type=click.Choice(["allowed", "disallowed", "unchanged"]),
    help="Exit 1 if any answer is otherwise.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the answers as JSON Lines.")
@options.network
@click.pass_context
def robots(
    ctx: click.Context,
    /,
    file_or_site: str,
    given_urls: tuple[str, ...],
    run_file: str | None,
    site: str | None,
    expect: str | None,
    as_json: bool,
    **given: Any,
) -> Exit:
    """Say whether crawlers may fetch each URL or path, and which line decides.

    FILE is a draft, and SITE a domain whose live robots.txt is fetched. With `-` as a URL, or with
    neither a URL nor --run, URLs are read from stdin. Exits 3 if the file cannot be fetched.
    """
    from audit_spider.tools.robots_tester import Trial, ask

    if not run_file and (site or expect == "unchanged"):
        raise InputError("--site and --expect unchanged need --run")
    trial = Trial(file_or_site, given_urls, run_file, site, expect, as_json)
    return ask(trial, options.take_config(ctx, given))


@click.command(short_help="Show all that a run knows of one URL.")
@click.argument("run_file", metavar="RUN")
@click.argument("url")
@click.option("--body", is_flag=True, help="Print only the stored body of its response.")
def show(run_file: str, url: str, body: bool) -> None:
    """Show who lists URL, the rule that decides it, each request and response, and its findings."""
    from audit_spider.analysis import dossier
    from audit_spider.analysis.rejudge import judged_today
    from audit_spider.report import dossier as terminal
    from audit_spider.report.screen import Screen
    from audit_spider.store.runfile import RunFile

    if body:
        with RunFile.open(run_file) as run:
            response = dossier.response_to(run, url)
            if response.truncated:
                click.echo(f"Only part of the body was read ({response.truncated}).", err=True)
            if sys.stdout.isatty():
                terminal.show_body(response, Screen())
            else:
                sys.stdout.buffer.write(dossier.served_bytes(response))
        return
    with judged_today(run_file) as run:
        found = dossier.dossier(run, url)
        terminal.show(found, Screen())
    if not found.was_met:
        raise InputError(f"{run_file} neither lists nor requested {found.url}")
