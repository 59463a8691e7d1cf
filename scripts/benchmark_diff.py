"""Time and memory of `diff` on two runs of a site that lists a million URLs.

Run it as `python -m scripts.benchmark_diff FOLDER`. The runs are made once and kept in FOLDER.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from audit_spider.tools.demo.documents import html, index, robots, urlset
from scripts.benchmark.measure import measure

_COMMAND = (sys.executable, "-m", "audit_spider")
_ORIGIN = "https://shop.example"
_URLS_A_FILE = 50_000


class Week(NamedTuple):
    numbers: range
    folder: str = "products"
    rules: str = "Disallow: /cart"


_BEFORE = Week(range(1_000_000))
_AFTER = {
    "churned": Week(range(100_000, 1_100_000), rules="Disallow: /cart\nDisallow: /products/7/"),
    "shrunk": Week(range(700_000)),
    "moved": Week(range(1_000_000), folder="items"),
    "blocked": Week(range(1_000_000), rules="Disallow: /products/"),
}


def audited(week: Week, output: Path) -> Path:
    if output.exists():
        return output
    with tempfile.TemporaryDirectory() as name:
        site, files = Path(name), []
        for start in range(0, len(week.numbers), _URLS_A_FILE):
            numbers = week.numbers[start : start + _URLS_A_FILE]
            listed = (f"{_ORIGIN}/{week.folder}/{n % 10}/a-fine-product-{n}" for n in numbers)
            (site / f"sitemap-{start}.xml").write_text(urlset(*listed))
            files.append(f"{_ORIGIN}/sitemap-{start}.xml")
        (site / "sitemap.xml").write_text(index(*files))
        (site / "robots.txt").write_text(robots(f"{_ORIGIN}/sitemap.xml", rules=week.rules))
        (site / "index.html").write_text(html("Shop"))
        limits = ("--max-pages=20", "--max-urls=2000000")
        measure(*_COMMAND, "run", _ORIGIN, "--site-dir", site, *limits, "-q", "-o", output)
    return output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--case", action="append", choices=list(_AFTER))
    parser.add_argument("--urls", action="store_true", help="Measure `diff --urls --json`.")
    given = parser.parse_args()
    old = audited(_BEFORE, given.folder / "before.sqlite")
    for case in given.case or _AFTER:
        new = audited(_AFTER[case], given.folder / f"{case}.sqlite")
        took = measure(*_COMMAND, "diff", old, new, *(["--urls", "--json"] if given.urls else []))
        print(
            f"{case}: {took.seconds:.1f} s, {took.cpu_seconds:.1f} CPU s, {took.megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
