"""`published` and `contract`: tools for a site's owner."""

import json
from pathlib import Path
from typing import Any

import click

from audit_spider.cli import options
from audit_spider.core.errors import Exit

_LEDGER_ENDINGS = (".json", ".jsonl", ".csv", ".tsv", ".xlsx")

as_of = click.option(
    "--as-of",
    metavar="YYYY-MM-DD",
    help="Admissions that ended before this day (or `today`) have lapsed. Default: none has.",
)


@click.command(short_help="Say which articles are really published, and may be announced.")
@click.argument("site", required=False)
@click.argument("slugs", nargs=-1, metavar="[SLUG]...")
@click.option("--ledger", metavar="FILE", help="Sites and slugs, as JSON or CSV; - is stdin.")
@click.option(
    "--date",
    metavar="YYYY-MM-DD",
    help="If no slug of a site resolves, take the articles of this day (or `today`).",
)
@click.option("--tz", default="UTC", metavar="ZONE", help="The zone of --date. Default: UTC.")
@click.option("--exact", is_flag=True, help="A slug must be the whole last segment of its URL.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a site.")
@click.option(
    "--max-sitemaps",
    type=click.IntRange(1),
    metavar="N",
    help="Sitemap files to read for a site. Default: 1,000.",
)
@options.setting("--max-depth", click.IntRange(1), "Levels of sitemaps and indexes.")
@options.setting("--max-megabytes", click.IntRange(1), "Uncompressed sitemap data for a site.")
@options.setting("--max-urls", click.IntRange(1), "Sitemap entries for a site.")
@options.setting("--max-seconds", options.Seconds(0, min_open=True), "Time for a site.")
@options.network
@click.pass_context
def published(
    ctx: click.Context,
    /,
    site: str | None,
    slugs: tuple[str, ...],
    ledger: str | None,
    date: str | None,
    tz: str,
    exact: bool,
    as_json: bool,
    **given: Any,
) -> Exit:
    """Find each SLUG in the live sitemap of SITE, and check that its page answers.

    Only URLs that the sitemap lists are printed; none is built from a slug. Exits 0 if nothing was
    dropped, 1 if something was, and 3 if a sitemap could not be read whole.
    """
    from audit_spider.report.screen import Screen
    from audit_spider.tools.published import MAX_SITEMAPS, ask, terminal
    from audit_spider.tools.published.ledger import read_ledger
    from audit_spider.tools.published.result import exit_code

    if site and not (slugs or ledger) and "://" not in site and site.endswith(_LEDGER_ENDINGS):
        site, ledger = None, site
    if not (site or ledger) or (site and not (slugs or date)):
        raise click.UsageError("Give a SITE with slugs or --date, or give --ledger FILE.")
    sites = [(site, list(slugs))] if site else []
    sites += read_ledger(ledger).items() if ledger else ()
    given["max_sitemaps"] = given["max_sitemaps"] or MAX_SITEMAPS
    results = ask(options.take_config(ctx, given), sites, date, tz, exact)
    if as_json:
        for result in results:
            click.echo(json.dumps(result.to_json()))
    else:
        terminal.show(results, Screen())
    return exit_code(results)


@click.group(short_help="Build every discovery file from one registry.")
def contract() -> None:
    """Keep robots.txt, the sitemap, feeds and llms.txt from drifting apart: build them from one
    registry, and audit the live site against it with `run --contract FILE`."""


@contract.command(short_help="Write robots.txt, the sitemap, feeds, llms.txt and a robots map.")
@click.argument("registry", metavar="FILE")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write into.")
@as_of
def build(registry: str, output: str, as_of: str | None) -> Exit:
    """Build the discovery files of the registry FILE (TOML or JSON).

    The same registry always gives the same bytes. If it has a fault, nothing is written.
    """
    from audit_spider.core.words import counted
    from audit_spider.report.screen import Screen
    from audit_spider.tools.contract import build_contract

    built, screen = build_contract(registry, Path(output), as_of=as_of), Screen()
    for path in built.files:
        screen.line(f"wrote    {path}")
    for path in built.removed:
        screen.line(f"removed  {path}")
    for page, day in built.lapsed.items():
        screen.line(("lapsed   ", "bold yellow"), f"{page}: its reassessment was due on {day}")
    statuses = ", ".join(f"{count:,} {status}" for status, count in built.counts.items() if count)
    screen.line(counted(sum(built.counts.values()), "page"), f": {statuses}" if statuses else "")
    if built.unchecked:
        screen.line(f"{counted(built.unchecked, 'admission')} not checked: add --as-of today")
    return Exit.OK


@contract.command(short_help="Print the registry's JSON Schema.")
def schema() -> Exit:
    """Print the JSON Schema of a registry, for an editor or a validator."""
    from audit_spider.tools.contract import schema_text

    click.echo(schema_text(), nl=False)
    return Exit.OK
