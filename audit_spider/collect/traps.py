"""Notices families of URLs that have no end, so that the crawl stops following them.

Only URLs that are merely linked are ever cut, and only once many like them led to nothing new.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from audit_spider.collect import series
from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.evidence import Trap
from audit_spider.core.model import Purpose
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.pages import section_of
from audit_spider.site.readings import Parsed
from audit_spider.site.siblings import nonsense

_IDLE = {"filters": 100, "copies": 100, "sequence": 60}  # pages in a row that bring nothing
_VARIANTS = 10  # URLs that one page may well have, such as a product's colours
_MOST_CONTROLS = 200
_SESSION_VOTES = 3
_SESSION_NAME = re.compile(
    r"(?:php|j|asp|asp\.?net_?)?sess(?:ion)?[-_]?id\w*|oscsid|zenid|cfid|cftoken", re.IGNORECASE
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/?;]*", re.IGNORECASE)
_TOKEN = re.compile(r"(?<![a-z0-9])(?=[a-z]*[0-9])(?=[0-9]*[a-z])[a-z0-9]{12,}", re.IGNORECASE)
_NOT_A_FACET = re.compile(r"page|paged|p|pg|start|offset|lang|language|locale|hl", re.IGNORECASE)


@dataclass(slots=True)
class _Family:
    kind: str  # a key of _IDLE
    pattern: str
    example: str
    asked: int = 0
    idle: int = 0
    is_cut: bool = False
    is_dated: bool = True  # every URL of it so far
    is_endless: bool = False  # a control has shown a sequence to be so
    variants: Counter[int] = field(default_factory=Counter)  # by the hash of their canonical


class Traps:
    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._found = visit.evidence.traps
        self._known = visit.evidence.pages.numbers
        self._families: dict[tuple[str, str], _Family] = {}
        self._under_way: dict[str, list[_Family]] = {}
        self._facets: set[int] = set()
        self._texts: set[int] = set()
        self._fresh_values: defaultdict[str, set[str]] = defaultdict(set)
        self._loops: dict[tuple[str, str], frozenset[str]] = {}
        self._controls = 0
        for pattern, trap in self._found.items():  # a resumed crawl meets the same URLs again
            self._found[pattern] = trap._replace(left_out=0)

    def admits(self, url: str) -> bool:
        """Decide on a URL that is only linked. One that is admitted must be passed to `note`."""
        keys = list(self._families_of(url))
        families = [self._families.setdefault(key, _Family(*key, url)) for key in keys]
        for family in families:
            if family.is_cut:
                is_calendar = family.kind == "sequence" and family.is_dated
                # Filters are cut all over a host at once, but each place is named by itself.
                is_filtered = family.kind == "filters" and "?" in url
                pattern = f"{_stem(url)}?*&*" if is_filtered else family.pattern
                self._name(pattern, "calendar" if is_calendar else family.kind, url, 1)
                return False
        self._facets.update(map(hash, _facets(url)))
        if families:
            self._under_way[url] = families
        return True

    def has_cut(self, url: str) -> bool:
        known = filter(None, map(self._families.get, self._families_of(url)))
        return any(family.is_cut for family in known)

    def _name(self, pattern: str, kind: str, example: str, left_out: int = 0) -> None:
        trap = self._found.setdefault(pattern, Trap(kind, example))
        self._found[pattern] = trap._replace(left_out=trap.left_out + left_out)

    def _families_of(self, url: str) -> Iterator[tuple[str, str]]:
        """The kind and the pattern of each family that a URL belongs to."""
        if self._visit.scope.site_dir and "?" not in url:  # files do not go on for ever
            return
        parsed, facets = urls.split(url), _facets(url)
        if len(facets) > 1 and self._facets.issuperset(map(hash, facets)):
            yield "filters", f"{parsed.origin}/*?*&*"
        elif "?" in url:
            names = "&".join(sorted({f"{name}=*" for name, _ in _parameters(url)}))
            is_anywhere = _TOKEN.search(url.partition("?")[2])
            yield "copies", f"{parsed.origin}/*?{names}" if is_anywhere else f"{_stem(url)}?{names}"
        elif token := _TOKEN.search(parsed.path):
            yield "copies", f"{parsed.origin}{parsed.path[: token.start()]}*"
        elif self._optional_parts(url) > 1:
            yield "filters", f"{parsed.scheme}://{section_of(url)}*"
        if (shape := series.shape(url)) != url:
            yield "sequence", shape

    def _optional_parts(self, url: str) -> int:
        """How many parts of a path can each be left out, as three can of /shop/red/small/wool."""
        parts = url.split("/")
        named = (n for n in range(3, len(parts)) if parts[n] and not parts[n].isdigit())
        shorter = {"/".join(parts[:n] + parts[n + 1 :]) for n in named}
        return sum(one in self._known for one in shorter)

    def _offers_filters(self, url: str, links: Sequence[str]) -> bool:
        """Whether a page links to itself with one more choice, or with others of several kinds."""
        if "?" not in url:
            start = _stem(url).removesuffix("*")
            return sum(self._optional_parts(one) > 2 for one in links if one.startswith(start)) > 3
        start, own = url.partition("?")[0] + "?", _facets(url)
        added, changed = 0, Counter[str]()
        for facets in (_facets(link) for link in links if link.startswith(start)):
            if len(new := facets - own) == 1:
                added += facets > own
                changed[min(new)[0]] += 1
        return added >= 2 or sum(count > 1 for count in changed.values()) > 1 or len(changed) > 2

    async def note(
        self, url: str, found: Artifact[Page], links: Sequence[str], new: Sequence[str]
    ) -> None:
        """Learn from an answer. `new` are those of its links that no page had before."""
        page = found.document
        is_copy = self._is_a_copy(url, found)
        if page:
            self._texts.add(page.text_digest)
        for family in self._under_way.pop(url, ()):
            family.asked += 1
            if any(self._leads_out(family, link) for link in new):
                family.idle = 0
            elif family.kind == "copies" and not found.broken:
                family.idle = family.idle + 1 if is_copy and not _is_a_variant(family, found) else 0
            elif family.kind == "sequence" or self._offers_filters(url, links):
                family.idle += not found.broken
            if family.kind == "sequence":
                await self._note_sequence(family, url)
            is_proved = family.kind != "sequence" or family.is_endless
            family.is_cut |= is_proved and family.idle >= _IDLE[family.kind]

    def _is_a_copy(self, url: str, found: Artifact[Page]) -> bool:
        if not (page := found.document):
            return True
        names_another = page.canonical and urls.comparable(page.canonical) != url
        return bool(
            page.html and (names_another or page.noindex or page.text_digest in self._texts)
        )

    def _leads_out(self, family: _Family, link: str) -> bool:
        """Whether a new link is to something else than more of the same, or another trap."""
        for kind, pattern in self._families_of(link):
            other = self._families.get((kind, pattern))
            if kind == "filters" or other is family or (other and other.is_cut):
                return False
        return True

    async def _note_sequence(self, family: _Family, url: str) -> None:
        family.is_dated = family.is_dated and series.is_dated(url)
        if family.asked < _IDLE["sequence"]:
            return
        if family.is_dated and series.is_far_ahead(url, self._visit.evidence.started):
            family.is_cut = True
        elif family.asked == _IDLE["sequence"] and not self._visit.scope.site_dir:
            control = series.far_beyond(family.example, url, family.is_dated)
            links = await self._links_of_control(control.url)
            onward = series.onward_from(control, links, family.is_dated)
            family.is_endless = bool(onward)
            # Where even a made-up page leads to a row of new ones, new pages prove nothing.
            others = Counter(
                shape for shape in map(series.shape, onward) if shape != family.pattern
            )
            family.is_cut = max(others.values(), default=0) >= 7

    async def _links_of_control(self, url: str) -> list[str]:
        """Ask for a URL that the site should not have, and return the links that it shows."""
        self._controls += 1
        if self._controls > _MOST_CONTROLS or self._visit.scope.is_excluded(url):
            return []
        fetch = await self._visit.get(Purpose.CONTROL, url)
        found = await self._visit.compute(self._visit.artifacts.as_page, fetch)
        links = found.document.links if found.document and not found.moved else []
        return list(map(urls.comparable, links))

    async def looping(self, url: str, links: Sequence[str]) -> set[str]:
        """The relative links of a page that its server gives at any depth: /a/ links to /a/a/."""
        if self._visit.scope.site_dir:
            return set()
        folder, origin = url.partition("?")[0].rpartition("/")[0] + "/", urls.split(url).origin
        below = [link[len(folder) :] for link in links if link.startswith(folder)]
        again = next((end for end in below if "/" in end and url.endswith(f"/{end}")), None)
        if again is None:
            return set()
        if (origin, again) not in self._loops:
            control = f"{folder}{nonsense(origin)}/"
            shown = await self._links_of_control(control)
            ends = (link[len(control) :] for link in shown if link.startswith(control))
            self._loops[origin, again] = frozenset(filter(None, ends))
        looping = {folder + end for end in self._loops[origin, again].intersection(below)}
        if looping:
            self._name(f"{origin}/*/*/", "loop", min(looping), len(looping))
        return looping

    def without_session_ids(self, url: str, parsed: Parsed) -> Parsed:
        """A page's links without the parameter that gives each visitor URLs of their own."""
        origin = urls.split(url).origin
        with_parameters = [link for link in parsed.anchors if "?" in link or ";" in link]
        if not any(link.startswith(origin) for link in with_parameters):
            return parsed
        own = [link for link in parsed.anchors if link.startswith(f"{origin}/")]
        pairs = Counter(pair for link in own for pair in _parameters(link))
        for (name, value), count in pairs.items():
            is_on_all = count >= max(2, 0.8 * len(own)) and value not in url
            if is_on_all and len({link.partition("?")[0] for link in own}) > 1:
                self._fresh_values[name].add(value)
            is_named = _SESSION_NAME.fullmatch(name) and len(value) >= 6
            if is_named or len(self._fresh_values.get(name, ())) >= _SESSION_VOTES:
                example = next(link for link in own if f"{name}=" in link)
                self._name(f"{origin}/*?{name}=*", "session", example)
        if example := next(filter(_SESSION_IN_PATH.search, own), ""):
            self._name(f"{origin}/*;jsessionid=*", "session", example)

        def is_session(name: str) -> bool:
            trap = self._found.get(f"{origin}/*?{name}=*")
            return trap is not None and trap.kind == "session"

        def stripped(link: str) -> str:
            start, _, query = _SESSION_IN_PATH.sub("", link).partition("?")
            kept = "&".join(
                one for one in query.split("&") if not is_session(one.partition("=")[0])
            )
            return f"{start}?{kept}" if kept else start

        return parsed._replace(
            anchors=tuple(stripped(link) if "=" in link else link for link in parsed.anchors)
        )


def _is_a_variant(family: _Family, found: Artifact[Page]) -> bool:
    """Count a copy, and say whether it is one of only a few of its page."""
    canonical = found.document.canonical if found.document else None
    if not canonical or urls.comparable(canonical) == urls.comparable(found.url):
        return False
    family.variants[hash(canonical)] += 1
    return family.variants[hash(canonical)] <= _VARIANTS and not _TOKEN.search(family.example)


def _stem(url: str) -> str:
    """A URL up to the end of the first part of its path, and `*` for any more."""
    parsed = urls.split(url)
    first, slash, _ = parsed.path[1:].partition("/")
    return f"{parsed.origin}/{first}{slash and '/*'}"


def _parameters(url: str) -> list[tuple[str, str]]:
    parts = (part.partition("=") for part in url.partition("?")[2].split("&") if part)
    return [(name, value) for name, _, value in parts]


def _facets(url: str) -> set[tuple[str, str]]:
    """The choices that a query makes. `color=red,blue` is two."""
    return {
        (name, one)
        for name, value in _parameters(url)
        if not _NOT_A_FACET.fullmatch(name)
        for one in re.split(r"[,|+]|%2C|%7C", value)
    }
