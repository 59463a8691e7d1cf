"""What the tester works on: the file, the agents, the URLs, and the site in a run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from audit_spider.analysis.history import ComparedRun
from audit_spider.core import urls
from audit_spider.core.errors import AuditError, InputError
from audit_spider.core.model import ANSWERED
from audit_spider.core.rows import PageRow, UrlRow
from audit_spider.formats import robots as robots_txt
from audit_spider.formats.robots import Robots
from audit_spider.runs.request import Request
from audit_spider.site.snapshot import Snapshot
from audit_spider.store import lookup
from audit_spider.store.runfile import RunFile
from audit_spider.targets import parse_target
from audit_spider.targets.files import read_text

_AGENT = re.compile(r"(\*|[\w-]+)(?:/[\d.]+)?")


class Tested(NamedTuple):
    """The robots.txt under test."""

    name: str
    robots: Robots
    notes: list[str]
    hosts: frozenset[str] = frozenset()  # those that it governs; a draft may be for any
    origin: str = ""


def agent_tokens(given: Iterable[str]) -> list[str]:
    tokens = []
    for text in given:
        if not (match := _AGENT.fullmatch(text.strip())):
            raise InputError(f"--agent takes a crawler's name, such as Googlebot, not {text!r}")
        tokens.append(match[1])
    return list(dict.fromkeys(tokens))


def load(file_or_site: str, request: Request) -> Tested:
    path = Path(file_or_site)
    if path.exists() and not path.is_dir():
        return _draft(file_or_site)
    first = file_or_site.partition("/")[0]
    named_as_a_file = first.endswith(".txt") or not re.search(r"\w[.:]|^localhost$|^\[", first)
    if named_as_a_file:
        raise InputError(f"there is no file {file_or_site}, and that is not a site's name")
    return _live(file_or_site, request)


def _draft(name: str) -> Tested:
    robots = robots_txt.parse(
        read_text(name, "robots.txt draft").encode(), "https://draft.invalid/"
    )
    problems = list(robots.problems)
    if Path(name).is_file():
        as_saved = robots_txt.parse(Path(name).read_bytes(), "https://draft.invalid/")
        problems += [problem for problem in as_saved.problems if problem.code == "encoding"]
    return Tested(name, robots, [str(problem) for problem in problems])


def _live(site: str, request: Request) -> Tested:
    from audit_spider.collect.recipe import target_robots  # a draft needs no network
    from audit_spider.runs.direct import visit_each

    target = parse_target(site)
    (found,) = visit_each(request, [(target, target_robots)])
    if found.state not in ANSWERED:
        raise AuditError(f"{found.fetch.url} could not be read: {found.why}")
    start = urls.split(found.fetch.start_url)
    hosts = frozenset({target.domain, start.host, found.host})
    if found.document is None:
        note = f"there is no such file ({found.why}), so everything is allowed"
        return Tested(found.url, Robots(), [note], hosts, start.origin)
    notes = [str(problem) for problem in found.document.problems]
    return Tested(found.url, found.document, notes, hosts, start.origin)


def full_urls(lines: Iterable[str], tested: Tested, origin: str) -> list[str]:
    """A path is taken to be on `origin`."""
    found = []
    for number, text in enumerate(lines, 1):
        if text.startswith("/"):
            found.append(origin + text)
            continue
        url = text if "://" in text or "." not in text.partition("/")[0] else f"https://{text}"
        if not (host := urls.host_of(url)):
            raise InputError(
                f"entry {number}, {text[:200]!r}, is neither a URL nor a path that starts with /"
            )
        if tested.hosts and host not in tested.hosts:
            raise InputError(f"{tested.name} does not govern {url}: each host has its own file")
        found.append(url)
    return found


def stored_site(run: RunFile, tested: Tested, site: str | None, given: Sequence[str]) -> Snapshot:
    """The site of the run that the file is for."""
    if site:
        hosts = {parse_target(site).domain}
    else:
        declared = [line.url for line in tested.robots.declarations if line.url]
        named = filter(None, map(urls.host_of, given))
        hosts = set(tested.hosts or named) or set(filter(None, map(urls.host_of, declared)))
    domains = lookup.targets_at(run, hosts)
    if not domains and run.done == 1 and not site and not tested.hosts:
        domains = list(run.domains())
    if not domains and (site or tested.hosts):
        raise InputError(f"{run.path} has no audit of {min(hosts)}")
    snapshot = ComparedRun.of(run).site(domains[0]) if len(domains) == 1 else None
    if snapshot is None:
        raise InputError(f"say with --site which site of {run.path} the file is for")
    if not snapshot.row.robots_read:
        raise AuditError(f"{run.path} could not read {snapshot.robots_url}, so nothing compares")
    return snapshot


def known_urls(snapshot: Snapshot) -> Iterator[str]:
    """Those of its own host that are listed or were sampled, and what its pages link to or load."""
    site, seen = snapshot.site, set()
    for url in _mentioned(snapshot):
        parsed = urls.parse(url)
        if parsed and parsed.host in site.target.names and hash(parsed) not in seen:
            seen.add(hash(parsed))
            yield url


def _mentioned(snapshot: Snapshot) -> Iterator[str]:
    site = snapshot.site
    yield from (row.url for row in snapshot.rows(UrlRow))
    yield site.target.front_page
    yield from (row.url for row in snapshot.rows(PageRow))
    yield from (row.url for row in snapshot.sitemaps if row.kind)
    for found in (site.target.home, *site.pages.values()):
        if found and (page := found.document):
            yield from (*page.links, *page.styles, *page.scripts, *page.feeds)
