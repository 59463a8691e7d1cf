"""Runs one benchmark: python -m scripts.benchmark WORKLOAD [OPTIONS]"""

import argparse
import shlex
from pathlib import Path

from . import crawls, made_up, sitemaps, testbed, whole_site

CRAWLS = {
    "clean": crawls.clean,
    "weblike": crawls.weblike,
    "weblike-mild": crawls.weblike_mild,
    "full": crawls.full,
    "links": crawls.links,
    "scale": crawls.scale,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.set_defaults(peers="", all_roots=False)
workloads = parser.add_subparsers(dest="workload", required=True)
for name in (*CRAWLS, "sitemaps"):
    workload = workloads.add_parser(name)
    workload.add_argument("--peers", default="scrapy,pycurl,ffuf", help="advertools is one more")
    workload.add_argument(
        "--all-roots",
        action="store_true",
        help="trust the usual roots as well as the test's own, which slows stock Scrapy greatly",
    )
site = workloads.add_parser("site", description=whole_site.site.__doc__)
site.add_argument("folder", type=Path, help="a built site whose links name no host")
site.add_argument("--no-peers", action="store_true", help="skip lychee and stock Scrapy")
growth = workloads.add_parser("growth", description=whole_site.growth.__doc__)
growth.add_argument("--pages", type=int, nargs="+", default=[10_000, 100_000], metavar="N")
for workload in (site, growth):
    workload.add_argument(
        "--flags",
        type=shlex.split,
        default=[],
        help="more options for `audit-spider run`, as in --flags='--delay 0 --workers 1'",
    )

arguments = parser.parse_args()
if arguments.workload == "growth" and min(arguments.pages) <= made_up.LINKS:
    growth.error(f"each page links to {made_up.LINKS} others, so --pages must be more than that")
peers = arguments.peers.replace(",", " ").split()
if arguments.workload == "sitemaps":
    sitemaps.run(peers)
else:
    testbed.enter()
    with testbed.certificates(all_roots=arguments.all_roots) as folder:
        if arguments.workload == "site":
            built = arguments.folder.resolve()
            whole_site.site(folder, built, arguments.flags, peers=not arguments.no_peers)
        elif arguments.workload == "growth":
            whole_site.growth(folder, arguments.pages, arguments.flags)
        else:
            CRAWLS[arguments.workload](folder, peers)
