"""Reading sitemaps of 50,000 URLs and 50 MB, beside ultimate-sitemap-parser."""

import sys
import tempfile
import time
from pathlib import Path

from audit_spider.core.model import Response
from audit_spider.core.spool import BodyWriter, Spool
from audit_spider.formats import sitemap
from audit_spider.formats.xmlstream import USUAL_PREFIXES
from audit_spider.store.runfile import RunFile
from audit_spider.tools.demo import documents

from .measure import measure

_SITE = "https://big.example"


def _write(path: Path) -> None:
    with path.open("w") as file:
        file.write(
            f'<urlset xmlns="{sitemap.NAMESPACE}" xmlns:image="{USUAL_PREFIXES["image"]}">\n'
        )
        for n in range(50_000):
            images = "".join(
                f"<image:image><image:loc>{_SITE}/images/{n}/{k}/"
                f"{'photo-' * 21}.jpg</image:loc></image:image>"
                for k in range(4)
            )
            file.write(
                f"<url><loc>{_SITE}/{path.stem}/articles/{n}/a-headline-of-usual-length</loc>"
                f"<lastmod>2026-{1 + n % 12:02}-{1 + n % 23:02}T10:{n % 59:02}:00Z</lastmod>"
                f"<priority>0.5</priority>{images}</url>\n"
            )
        file.write("</urlset>")


def _read(reader: str, paths: list[str]) -> None:
    """In a process of its own. Prints the URLs read, and the seconds after the imports."""
    if reader == "usp":
        from usp.tree import sitemap_from_str
    began, count, spool = time.monotonic(), 0, Spool()
    for path in map(Path, paths):
        if reader == "usp":
            count += sum(1 for _ in sitemap_from_str(path.read_text()).all_pages())
            continue
        writer = BodyWriter(spool)
        with path.open("rb") as file:
            while chunk := file.read(1 << 16):
                writer.write(chunk)
        document = sitemap.parse(Response(200, (), writer.finish()), time.time(), spool)
        count += sum(1 for _ in document.entries) if document else 0
    print(count, time.monotonic() - began)


def run(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [folder / f"{n}.xml" for n in range(10)]
        for file in files:
            _write(file)
        print(f"each file has {files[0].stat().st_size / 1e6:.1f} MB")
        for reader, counts in (("usp", [1]), ("ours", [1, 10])):
            idle = measure(sys.executable, "-m", __name__, reader).megabytes
            for count in counts:
                result = measure(sys.executable, "-m", __name__, reader, *files[:count])
                urls, seconds = result.output.split()
                print(
                    f"{reader}, {count} files: {int(urls):,} URLs, {float(seconds):.1f} s, "
                    f"{result.megabytes - idle:.0f} MB extra"
                )
        for count in (1, 10):
            (folder / "robots.txt").write_text(
                documents.robots(*(f"{_SITE}/{f.name}" for f in files[:count]))
            )
            words = (
                "run",
                _SITE,
                "--site-dir",
                folder,
                "--max-pages=10",
                "-o",
                folder / f"run{count}",
            )
            result = measure(sys.executable, "-m", "audit_spider", *words)
            with RunFile.open(folder / f"run{count}") as stored:
                urls = stored.value("SELECT count(*) FROM urls")
            print(
                f"a full audit, {count} files: {urls:,} URLs, {result.seconds:.1f} s, "
                f"{result.megabytes:.0f} MB in all"
            )


if __name__ == "__main__":
    _read(sys.argv[1], sys.argv[2:])
