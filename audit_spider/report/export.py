"""One table as JSON Lines, CSV or Parquet, streamed."""

import csv
import itertools
import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

from audit_spider.analysis.findings import rows_of
from audit_spider.core.errors import needing
from audit_spider.core.tables import Table
from audit_spider.report.text import cell
from audit_spider.store.selection import Selection

Records = Iterator[dict[str, Any]]


def write_jsonl(table: Table, records: Records, out: TextIO) -> None:
    out.writelines(json.dumps(record) + "\n" for record in records)


def write_csv(table: Table, records: Records, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(table.names)
    for record in records:
        writer.writerow(cell(v) if isinstance(v, str) else v for v in record.values())


TEXT_WRITERS = {"jsonl": write_jsonl, "csv": write_csv}


def records(selection: Selection, table: Table) -> Records:
    return (row._asdict() for row in rows_of(selection, table))


def write_table(selection: Selection, table: Table, form: str, path: Path) -> None:
    if form == "parquet":
        _write_parquet(table, records(selection, table), path)
    else:
        with path.open("w", encoding="utf-8", newline="") as out:
            TEXT_WRITERS[form](table, records(selection, table), out)


def _write_parquet(table: Table, records: Records, path: Path) -> None:
    with needing("parquet", "Parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq
    kinds = {"int": pa.int64(), "bool": pa.bool_(), "time": pa.timestamp("ms", "UTC")}
    schema = pa.schema([(c.name, kinds.get(c.kind, pa.string())) for c in table.columns])
    times = [column.name for column in table.columns if column.kind == "time"]
    with pq.ParquetWriter(path, schema) as writer:
        while batch := list(itertools.islice(records, 50_000)):
            for record, name in itertools.product(batch, times):
                record[name] = record[name] and datetime.fromisoformat(record[name])
            writer.write_table(pa.Table.from_pylist(batch, schema))
