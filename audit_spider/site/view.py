"""The whole of one domain. Its totals are cached, so make a new Site when the evidence grows."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.caching import cached_property
from audit_spider.core.cuts import Cut
from audit_spider.core.model import Fetch, Purpose
from audit_spider.core.scope import AiIntent
from audit_spider.formats.feed import Feed
from audit_spider.formats.llms import LlmsTxt
from audit_spider.formats.page import Page
from audit_spider.formats.problems import Problem
from audit_spider.formats.robots import Robots
from audit_spider.formats.sitemap import Sitemap
from audit_spider.site import edge, intent, routes, siblings
from audit_spider.site.aliases import aliases_in_a_folder
from audit_spider.site.artifacts import Artifact, Artifacts, distinct
from audit_spider.site.graph import Graph
from audit_spider.site.hosts import Host
from audit_spider.site.inventory import Inventory
from audit_spider.site.missed import missed_pages
from audit_spider.site.moves import Moves
from audit_spider.site.pages import Pages, SomePages
from audit_spider.site.routes import Pointer
from audit_spider.site.siblings import Sibling, Standing
from audit_spider.site.tree import Tree


class Claim(NamedTuple):
    sitemap: Artifact[Sitemap]
    host: str
    entries: int
    proof: str
    vouched: bool  # that host's robots.txt declares this sitemap, or an index above it


class RobotsProblems(NamedTuple):
    """The problems of one kind in one host's robots.txt."""

    host: str
    found: Artifact[Robots]
    problems: list[Problem]


