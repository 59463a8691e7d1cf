"""The folder of `export --all`: every table, with its columns and the run's method."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from audit_spider.analysis.summary import Summary
from audit_spider.core import outputs
from audit_spider.core.errors import InputError
from audit_spider.core.tables import TABLES, Table
from audit_spider.report import method
from audit_spider.report.export import write_table
from audit_spider.report.text import visible
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Selection

_FIELD_TYPES = {"int": "integer", "bool": "boolean", "time": "datetime"}
_PACKAGE = "datapackage.json"
_NAME = "audit-spider-run"


def write(run: RunFile, form: str, folder: Path) -> None:
    """Write the tables, a text for people, and the same facts as a Frictionless Data Package."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--all writes a folder, and {folder} is a file; it was left untouched")
    tables = {f"{table.name}.{form}": table for table in TABLES.values()}
    digests = _earlier_digests(folder)

    def is_ours(path: Path) -> bool:
        return path.name in digests and digests[path.name] in (None, _digest(path))

    names = [_PACKAGE, "README.txt", *tables]
    for name in names:
        outputs.refuse_foreign(folder / name, is_ours, "Give another folder with -o")
    summary = Summary(Selection(run))
    how = method.of_summary(summary)
    warnings = [*filter(None, [run.meta("note")]), *(one.message for one in summary.skews)]
    with contextlib.ExitStack() as stack:
        scratch = {name: stack.enter_context(outputs.replacing(folder / name)) for name in names}
        for name, table in tables.items():
            write_table(summary.selection, table, form, scratch[name])
        lines = map(visible, _readme(how, warnings, form))
        scratch["README.txt"].write_text("\n".join(lines) + "\n", "utf-8", newline="")
        digests.pop(_PACKAGE, None)
        package = {
            "name": _NAME,
            "method": {**how._asdict(), "warnings": warnings},
            "run": run.all_meta(),
            "resources": [_resource(table, form) for table in TABLES.values()],
            "sha256": digests | {name: _digest(scratch[name]) for name in names[1:]},
        }
        scratch[_PACKAGE].write_text(json.dumps(package, indent=1) + "\n", "utf-8", newline="")


def _earlier_digests(folder: Path) -> dict[str, str | None]:
    """The files that earlier exports wrote into a folder, each with its digest if that is known."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        package = json.loads((folder / _PACKAGE).read_bytes())
        if package["name"] == _NAME:
            names = [_PACKAGE, "README.txt", *(one["path"] for one in package["resources"])]
            return dict.fromkeys(names) | dict(package.get("sha256", {}))
    return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _resource(table: Table, ending: str) -> dict[str, Any]:
    fields = [
        {"name": name, "type": _FIELD_TYPES.get(kind, "string"), "description": doc}
        for name, kind, doc in table.columns
    ]
    return {
        "name": table.name,
        "path": f"{table.name}.{ending}",
        "format": ending,
        "description": table.doc,
        "schema": {"fields": fields},
    }


def _readme(how: method.Method, warnings: list[str], ending: str) -> Iterator[str]:
    """The lines of README.txt. It is plain text, in which a fetched name needs no escaping."""
    sections = {
        "Method": [f"{name}: {text}" for name, text in how.facts.items()],
        "Warnings": warnings,
        "Left out": how.left_out,
        "What this run cannot show": how.limits,
    }
    for table in TABLES.values():
        columns = [f"{name} ({kind}): {doc}" for name, kind, doc in table.columns]
        sections[f"{table.name}.{ending}"] = [table.doc, *columns]
    yield "The tables of one audit-spider run"
    for heading, lines in sections.items():
        if lines:
            yield from ("", heading, "-" * len(heading), *lines)
