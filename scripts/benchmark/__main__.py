"""python -m scripts.benchmark WORKLOAD [--peers scrapy,advertools,pycurl]"""

import argparse

from . import crawls, sitemaps, testbed

WORKLOADS = {
    "clean": crawls.clean,
    "weblike": crawls.weblike,
    "full": crawls.full,
    "scale": crawls.scale,
    "sitemaps": sitemaps.run,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("workload", choices=WORKLOADS)
parser.add_argument("--peers", default="scrapy,advertools,pycurl")
arguments = parser.parse_args()
if arguments.workload != "sitemaps":
    testbed.enter()
WORKLOADS[arguments.workload](arguments.peers.replace(",", " ").split())
