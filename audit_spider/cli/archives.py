"""`import`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from audit_spider.cli import options
from audit_spider.core import urls
from audit_spider.core.errors import InputError
from audit_spider.core.extras import needing
from audit_spider.core.model import Profile
from audit_spider.runs.archives.request import COMMON_CRAWL, ImportRequest


@click.command("import", short_help="Turn archived robots.txt files into a survey run.")
@click.argument("places", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="The run file.",
)
@click.option("--list", "hosts_file", metavar="FILE", help="Keep only the hosts of this list.")
@click.option(
    "--column", "hosts_column", metavar="NAME", help="The list's domain column, by name or number."
)
@click.option(
    "--date",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="When a folder's files were fetched. Default: when each was last changed.",
)
@click.option(
    "--sample", "files", type=click.IntRange(1), metavar="N", help="Read a random N files."
)
@click.option("--seed", type=int, default=0, metavar="N", help="The seed of --sample.")
@click.option(
    "--base-url",
    metavar="URL",
    help=f"Where the files of a robotstxt.paths.gz are. Default: beside it, else {COMMON_CRAWL}",
)
@click.option("--skip-failed", is_flag=True, help="Count a file that will not download, and go on.")
@click.option("--workers", type=click.IntRange(1), metavar="N", help="Default: one for each core.")
@click.option("--cluster", metavar="ADDRESS", help="Have this Dask scheduler read the files.")
@click.option("-q", "--quiet", is_flag=True, help="Print no progress and no summary.")
@options.agent
@options.network
@click.pass_context
def import_(
    ctx: click.Context,
    /,
    # These have names of their own, so that a settings file's values for `run` do not apply.
    hosts_file: str | None,
    hosts_column: str | None,
    files: int | None,
    places: tuple[str, ...],
    date: datetime | None,
    **given: Any,
) -> None:
    """Make a survey of the robots.txt captures in each SOURCE. No site is asked.

    A SOURCE is a WARC file, a folder of WARC files or of files named by host, or Common Crawl's
    robotstxt.paths.gz. A file can also be given by its URL. The same command resumes.
    """
    with needing("archives", "import"):
        from audit_spider.runs.archives.session import execute
    from audit_spider.analysis import imported
    from audit_spider.report import summary
    from audit_spider.report.screen import Screen
    from audit_spider.store.runfile import RunFile

    if given["base_url"] and not urls.parse(given["base_url"]):
        raise InputError("--base-url is not an http(s) URL")
    given["profile"] = Profile.SURVEY
    config = options.take_config(ctx, given)
    at = date.replace(tzinfo=UTC).timestamp() if date else None
    request = ImportRequest(
        sources=places,
        config=config,
        list_file=hosts_file,
        column=hosts_column,
        sample=files,
        date=at,
        **given,
    )
    execute(request)
    with RunFile.open(request.output) as run:
        for line in imported.damaged_files(run):
            Screen(stderr=True).line(("Warning: ", "bold yellow"), line)
        if not request.quiet:
            summary.show(run, Screen())
