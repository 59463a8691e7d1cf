"""What goes with the tables of `export --all`: their columns and the run's method."""

import json
from collections.abc import Iterator
from typing import Any

from audit_spider.analysis.summary import Summary
from audit_spider.core.tables import TABLES, Table
from audit_spider.report import method
from audit_spider.report.text import visible
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Selection

_FIELD_TYPES = {"int": "integer", "bool": "boolean", "time": "datetime"}


def descriptions(run: RunFile, ending: str) -> dict[str, str]:
    """By file name: one text for people, and the same facts as a Frictionless Data Package."""
    summary = Summary(Selection(run))
    how = method.of_summary(summary)
    warnings = [*filter(None, [run.meta("note")]), *(one.message for one in summary.skews)]
    package = {
        "name": "audit-spider-run",
        "method": {**how._asdict(), "warnings": warnings},
        "run": run.all_meta(),
        "resources": [_resource(table, ending) for table in TABLES.values()],
    }
    return {
        "README.txt": "\n".join(map(visible, _readme(how, warnings, ending))) + "\n",
        "datapackage.json": json.dumps(package, indent=1) + "\n",
    }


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
    """Plain text, in which a fetched name needs no escaping."""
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
