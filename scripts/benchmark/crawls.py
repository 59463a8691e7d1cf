"""audit-spider beside its peers, and on its own at scale. Needs Linux and root."""

import resource
import subprocess
import sys
import time
from pathlib import Path

from audit_spider.store.runfile import RunFile

from . import testbed
from .measure import Measured, measure

_RUN = [sys.executable, "-m", "audit_spider", "run", "--allow-private", "-q"]
_SURVEYED = "SELECT count(*) FROM domains WHERE robots = 'present' AND declarations = 1"


def _ours(folder: Path, hosts: list[str], query: str, *flags: str) -> Measured:
    (folder / "list.txt").write_text("\n".join(hosts))
    (folder / "run").unlink(missing_ok=True)
    result = measure(*_RUN, "--list", folder / "list.txt", "-o", folder / "run", *flags)
    with RunFile.open(folder / "run") as run:
        return result._replace(output=str(run.value(query)))


def _race(
    hosts: list[str],
    paths: list[str],
    expected: int,
    query: str,
    variants: list[list[str]],
    peers: list[str],
) -> None:
    def show(label: str, result: Measured) -> None:
        ratio = f"{results['scrapy'].seconds / result.seconds:.1f}" if "scrapy" in results else "-"
        answers = int(result.output)
        print(
            f"| {label} | {result.seconds:.1f} | {len(hosts) / result.seconds:,.1f} | {ratio} "
            f"| {result.cpu_seconds:.1f} | {result.megabytes:.0f} "
            f"| {answers:,}{'' if answers == expected else f' of {expected:,}: INCOMPLETE'} |",
            flush=True,
        )

    results: dict[str, Measured] = {}
    print("| Contender | Seconds | Hosts/s | Against Scrapy | CPU seconds | Peak MB | Answers |")
    with testbed.serving(hosts) as folder:
        (folder / "urls").write_text(
            "\n".join(f"https://{h}{path}" for h in hosts for path in paths)
        )
        for peer in peers:
            results[peer] = measure(
                sys.executable, Path(__file__).with_name("peers.py"), peer, folder / "urls"
            )
            show(peer, results[peer])
        for flags in variants:
            show(" ".join(["audit-spider", *flags]), _ours(folder, hosts, query, *flags))


def clean(peers: list[str]) -> None:
    hosts = [testbed.name("quick", n) for n in range(4000)]
    variants = [["--profile=survey"], ["--profile=survey", "--workers=1"]]
    _race(hosts, ["/robots.txt"], len(hosts), _SURVEYED, variants, peers)


def weblike(peers: list[str]) -> None:
    kinds = ["hanging"] * 3 + ["dead"] * 10 + ["moved"] * 33 + ["slow"] * 54
    hosts = [testbed.name(kinds[n * 37 % 100], n) for n in range(10_000)]
    right_state = """SELECT count(*) FROM domains WHERE robots = 'present' AND NOT EXISTS (
        SELECT 1 FROM domains WHERE coalesce(robots_reason, '') !=
            iif(domain LIKE 'dead%', 'nxdomain', iif(domain LIKE 'hanging%', 'timeout', '')))"""
    peers = [
        peer for peer in peers if peer != "advertools"
    ]  # its robots.txt reader has no time-out
    _race(hosts, ["/robots.txt"], 8700, right_state, [["--profile=survey"]], peers)


def full(peers: list[str]) -> None:
    hosts = [testbed.name("site", n) for n in range(40)]
    paths = ["/robots.txt", "/sitemap.xml", "/", *testbed.PAGES]
    query = "SELECT count(DISTINCT url) FROM requests WHERE status = 200 AND purpose != 'probe'"
    _race(hosts, paths, len(hosts) * len(paths), query, [["--delay=0"], []], peers)


def scale(_: list[str]) -> None:
    hosts = [testbed.name("quick", n) for n in range(100_000)]
    with testbed.serving(hosts) as folder:
        rows = (f"{n + 1},{testbed.name('quick', n)}\n" for n in range(1_000_000))
        with (folder / "million.csv").open("w") as file:
            file.writelines(rows)
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
        command = [
            *_RUN,
            "--profile=survey",
            f"--list={folder}/million.csv",
            f"--output={folder}/m",
        ]
        began = time.monotonic()
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            while not (folder / "access.log").stat().st_size and process.poll() is None:
                time.sleep(0.1)
            print(f"a million rows: the first answer after {time.monotonic() - began:.1f} s")
            process.terminate()
        for count in (10_000, 100_000):
            result = _ours(folder, hosts[:count], _SURVEYED, "--profile=survey")
            with RunFile.open(folder / "run") as run:
                query = """SELECT count(*) / (max(started) - min(started))
                    FROM audits GROUP BY (id - 1) * 5 / ?"""
                rates = ", ".join(f"{rate:.0f}" for (rate,) in run.db.execute(query, (count,)))
            print(
                f"{count:,} domains: {int(result.output):,} answers in {result.seconds:.0f} s, "
                f"{result.megabytes:.0f} MB; domains/s by fifth: {rates}",
                flush=True,
            )
