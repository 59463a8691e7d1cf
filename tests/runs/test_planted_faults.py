"""Random faults in a random site of several hosts, found exactly, however often the run is killed."""

import random
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from support import COMMAND, Results, cli, flags
from support.programs import SIGKILL
from support.shops import GONE, alternate, canonical, roots

from audit_spider.tools.demo.documents import NOINDEX, html, redirect, robots, urlset

HOSTS = "a.example", "docs.a.example", "shop.a.example"


class RandomWeb:
    """A tree of pages on each host, with links across, and one fault on each of some leaves."""

    def __init__(self, rng, size):
        self.sites, self.planted = {host: {} for host in HOSTS}, set()
        self.links = {f"https://{host}/": [] for host in HOSTS}
        leaves = []
        for host in HOSTS:
            inner = [f"https://{host}/"]
            for n in range(rng.randrange(size // 2, size)):
                url = f"https://{host}/{rng.choice(['a', 'b', 'c'])}/{n}"
                self.links[url] = []
                self.links[rng.choice(inner)].append(url)
                (inner if rng.random() < 0.3 else leaves).append(url)
        everything = list(self.links)
        self.links["https://a.example/"] += [f"https://{host}/" for host in HOSTS]
        for links in self.links.values():
            links += rng.sample(everything, 3)
        for url in self.links:
            self.serve(url, self.page(url))
        self.listed = everything
        for url in rng.sample(leaves, 24):
            rng.choice(self.FAULTS)(self, url)
        for host, site in self.sites.items():
            site["/robots.txt"] = robots(f"https://{host}/sitemap.xml")
            site["/sitemap.xml"] = urlset(*(url for url in self.listed if f"//{host}/" in url))

    def serve(self, url, reply):
        _, _, host, path = url.split("/", 3)
        self.sites[host][f"/{path}"] = reply

    def page(self, url, *more, head=None):
        return html(
            url, *self.links.get(url, ()), *more, head=canonical(url) if head is None else head
        )

    def gone(self, url):
        self.serve(url, GONE)
        self.planted.add(("agreement.sitemap-broken", url))

    def hidden(self, url):
        self.serve(url, self.page(url, head=NOINDEX))
        self.planted.add(("agreement.sitemap-noindex", url))

    def broken_canonical(self, url):
        self.serve(url, self.page(url, head=canonical(f"{url}-x")))
        self.planted.add(("agreement.canonical-broken", url))

    def two_canonicals(self, url):
        self.serve(url, self.page(url, head=canonical(url) + canonical("/")))
        self.planted.add(("agreement.canonical-conflict", url))

    def not_among_its_versions(self, url):
        self.serve(url, self.page(url, head=alternate("x-default", f"{url}-x")))
        self.serve(f"{url}-x", redirect("/", 302))
        self.planted.add(("agreement.hreflang-unfit", url))

    def broken_link_to_another_host(self, url):
        target = f"https://{HOSTS[len(url) % 3]}/lost/{url.split('/')[2]}{url.split('/')[-1]}"
        self.serve(url, self.page(url, target))
        self.planted.add(("link.broken", target))

    def old_link(self, url):
        self.serve(url, self.page(url, f"{url}-old"))
        self.serve(f"{url}-old", redirect(url))
        self.planted.add(("link.redirect", f"{url}-old"))

    def orphan(self, url):
        self.serve(f"{url}-alone", self.page(f"{url}-alone", url))
        self.listed.append(f"{url}-alone")
        self.planted.add(("page.orphan", f"{url}-alone"))

    def unlisted(self, url):
        self.listed.remove(url)
        self.planted.add(("agreement.unlisted-indexable", url))

    FAULTS = (gone, hidden, broken_canonical, two_canonicals, not_among_its_versions, broken_link_to_another_host, old_link, orphan, unlisted)  # fmt: skip


def slowed(reply):
    def answer(_request):
        time.sleep(0.02)
        return reply

    return answer


def kill_after(words, web, requests, stop):
    """Start the run, and stop it once it has sent so many more requests."""
    enough, deadline = len(web.hits) + requests, time.monotonic() + 120
    with subprocess.Popen(
        [*COMMAND, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        while len(web.hits) < enough and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.005)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate(timeout=60)[1]


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.slow
def test_exactly_the_planted_faults_are_found(serve, seed):
    rng = random.Random(seed)
    made = RandomWeb(rng, 300 if seed == 1 else 900)
    web = serve(
        {host: {path: slowed(r) for path, r in site.items()} for host, site in made.sites.items()}
    )
    Path("hosts.txt").write_text("\n".join(HOSTS[1:]))
    words = ["run", "a.example", "--siblings=hosts.txt", "--owner", *flags(web), "-o", "run.sqlite"]
    for _ in range(2 if seed == 1 else 4):
        stop = rng.choice([SIGKILL, SIGKILL, signal.SIGINT])
        kill_after(words, web, rng.randrange(20, len(made.links) // 3), stop)
    cli(*words, "--fail-on=warning", status=1)
    results = Results("run.sqlite")
    assert roots(results, "info") == made.planted
    assert results.domains[0]["pages_examined"] == results.domains[0]["pages_known"]


@pytest.mark.parametrize("stop", [SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_a_stopped_run_goes_on_in_the_middle_of_its_site(serve, stop):
    made = RandomWeb(random.Random(0), 100)
    web = serve(made.sites)
    words = ["run", "a.example", "--owner", *flags(web), "-o", "run.sqlite"]
    kill_after([*words, "--delay=0.15"], web, 45, stop)
    assert "pages of the others" in cli(*words).stderr
    asked = Counter(hit.target for hit in web.hits if hit.host == "a.example")
    assert asked["/sitemap.xml"] == asked["/robots.txt"] == 1
    assert sum(count > 1 for count in asked.values()) < (15 if stop == SIGKILL else 3)