class Site:
    """The target of an audit, or one host that the user listed for it, which is judged alike."""

    def __init__(self, artifacts: Artifacts, listed: "tuple[Site, Host] | None" = None) -> None:
        """`listed` is the target's site and the host, for the site of a listed host."""
        self.artifacts = artifacts
        self.evidence = artifacts.evidence
        self.scope = artifacts.scope
        robots = artifacts.robots(self.evidence.target.origin)
        assert robots, "the target's robots.txt is always asked for"
        self._main: Site | None = listed[0] if listed else None
        self.target: Host = listed[1] if listed else Host(artifacts, robots)
        self.domain = self.target.name if listed else self.evidence.target.domain
        self.sitemap_doubts: dict[str, str | None] = {}  # what site.editing found, by URL

    def renewed(self) -> "Site":
        """The same site, with the files that were fetched since."""
        host = Host(self.artifacts, self.target.robots)
        return Site(self.artifacts, (self._main, host) if self._main else None)

    @property
    def main(self) -> "Site":
        """The site of the audit's target."""
        return self._main or self

    @property
    def label(self) -> str | None:
        """The `host` of its findings: None for the target."""
        return self.domain if self._main else None

    @cached_property
    def listed_sites(self) -> "list[Site]":
        if not self.evidence.candidates:
            return []
        audited = (one.host for one in self.siblings if one.host and one.is_audited)
        return [Site(self.artifacts, (self, host)) for host in audited]

    @property
    def with_listed(self) -> "list[Site]":
        return [self, *self.listed_sites]

    def site_of(self, host: str | None) -> "Site":
        """The site of a listed host, and for any other this one."""
        return self._listed_by_name.get(host or "", self)

    def is_site_of(self, host: str | None) -> bool:
        """Whether it answers for a host. The target's does for all that are not listed."""
        return self.main.site_of(host) is self

    @cached_property
    def _listed_by_name(self) -> "dict[str, Site]":
        by_name = {name: site for site in self.listed_sites for name in site.target.names}
        return {name: site for name, site in by_name.items() if name not in self.target.names}

    @cached_property
    def all_pages(self) -> Pages:
        """The pages of the whole audit, on all its hosts."""
        return self._main.all_pages if self._main else Pages(self.artifacts)

    @cached_property
    def graph(self) -> Graph:
        if self._main:
            return self._main.graph
        hosts = (site.target for site in self.with_listed)
        starts = (url for host in hosts for url in (host.front_page, host.landing_url))
        return Graph(self.all_pages.log, map(urls.comparable, starts), self.aliases)

    def is_linked_by_a_real_page(self, number: int) -> bool:
        """Whether more than soft 404s link to a URL. Their relative links lead nowhere."""
        if not self.inventory.control:  # the site tells of a missing page by its status
            return True
        sources = filter(None, map(self.all_pages.get, self.graph.sources(number)))
        return not all(map(self.inventory.soft_404, sources))

    @cached_property
    def aliases(self) -> set[int]:
        """The pages that a built folder serves from the same file as another page."""
        if self._main or not self.scope.site_dir:
            return set()
        return aliases_in_a_folder(self.all_pages, self.inventory.numbers_in("sitemap"))

    @cached_property
    def pages_missed(self) -> set[int]:
        if self._main:
            return self._main.pages_missed
        missed = missed_pages([site.inventory for site in self.with_listed])
        return missed | self.all_pages.tally.unrendered if self.scope.render else missed

    @cached_property
    def moves(self) -> Moves:
        """What became of the former pages of the whole audit."""
        if self._main:
            return self._main.moves
        sites = [site.inventory for site in self.with_listed]
        return Moves(sites, lambda host: self.site_of(host).inventory, self.graph)

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.target, list(self.link_lists()), self.all_pages, self.is_family)

    @cached_property
    def intent(self) -> intent.Intent | None:
        """What the owner's registry asks of this site, if the run has one."""
        return intent.of(self.scope, self.domain)

    @property
    def ai_intent(self) -> AiIntent | None:
        """What --ai or the registry lets AI crawlers do."""
        return self.scope.ai or (self.intent.ai if self.intent else None)

    def landing(self, host: Host) -> Artifact[Page] | None:
        """The home page, or the page of the same host to which it sends on by a meta refresh."""
        onward = host.home_page and host.home_page.refreshes_to
        found = self.artifacts.page(onward, Purpose.HOME) if onward else None
        return found if found and found.document and found.host in host.names else host.home

    def served_type(self, found: Artifact[object]) -> str:
        """The media type that a server gave a file. A folder has no server, so it gives none."""
        response = found.fetch.response if found.document and not self.scope.site_dir else None
        return response.media_type if response else ""

    @cached_property
    def siblings(self) -> list[Sibling]:
        named = () if self._main else self.evidence.candidates
        candidates = sorted(named, key=lambda candidate: candidate.host)
        return [siblings.assess(self.artifacts, one, self.target) for one in candidates]

    @cached_property
    def live_hosts(self) -> list[Host]:
        """The target, and the siblings that are public sites."""
        sites = [s.host for s in self.siblings if s.host and s.standing is Standing.LIVE]
        return [self.target, *sites]

    @cached_property
    def hosts(self) -> list[Host]:
        """The hosts whose files are judged with this site. A listed one is a site of its own."""
        if not self.evidence.candidates:
            return [self.target]
        return [host for host in self.live_hosts if self.site_of(host.name) is self]

    @cached_property
    def named_by_user(self) -> frozenset[str]:
        if self._main:
            return self._main.named_by_user
        listed = {c.host for c in self.evidence.candidates if c.source == "user"}
        return self.target.names | listed

    @cached_property
    def tree(self) -> Tree:
        """The sitemaps of its `hosts`."""
        return Tree({url: found for host in self.hosts for url, found in host.tree.files.items()})

    @cached_property
    def robots_documents(self) -> list[tuple[str, Artifact[Robots], Robots]]:
        """Each robots.txt that is judged, after the name of the host that it belongs to."""
        return [
            (host.name, found, found.document)
            for host in self.hosts
            for found in host.robots_files
            if found.document
        ]

    @cached_property
    def robots_problems(self) -> dict[str, list[RobotsProblems]]:
        """The problems in its `robots_documents`, by their code."""
        by_code: dict[str, list[RobotsProblems]] = {}
        for host, found, robots in self.robots_documents:
            for code in {problem.code for problem in robots.problems}:
                problems = [problem for problem in robots.problems if problem.code == code]
                by_code.setdefault(code, []).append(RobotsProblems(host, found, problems))
        return by_code

    @cached_property
    def sitemap_documents(self) -> list[tuple[str, Artifact[Sitemap], Sitemap]]:
        """Each sitemap once, after the name of the first host that leads to it."""
        files: dict[str, tuple[str, Artifact[Sitemap], Sitemap]] = {}
        for host in self.hosts:
            for found, document in host.tree.documents():
                files.setdefault(found.url, (host.name, found, document))
        return list(files.values())

    @cached_property
    def index_urls(self) -> set[str]:
        tried = map(self.artifacts.as_sitemap, self.evidence.of(Purpose.SITEMAP))
        return {found.url for found in tried if found.document}

    @cached_property
    def sitemaps_by_url(self) -> dict[str, Artifact[Sitemap]]:
        return {found.url: found for found in self.tree.files.values()} | self.tree.files

    @cached_property
    def robots_by_host(self) -> dict[str, list[Artifact[Robots]]]:
        found: dict[str, list[Artifact[Robots]]] = {}
        for fetch in self.evidence.of(Purpose.ROBOTS):
            found.setdefault(urls.split(fetch.url).host, []).append(self.artifacts.as_robots(fetch))
        return found

    @cached_property
    def twin(self) -> Artifact[Robots] | None:
        """The robots.txt of the target's name with or without `www.`, if it was asked for."""
        asked = () if self._main else self.evidence.of(Purpose.TWIN)
        return next(map(self.artifacts.as_robots, asked), None)

    @cached_property
    def twin_home(self) -> Artifact[Page] | None:
        asked = () if self._main else self.evidence.of(Purpose.TWIN_HOME)
        return next(map(self.artifacts.as_page, asked), None)

    @cached_property
    def claims(self) -> list[Claim]:
        vouched: dict[str, frozenset[str]] = {}
        submitted_files = self.target.submitted_tree.served
        claims = []
        for found, document in self.tree.lists():
            for host, entries in document.hosts.items():
                files = self.robots_by_host.get(host, [])
                if files and host not in vouched:
                    vouched[host] = self._declared_by(files)
                submitted = host in self.target.names and found.url in submitted_files
                declared = submitted or found.url in vouched.get(host, ())
                if host in (found.host, urls.host_of(found.fetch.url)):
                    proof = "own_host"
                elif declared:
                    proof = "cross_submitted"
                else:
                    proof = "no_public_proof" if self.robots_settled(host) else "unknown"
                claims.append(Claim(found, host, entries, proof, declared))
        return claims

    def sitemaps_listing(self, host: Host) -> list[str]:
        """The sitemaps of other hosts that list pages of this one."""
        claims = (claim for site in self.main.with_listed for claim in site.claims)
        return list(dict.fromkeys(one.sitemap.url for one in claims if one.host in host.names))

    def _declared_by(self, files: list[Artifact[Robots]]) -> frozenset[str]:
        lines = [line for found in files if found.document for line in found.document.declarations]
        return Tree.from_roots(self.artifacts, [line.url for line in lines if line.url]).served

    def robots_settled(self, host: str) -> bool:
        """Whether a host's robots.txt was asked for, and every answer was clear."""
        files = self.robots_by_host.get(host, [])
        return bool(files) and all(found.state.settled for found in files)

    @cached_property
    def feeds(self) -> list[Artifact[Feed]]:
        """Its own. Those of a sibling that we found are read only as paths to other hosts."""
        return self.feeds_of(self.target)

    @cached_property
    def llms(self) -> list[Artifact[LlmsTxt]]:
        return self.llms_of(self.target)

    def feeds_of(self, host: Host) -> list[Artifact[Feed]]:
        return distinct(map(self.artifacts.as_feed, self._asked_for(host, Purpose.FEED)))

    def llms_of(self, host: Host) -> list[Artifact[LlmsTxt]]:
        return distinct(map(self.artifacts.as_llms, self._asked_for(host, Purpose.LLMS)))

    def _asked_for(self, host: Host, purpose: Purpose) -> list[Fetch]:
        fetches = self.evidence.of(purpose)
        return [fetch for fetch in fetches if urls.host_of(fetch.parent or fetch.url) in host.names]

    def link_lists(self, host: Host | None = None) -> Iterator[tuple[str, str, Feed | LlmsTxt]]:
        """The source, URL and content of each feed and llms.txt of a host, or of the target."""
        host = host or self.target
        yield from (("feed", f.url, f.document) for f in self.feeds_of(host) if f.document)
        yield from (("llms", f.url, f.document) for f in self.llms_of(host) if f.document)

    @property
    def pages(self) -> SomePages:
        return self.inventory.pages

    @cached_property
    def comparisons(self) -> list[edge.Comparison]:
        asked = (key for key in self.evidence.compared if self.is_site_of(urls.host_of(key[1])))
        return [edge.compare(self.artifacts, self.evidence.fetches[key]) for key in asked]

    @property
    def indexes_settled(self) -> bool:
        """Whether everything in which the target could name a host was read."""
        lists: list[Artifact[Feed | LlmsTxt]] = [*self.feeds, *self.llms]
        announced = [found for found in lists if found.fetch.parent or found.document]
        read = (f.document.complete if f.document else f.state.settled for f in announced)
        return self.target.sitemaps_settled and all(read) and not self._left_a_list_unasked

    @cached_property
    def _left_a_list_unasked(self) -> bool:
        """Whether a limit kept us from a feed or an llms.txt that the home page announces.

        The cuts alone do not tell: they also count other hosts' feeds, and each post's comments.
        """
        cuts, target = self.evidence.cuts, self.target
        if target.moved_to or not (cuts[Cut.FEEDS_NOT_READ] or cuts[Cut.LLMS_NOT_READ]):
            return False
        pages = [
            one.document for one in (target.home, self.landing(target)) if one and one.document
        ]
        llms = (url for page in pages for url in page.described_by)
        wanted = [(Purpose.FEED, url) for page in pages for url in page.feeds]
        wanted += ((Purpose.LLMS, url) for url in llms if urls.host_of(url) in target.names)
        return any(key not in self.evidence.fetches for key in wanted)

    @cached_property
    def pointers(self) -> list[Pointer]:
        """Every way in which the files of one host name another."""
        named = (one for host in self.live_hosts for one in self._pointers_from(host))
        return routes.one_of_each(chain(named, routes.of_redirects(self.siblings)))

    def _pointers_from(self, host: Host) -> Iterator[Pointer]:
        yield from routes.in_robots_and_sitemaps(host)
        in_lists = routes.in_lists(host, self.link_lists(host))
        yield from (one for one in in_lists if host is self.target or self.is_family(one.host))
        for found in () if host.moved_to else (host.home, self.landing(host)):
            yield from (one for one in routes.on_page(host, found) if self.is_family(one.host))

    def is_family(self, host: str) -> bool:
        """Whether a host is in the target's registrable domain, or the user assigned it."""
        if host in self.named_by_user:
            return True
        domain = urls.registrable(self.evidence.target.domain)
        return host.endswith(domain) and urls.registrable(host) == domain

    @cached_property
    def routes(self) -> dict[str, Pointer]:
        """The last step of the best way from the target to each host that can be reached."""
        return routes.best(self.pointers, self.target)
