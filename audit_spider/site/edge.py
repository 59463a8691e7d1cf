"""The verdict on edge against origin. docs/method.md gives the reasoning as a table."""

from dataclasses import dataclass, field

from audit_spider.core.model import Fetch, Purpose, Verdict
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.copies import PARAMETER, Copy, difference

Ruling = tuple[Verdict, str]


@dataclass
class Comparison:
    plain: Copy
    probes: list[Copy]
    origins: list[Copy]
    repeats: list[Copy]
    verdict: Verdict = Verdict.INCONCLUSIVE
    reason: str = ""
    changes: list[str] = field(default_factory=list)
    wants: Purpose | None = None  # who to ask again before a difference is believed

    @property
    def url(self) -> str:
        return self.plain.found.url


def compare(artifacts: Artifacts, plain: Fetch) -> Comparison:
    def copies(purpose: Purpose, label: str) -> list[Copy]:
        fetches = [f for f in artifacts.evidence.of(purpose) if f.parent == plain.last.url]
        return [Copy.read(artifacts, label, fetch, plain) for fetch in fetches]

    comparison = Comparison(
        Copy.read(artifacts, "edge", plain, plain),
        copies(Purpose.PROBE, "with a query"),
        copies(Purpose.ORIGIN, "origin"),
        copies(Purpose.REPEAT, "edge again"),
    )
    comparison.verdict, comparison.reason = _rule(comparison)
    fresh = comparison.verdict in (Verdict.IN_SYNC, Verdict.UNCACHED)
    if fresh and comparison.plain.managed:
        comparison.verdict = Verdict.EDGE_REWRITTEN
        comparison.reason = "Cloudflare writes part of this file; the owner's part agrees"
    return comparison


def _rule(c: Comparison) -> Ruling:
    if not c.plain.usable:
        return Verdict.INCONCLUSIVE, f"the plain request gave no whole answer: {c.plain.found.why}"
    if c.origins and (fault := _unusable(c.origins[0])):
        verdict, reason = _by_query(c)
        if verdict is Verdict.UNCACHED:  # the user doubted exactly this, and we cannot settle it
            verdict = Verdict.INCONCLUSIVE
        return verdict, f"{reason}; asking the origin directly failed: {fault}"
    return _by_origin(c) if c.origins else _by_query(c)


def _unusable(copy: Copy) -> str | None:
    fetch = copy.found.fetch
    if fetch.redirected and PARAMETER in fetch.url and PARAMETER not in fetch.last.url:
        return "a redirect dropped the query"
    if fetch.redirected or (fetch.response and fetch.response.location):
        return "it was redirected"
    return None if copy.usable else copy.found.why


def _by_origin(c: Comparison) -> Ruling:
    if c.plain.same(c.origins[0]):
        return Verdict.IN_SYNC, "the origin, asked directly, serves the same"
    if ruling := _doubt(c, c.origins, Purpose.ORIGIN):
        return ruling
    fetched = [p for p in (c.plain, *c.probes) if not _unusable(p) and p.cache.from_upstream]
    if any(copy.same(c.plain) for copy in fetched):
        return Verdict.EDGE_REWRITTEN, "even on a miss, the edge does not serve the origin's file"
    return Verdict.STALE, "the edge keeps serving something other than the origin"


def _by_query(c: Comparison) -> Ruling:
    plain = c.plain
    fault = _unusable(c.probes[0]) if c.probes else "it was not sent"
    if fault:
        if plain.cache.from_upstream:
            return Verdict.IN_SYNC, "the plain request itself came from upstream"
        return Verdict.INCONCLUSIVE, f"the request with a query gave no answer: {fault}"
    probe = c.probes[0]
    if plain.same(probe):
        return _agreement(plain, probe)
    if probe.cache.stored:
        return Verdict.INCONCLUSIVE, "the copies differ, but both came from a cache"
    if ruling := _doubt(c, c.probes, Purpose.PROBE):
        return ruling
    if plain.cache.from_upstream:
        return Verdict.INCONCLUSIVE, (
            "the copies differ although the edge reports a miss: either a cache behind it is "
            "stale, or the site answers queries differently; --origin tells which"
        )
    if plain.exists and not probe.exists and not (plain.cache.stored and probe.cache.from_upstream):
        return Verdict.INCONCLUSIVE, "the site does not serve this file when a query is added"
    return Verdict.STALE, "two different queries agree on a copy that the plain URL does not serve"


def _agreement(plain: Copy, probe: Copy) -> Ruling:
    ours, theirs = plain.cache, probe.cache
    # Varnish numbers each request: the same number twice is an outer cache's replay.
    number = ours.response.header("x-varnish")
    if number and number == theirs.response.header("x-varnish") and not ours.stored:
        return Verdict.INCONCLUSIVE, "a silent cache replayed one answer to both requests"
    if theirs.from_upstream or (ours.age and theirs.age == 0 and not theirs.stored):
        return Verdict.IN_SYNC, "the request with a query reached upstream, which serves the same"
    if ours.from_upstream:
        return Verdict.IN_SYNC, "the plain request itself came from upstream"
    if theirs.stored:
        return Verdict.INCONCLUSIVE, "the cache ignores queries, so equal copies prove nothing"
    if ours.any_sign or theirs.any_sign:
        if plain.managed:
            return Verdict.UNCACHED, ""  # `compare` turns this into edge_rewritten
        return Verdict.INCONCLUSIVE, "there is a cache, and nothing shows that the query passed it"
    return Verdict.UNCACHED, "no sign of a cache, and the copies agree"


def _doubt(c: Comparison, upstream: list[Copy], purpose: Purpose) -> Ruling | None:
    """Why a difference is not staleness. None once it has held under repetition."""
    first = upstream[0]
    if fault := next(filter(None, map(_unusable, (*upstream, *c.repeats))), None):
        return Verdict.INCONCLUSIVE, f"the copies differ, but asking again failed: {fault}"
    only_dates = c.plain.same_items(first)
    same = Copy.same if only_dates else Copy.same_items
    if not all(same(first, copy) for copy in upstream[1:]):
        return Verdict.VARIES, "upstream answers differently each time"
    if only_dates and first.stamped_on_request(c.plain):
        return Verdict.VARIES, "upstream stamps its dates at the time of each request"
    for repeat in c.repeats:
        if same(repeat, first) and c.plain.cache.stored:
            return Verdict.IN_SYNC, "the edge refreshed its copy while we were asking"
        if not same(repeat, c.plain):
            return Verdict.VARIES, "the plain URL answers differently each time"
    # With no header that admits to a stored copy, two servers behind one name could fool us once.
    if len(c.repeats) < (1 if c.plain.cache.stored else 2):
        c.wants = purpose
        return Verdict.INCONCLUSIVE, "the copies differ, but that was not confirmed"
    c.changes = difference(c.plain, first)
    return None
