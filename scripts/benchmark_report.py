"""Time `audit-spider report` on a large synthetic run: the demo's ten sites, copied many times.

python scripts/benchmark_report.py --domains 100000 --profile survey --runs 2
"""

import argparse
import contextlib
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from audit_spider.core.tables import DERIVED

COMMAND = [sys.executable, "-m", "audit_spider"]
DEMO_SITES = 10
# Each copy has its own names, under one of five suffixes.
ENDING = """'-' || n || CASE n % 5
    WHEN 0 THEN '.com' WHEN 1 THEN '.org' WHEN 2 THEN '.de' WHEN 3 THEN '.co.uk' ELSE '.io' END"""
OWN_NUMBERS = {
    "id": f"id + n * {DEMO_SITES}",
    "audit": f"audit + n * {DEMO_SITES}",
    "position": f"position + n * {DEMO_SITES}",
    "rank": f"rank + n * {DEMO_SITES}",
}


def multiply(path: Path, copies: int) -> None:
    tables = ["entries", "audits", "exchanges", *(f"{table.name}_stored" for table in DERIVED)]
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TEMP TABLE copies (n)")
        db.executemany("INSERT INTO copies VALUES (?)", ((n,) for n in range(1, copies)))
        for table in tables:
            values = [
                f"replace(\"{name}\", '.example', {ENDING})"
                if kind == "TEXT"
                else OWN_NUMBERS.get(name, f'"{name}"')
                for _, name, kind, *_ in db.execute(f"PRAGMA table_info({table})")
            ]
            db.execute(f"CREATE TEMP TABLE seed AS SELECT * FROM {table}")
            db.execute(
                f"INSERT INTO {table} SELECT {', '.join(values)} FROM copies CROSS JOIN seed"
            )
            db.execute("DROP TABLE seed")


def measure(runs: list[Path], report: Path) -> str:
    began = time.monotonic()
    command = [*COMMAND, "report", *map(str, runs), "-o", str(report)]
    child = os.spawnv(os.P_NOWAIT, sys.executable, command)
    _, status, usage = os.wait4(child, 0)
    if status:
        sys.exit("the report failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return (
        f"{time.monotonic() - began:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU), "
        f"{peak / 1e6:.0f} MB peak memory, "
        f"{report.stat().st_size / 1e6:.1f} MB of HTML"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--domains", type=int, default=100_000)
    parser.add_argument("--profile", choices=("survey", "discovery", "full"), default="survey")
    parser.add_argument("--runs", type=int, choices=(1, 2, 3), default=1)
    parser.add_argument("-o", "--output", type=Path, help="keep the report in this HTML file")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = []
        for week in range(4 - given.runs, 4) if given.runs > 1 else [1]:
            runs.append(path := Path(folder, f"week{week}.sqlite"))
            demo = ["demo", "-q", f"--week={week}", f"--profile={given.profile}", f"-o{path}"]
            subprocess.run([*COMMAND, *demo], check=True)
            multiply(path, given.domains // DEMO_SITES)
        figures = measure(runs, given.output or Path(folder, "report.html"))
        print(f"{given.domains:,} domains, {given.profile}, {given.runs} run(s): {figures}")


if __name__ == "__main__":
    main()
