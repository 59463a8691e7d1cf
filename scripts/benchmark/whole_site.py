"""Crawls all of one site, beside the peers and at growing sizes. Needs Linux and root."""

import contextlib
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from . import testbed
from .measure import Measured, in_turns, measure

_OURS = [sys.executable, "-m", "audit_spider"]
_PLAIN_HOST = "docs.example"  # under pages.dev, a folder would be served as Cloudflare does
_LIVE = ["--owner"]
_DRAFT = "User-agent: *\nDisallow: /\n"  # the worst case, since every answer changes


def _ours(run: Path, *arguments: object) -> Measured:
    """Audits a site. As for each contender, the output is the number of pages that it read."""
    run.unlink(missing_ok=True)
    cost = measure(*_OURS, "run", "-q", "-o", run, *arguments)
    with contextlib.closing(sqlite3.connect(run)) as db:
        (pages,) = db.execute("SELECT pages_examined FROM domains").fetchone()
    if not pages:
        raise SystemExit("audit-spider read no page")
    return cost._replace(output=str(pages))


def _lychee(built: Path) -> Measured:
    command = ["lychee", "--offline", "--no-progress", "--extensions=html", f"--root-dir={built}"]
    pages = len(measure(*command, "--dump-inputs", built).output.splitlines())
    return measure(*command, built, statuses=(0, 2))._replace(output=str(pages))  # 2: broken links


def _scrapy(folder: Path, home: str) -> Measured:
    (folder / "urls").write_text(home)
    return measure(sys.executable, Path(__file__).with_name("peers.py"), "crawl", folder / "urls")


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _compare(contenders: dict[str, Callable[[], Measured]]) -> int:
    """Prints each contender's medians, and returns how many pages the first one read."""
    figures = [(*one[:4], int(one.output)) for one in in_turns(*contenders.values())]
    _row("Contender", "Seconds", "CPU s", "Peak MB, largest", "Peak MB, all", "Pages")
    for name, of_one in zip(contenders, figures, strict=True):
        _row(name, *map(format, of_one, (".1f", ".1f", ".0f", ".0f", ",")))
    for name, theirs in list(zip(contenders, figures, strict=True))[1:]:
        pairs = zip(figures[0], theirs, strict=True)
        _row(f"Ours / {name}", *(f"{a / b:.2f}" if b else "-" for a, b in pairs))
    return figures[0][-1]


def _use_run(run: Path, pages: int, home: str) -> None:
    """Prints the size of a run file, and how long two commands take to answer from it."""
    size, draft = run.stat().st_size, run.with_name("draft.txt")
    draft.write_text(_DRAFT)
    show = measure(*_OURS, "show", run, home)
    robots = measure(*_OURS, "robots", draft, "--run", run)
    print(
        f"The run file has {size / pages:,.0f} bytes a page. `show` of the home page takes "
        f"{show.seconds:.2f} s, and `robots --run` {robots.seconds:.2f} s.",
        flush=True,
    )


def site(folder: Path, built: Path, flags: list[str], *, peers: bool) -> None:
    """Audits a built site as a folder beside lychee, and then from nginx beside stock Scrapy."""
    if not (built / "index.html").is_file():
        raise SystemExit(f"{built} has no index.html")
    if peers and not shutil.which("lychee"):
        raise SystemExit("lychee is not on the PATH. Install it, or pass --no-peers.")
    host, run = testbed.name("built", 0), folder / "run"
    home = f"https://{host}/"
    # Counting the bytes also puts the pages in the system's cache, so that no contender pays.
    sizes = [len(page.read_bytes()) for page in built.rglob("*.html") if page.is_file()]
    print(f"The site has {len(sizes):,} HTML files, of {sum(sizes) / 2**20:,.0f} MB.")
    (folder / "built").symlink_to(built)
    with testbed.serving(folder, [host]):
        print("\nAs a folder:", flush=True)
        ours = {"audit-spider": partial(_ours, run, _PLAIN_HOST, "--site-dir", built, *flags)}
        lychee = {"lychee": partial(_lychee, built)} if peers else {}
        _use_run(run, _compare({**ours, **lychee}), f"https://{_PLAIN_HOST}/")
        print("\nFrom nginx:", flush=True)
        ours = {"audit-spider": partial(_ours, run, f"https://{host}", *_LIVE, *flags)}
        scrapy = {"Stock Scrapy": partial(_scrapy, folder, home)} if peers else {}
        _use_run(run, _compare({**ours, **scrapy}), home)


@contextlib.contextmanager
def _made_up_site(folder: Path, pages: int) -> Iterator[str]:
    """Serves a made-up site through nginx, and yields its origin."""
    host = testbed.name("made", pages)
    origin, script = f"https://{host}", Path(__file__).with_name("made_up.py")
    with subprocess.Popen([sys.executable, script, folder / "made", origin, str(pages)]) as server:
        try:
            with testbed.serving(folder, [host]):
                yield origin
        finally:
            server.terminate()


def growth(folder: Path, sizes: list[int], flags: list[str]) -> None:
    """Audits a made-up site of each size, to show how the cost of a page grows with the site."""
    run = folder / "run"
    memory = "Peak MB, largest", "Peak MB, all"
    _row("Pages", "Seconds", "CPU ms a page", *memory, "Run file, bytes a page")
    for size in sizes:
        with _made_up_site(folder, size) as origin:
            cost = _ours(run, origin, *_LIVE, "--max-pages=all", *flags)
        pages = int(cost.output)
        _row(
            f"{size:,}" if pages == size else f"{pages:,} of {size:,}: INCOMPLETE",
            f"{cost.seconds:.1f}",
            f"{1000 * cost.cpu_seconds / pages:.2f}",
            f"{cost.megabytes:.0f}",
            f"{cost.total_megabytes:.0f}",
            f"{run.stat().st_size / pages:,.0f}",
        )
