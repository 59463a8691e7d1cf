"""The `export` command."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from audit_spider.core.errors import InputError, needing
from audit_spider.core.outputs import replacing
from audit_spider.core.tables import TABLES, Table
from audit_spider.core.words import counted

if TYPE_CHECKING:
    from audit_spider.store.runfile import RunFile

_FORMATS = ("jsonl", "csv", "parquet", "warc")
_OTHER_FORMATS = ("gz", "zip", "zst", "bz2", "xz", "xlsx", "xls", "ods", "tsv", "html", "xml")


@click.command(short_help="Write one table, all tables, or the evidence as WARC.")
@click.argument("run_file", metavar="RUN")
@click.option("--table", type=click.Choice(list(TABLES)), metavar="TABLE", help=", ".join(TABLES))
@click.option(
    "--all",
    "all_tables",
    is_flag=True,
    help="Write every table, the columns' descriptions and the method into the folder -o.",
)
@click.option("--format", "form", type=click.Choice(_FORMATS), help="Default: by -o, else jsonl.")
@click.option("-o", "--output", metavar="FILE", help="Default: standard output.")
def export(
    run_file: str, table: str | None, all_tables: bool, form: str | None, output: str | None
) -> None:
    """Write one table of RUN, or all of them. docs/tables.md describes every column.

    With --format warc it writes the stored answers instead, which `import` reads back.
    """
    from audit_spider.report import bundle
    from audit_spider.report.export import write_table
    from audit_spider.store.runfile import RunFile

    path = Path(output) if output and output != "-" else None
    form = form or _format_of(None if all_tables else path)
    if [bool(table), all_tables, form == "warc"].count(True) != 1:
        raise InputError("give one of --table TABLE, --all and --format warc")
    with RunFile.open(run_file) as run:
        if table and not path:
            _print_table(run, TABLES[table], form)
        elif not path:
            raise InputError(
                "--all needs -o DIR" if all_tables else "WARC needs a file: add -o FILE"
            )
        elif table:
            with replacing(path) as scratch:
                write_table(run, TABLES[table], form, scratch)
        elif all_tables:
            bundle.write(run, form, path)
        else:
            _write_warc(run, path)


def _format_of(path: Path | None) -> str:
    if path and path.name.lower().endswith(".warc.gz"):
        return "warc"
    ending = path.suffix[1:].lower() if path else ""
    if ending in _OTHER_FORMATS:
        raise InputError(f"export writes no .{ending} file; end -o in .csv, .jsonl or .parquet")
    return ending if ending in _FORMATS else "jsonl"


def _print_table(run: "RunFile", table: Table, form: str) -> None:
    from audit_spider.report.export import TEXT_WRITERS

    if form == "parquet":
        raise InputError("Parquet needs a file: add -o FILE")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    TEXT_WRITERS[form](table, run.records(table), sys.stdout)


def _write_warc(run: "RunFile", path: Path) -> None:
    with needing("archives", "--format warc"):
        from audit_spider.report import warc

    with replacing(path) as scratch, scratch.open("wb") as out:
        not_kept = warc.write(run, out, path.name, gzipped=path.suffix.lower() != ".warc")
    if not_kept:
        left_out = counted(not_kept, "page")
        click.echo(f"Left out: {left_out} whose body was not kept; see --keep-bodies.", err=True)
