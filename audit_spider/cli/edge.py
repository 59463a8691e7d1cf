"""`edge`."""

import time
from typing import Any

import click

from audit_spider.cli import options
from audit_spider.core import urls
from audit_spider.core.errors import Exit, InputError
from audit_spider.core.model import Verdict
from audit_spider.core.secrets import without_credentials

_EXITS = {
    Verdict.STALE: Exit.GATE_FAILED,
    Verdict.VARIES: Exit.COULD_NOT_TELL,
    Verdict.INCONCLUSIVE: Exit.COULD_NOT_TELL,
}


@click.command(short_help="Compare one file at the CDN edge and at the origin.")
@click.argument("url")
@options.origin
@click.option(
    "--wait",
    type=options.Seconds(0),
    default=0,
    metavar="SECONDS",
    help="Poll for up to this long, until the edge is fresh.",
)
@options.network
@click.pass_context
def edge(ctx: click.Context, /, url: str, wait: float, **given: Any) -> Exit:
    """Show the edge's copy of URL beside upstream's. A bare domain means its robots.txt.

    Exits 0 if the edge is fresh, 1 if it is stale, and 3 if that cannot be told.
    """
    from audit_spider.report import comparison
    from audit_spider.report.screen import Screen
    from audit_spider.runs.direct import compare_url

    full = url if "://" in url else f"https://{url}{'' if '/' in url else '/robots.txt'}"
    if not (parsed := urls.parse(full)):
        raise InputError(f"{without_credentials(url)!r} is not an http(s) URL")
    config = options.take_config(ctx, given)
    if config.origin and not config.origin_of(parsed.host):
        raise InputError(f"--origin names no origin for {parsed.host}")
    deadline, pause = time.monotonic() + wait, 1.0
    while (result := compare_url(config, parsed)).verdict in _EXITS:
        if (left := deadline - time.monotonic()) <= 0:
            break
        click.echo(f"{result.verdict}; asking again, for up to {left:.0f} s more", err=True)
        time.sleep(min(pause, left))
        pause = min(pause * 1.5, 15)
    comparison.show(result, Screen())
    return _EXITS.get(result.verdict, Exit.OK)
