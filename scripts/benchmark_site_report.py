"""Time the report of one large site: writing it, opening it in a browser, and searching its lists.

python scripts/benchmark_site_report.py FOLDER --pages 100000 --findings 20000

The site and its run stay in FOLDER, and a second call uses them again. It needs the `dev` extra,
and Chromium and Firefox as the tests do.
"""

import argparse
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

from audit_spider.tools.demo import documents

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import browsers

HOST = "large.example"
LINKS = 10
SECTIONS = 40
SITEMAP_SIZE = 50_000
WORDS = ["".join(letters) for letters in product("bdlmnprst", "aeiou", "klmnrst", "aeiou")]


def build(folder: Path, pages: int, findings: int) -> None:
    """Write a site whose pages are all listed, and that also links to `findings` missing ones."""
    chance = random.Random(1)
    titles = [" ".join(chance.sample(WORDS, 6)) for _ in range(pages + findings)]
    paths = [
        f"/{WORDS[number % SECTIONS]}/{'-'.join(title.split()[:4])}-{number}.html"
        for number, title in enumerate(titles)
    ]
    paths[0] = "/"
    for number in range(pages):
        children = paths[LINKS * number + 1 : min(LINKS * (number + 1) + 1, pages)]
        linked = [*children, *(paths[n] for n in chance.sample(range(pages), LINKS))]
        linked.append(paths[pages + number % findings])
        links = "".join(f'<a href="{path}">More</a>' for path in linked)
        file = folder / (paths[number][1:] or "index.html")
        file.parent.mkdir(parents=True, exist_ok=True)
        text = " ".join(chance.choices(WORDS, k=60))
        file.write_text(f"<!doctype html><title>{titles[number]}</title><p>{text}</p>{links}")
    listed = [f"https://{HOST}{path}" for path in paths[:pages]]
    starts = range(0, pages, SITEMAP_SIZE)
    for start in starts:
        sitemap = documents.urlset(*listed[start : start + SITEMAP_SIZE])
        (folder / f"from-{start}.xml").write_text(sitemap)
    sitemaps = (f"https://{HOST}/from-{start}.xml" for start in starts)
    (folder / "robots.txt").write_text(documents.robots(*sitemaps))


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.monotonic()
    work(*arguments)
    return time.monotonic() - began


def audit_spider(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "audit_spider", *map(str, arguments)], check=True)


def in_a_browser(name: str, report: Path) -> str:
    """The medians of three: opening the report, then its list of pages, then a search in that."""
    browser = browsers.start(name, report.parent)

    def go(view: str, count: str) -> None:
        browser.js("location.hash = arguments[0]", view)
        browser.until(lambda: count in browser.text("#list-count"))

    view = f"list=pages&of={HOST}"
    steps = (browser.open, report), (go, view, "are shown"), (go, f"{view}&find=-777.html", "1 row")
    try:
        rounds = [[seconds(*step) for step in steps] for _ in range(3)]
    finally:
        browser.driver.quit()
    opened, listed, found = map(statistics.median, zip(*rounds, strict=True))
    return f"{name}: opens in {opened:.2f} s, lists in {listed:.2f} s, finds in {found:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--findings", type=int, default=20_000)
    given = parser.parse_args()
    folder = given.folder.resolve()
    site, run = folder / "site", folder / "run.sqlite"
    if not site.exists():
        build(site, given.pages, given.findings)
    audit_spider("run", HOST, "--site-dir", site, "--max-pages=all", "-q", "-o", run)
    for name, *command in (("report.html", "report"), ("site.xlsx", "export", "--format=xlsx")):
        took = seconds(audit_spider, *command, run, "-o", folder / name)
        print(f"{name}: {took:.1f} s, {(folder / name).stat().st_size / 1e6:.1f} MB")
    for name in ("chromium", "firefox"):
        print(in_a_browser(name, folder / "report.html"))


if __name__ == "__main__":
    main()
