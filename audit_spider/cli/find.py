"""`find`."""

import contextlib
import dataclasses
import json
from functools import partial
from typing import Any

import click

from audit_spider.cli import options
from audit_spider.core.errors import Exit


@click.command(short_help="Find one document on any host of an organisation.")
@click.argument("site")
@click.argument("words", nargs=-1, metavar="WORD...")
@click.option("--siblings", metavar="FILE", help="Other hosts of the organisation.")
@options.source
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@click.option("--demo", is_flag=True, help="Search the demo's made-up web. Needs no network.")
@options.budgets
@options.network
@click.pass_context
def find(
    ctx: click.Context,
    /,
    site: str,
    words: tuple[str, ...],
    siblings: str | None,
    as_json: bool,
    demo: bool,
    **given: Any,
) -> Exit:
    """Look on SITE and its sibling hosts for a document with these WORDs in its title or URL.

    A dead or refused URL can stand for the words. The Wayback Machine is asked too, unless
    --source names other services or none.

    Exits 0 with a match, 1 with none although all that was asked answered, and 3 otherwise.
    """
    from audit_spider.report.screen import Screen
    from audit_spider.tools import find as finder
    from audit_spider.tools.find import terminal

    config = options.take_config(ctx, given)
    with contextlib.ExitStack() as stack:
        if demo:
            from audit_spider.tools.demo import story_web

            config = dataclasses.replace(config, **stack.enter_context(story_web()))
        result = finder.find(
            config,
            site,
            words,
            siblings,
            on_start=partial(terminal.show_start, screen=Screen(stderr=True)),
            on_match=partial(terminal.show_early, screen=Screen(stderr=as_json)),
        )
    if as_json:
        click.echo(json.dumps(result.to_json()))
    else:
        terminal.show(result, Screen())
    return result.exit
