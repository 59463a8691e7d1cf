"""`sites`."""

import difflib
from pathlib import Path

import click

from audit_spider.core.errors import InputError
from audit_spider.report.text import visible


@click.command(short_help="Print all the sites behind a figure of the report.")
@click.argument(
    "run_files", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option("--figure", metavar="KEY", help="As the report names it. Default: list the keys.")
@click.option("--by", multiple=True, metavar="COLUMN", help="As given to `report`.")
def sites(run_files: tuple[Path, ...], figure: str | None, by: tuple[str, ...]) -> None:
    """Print the domains that one figure of `report RUN...` counts, one a line."""
    from audit_spider.report.content import Options
    from audit_spider.runs.reporting import report_of

    with report_of(run_files, Options(by=by)) as report:
        cohorts = report.cohorts
        domains = {site.id: site.domain for site in report.summary.scope.sites}
    if figure is None:
        lines = [f"{one.key}\t{len(one.sites)}\t{visible(one.label)}" for one in cohorts.values()]
    elif figure in cohorts:
        lines = sorted(domains[site] for site in cohorts[figure].sites)
    else:
        close = difflib.get_close_matches(figure, cohorts, 3)
        hint = f"did you mean {' or '.join(close)}?" if close else "leave out --figure to list them"
        raise InputError(f"the report has no figure {figure!r}; {hint}")
    click.echo("".join(f"{line}\n" for line in lines), nl=False)
