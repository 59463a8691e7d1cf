"""python -m scripts.benchmark WORKLOAD [--peers scrapy,pycurl,ffuf,advertools] [--all-roots]"""

import argparse

from . import crawls, sitemaps, testbed

CRAWLS = {
    "clean": crawls.clean,
    "weblike": crawls.weblike,
    "weblike-mild": crawls.weblike_mild,
    "full": crawls.full,
    "links": crawls.links,
    "scale": crawls.scale,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workload", choices=[*CRAWLS, "sitemaps"])
parser.add_argument("--peers", default="scrapy,pycurl,ffuf")
parser.add_argument(
    "--all-roots",
    action="store_true",
    help="trust the usual roots as well as the test's own, which slows stock Scrapy greatly",
)
arguments = parser.parse_args()
peers = arguments.peers.replace(",", " ").split()
if arguments.workload == "sitemaps":
    sitemaps.run(peers)
else:
    testbed.enter()
    with testbed.certificates(all_roots=arguments.all_roots) as folder:
        CRAWLS[arguments.workload](folder, peers)
