"""The verdict on edge against origin. docs/caches.md gives the reasoning as a table."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from audit_spider.core.model import Fetch, Verdict
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.copies import Copies, Copy, difference

_FRESH = (Verdict.IN_SYNC, Verdict.UNCACHED)


class _Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    confirmed: bool = False  # a difference held when both sides were asked again


@dataclass
class Comparison:
    copies: Copies
    verdict: Verdict
    reason: str
    confirmed: bool

    @property
    def plain(self) -> Copy:
        return self.copies.plain

    @property
    def url(self) -> str:
        return self.plain.found.url

    @property
    def current(self) -> Copy:
        """The edge's copy as we last saw it."""
        answered = [copy for copy in self.copies.repeats if copy.usable]
        return answered[-1] if answered else self.plain

    @cached_property
    def changes(self) -> list[str]:
        return difference(self.plain, self.copies.upstream[0]) if self.confirmed else []


def compare(artifacts: Artifacts, plain: Fetch) -> Comparison:
    """Judge whether the edge serves the same file as the origin."""
    copies = Copies.read(artifacts, plain)
    ruling = _rule(copies)
    if ruling.verdict in _FRESH and copies.plain.managed:
        reason = "Cloudflare writes part of this file; the owner's part agrees"
        ruling = _Ruling(Verdict.EDGE_REWRITTEN, reason)
    return Comparison(copies, *ruling)


def _inconclusive(reason: str, confirmed: bool = False) -> _Ruling:
    return _Ruling(Verdict.INCONCLUSIVE, reason, confirmed)


def _rule(copies: Copies) -> _Ruling:
    if not copies.plain.usable:
        return _inconclusive(f"the plain request gave no whole answer: {copies.plain.found.why}")
    if copies.by_origin:
        return _by_origin(copies)
    ruling = _by_query(copies)
    if fault := copies.origin_fault:
        ruling = ruling._replace(reason=f"{ruling.reason}; asking the origin failed: {fault}")
        if ruling.verdict is Verdict.UNCACHED:  # the user doubted exactly this
            return _inconclusive(ruling.reason)
    return ruling


def _by_origin(copies: Copies) -> _Ruling:
    plain = copies.plain
    if plain.same(copies.origins[0]):
        return _Ruling(Verdict.IN_SYNC, "the origin, asked directly, serves the same")
    if ruling := _unconfirmed(copies) or _replacement(copies):
        return ruling
    misses = [copy for copy in (plain, *copies.probes) if not copy.fault]
    if any(copy.cache.from_upstream and copy.same(plain) for copy in misses):
        reason = "even on a miss, the edge does not serve the origin's file"
        return _Ruling(Verdict.EDGE_REWRITTEN, reason, confirmed=True)
    reason = "the edge keeps serving something other than the origin"
    return _Ruling(Verdict.STALE, reason, confirmed=True)


def _by_query(copies: Copies) -> _Ruling:
    plain = copies.plain
    if fault := copies.probes[0].fault if copies.probes else "it was not sent":
        if plain.cache.from_upstream:
            return _Ruling(Verdict.IN_SYNC, "the plain request itself came from upstream")
        return _inconclusive(f"the request with a query gave no answer: {fault}")
    probe = copies.probes[0]
    if plain.same(probe):
        return _agreement(plain, probe)
    if probe.cache.stored:
        return _inconclusive("the copies differ, but both came from a cache")
    if ruling := _unconfirmed(copies) or _replacement(copies):
        return ruling
    if plain.cache.from_upstream:
        reason = (
            "the copies differ although the edge reports a miss: either a cache behind it is "
            "stale, or the site answers queries differently; --origin tells which"
        )
        return _inconclusive(reason, confirmed=True)
    if plain.exists and not probe.exists and not (plain.cache.stored and probe.cache.from_upstream):
        reason = "the site does not serve this file when a query is added"
        return _inconclusive(reason, confirmed=True)
    reason = "two different queries agree on a copy that the plain URL does not serve"
    return _Ruling(Verdict.STALE, reason, confirmed=True)


def _agreement(plain: Copy, probe: Copy) -> _Ruling:
    """What it shows that the plain request and the one with a query got the same."""
    ours, theirs = plain.cache, probe.cache
    # Varnish numbers each request: the same number twice is an outer cache's replay.
    number = ours.response.header("x-varnish")
    if number and number == theirs.response.header("x-varnish") and not ours.stored:
        return _inconclusive("a silent cache replayed one answer to both requests")
    if theirs.from_upstream or (ours.age and theirs.age == 0 and not theirs.stored):
        reason = "the request with a query reached upstream, which serves the same"
        return _Ruling(Verdict.IN_SYNC, reason)
    if ours.from_upstream:
        return _Ruling(Verdict.IN_SYNC, "the plain request itself came from upstream")
    if theirs.stored:
        return _inconclusive("the cache ignores queries, so equal copies prove nothing")
    # Cloudflare makes a managed file at the edge, so its headers there are no sign of a store.
    if ours.stored or ((ours.any_sign or theirs.any_sign) and not plain.managed):
        return _inconclusive("there is a cache, and nothing shows that the query passed it")
    return _Ruling(Verdict.UNCACHED, "no sign of a cache, and the copies agree")


def _unconfirmed(copies: Copies) -> _Ruling | None:
    """Why a difference is not staleness. None if it held under repetition."""
    plain, first = copies.plain, copies.upstream[0]
    for copy in (*copies.upstream, *copies.repeats):
        if copy.fault:
            return _inconclusive(f"the copies differ, but asking again failed: {copy.fault}")
    if first.stamped_on_request(plain):
        return _Ruling(Verdict.VARIES, "upstream stamps its dates at the time of each request")
    same = Copy.same if plain.same_items(first) else Copy.same_items
    if not all(same(first, copy) for copy in copies.upstream[1:]):
        return _Ruling(Verdict.VARIES, "upstream answers differently each time")
    for repeat in copies.repeats:
        if same(repeat, first) and plain.cache.stored:
            return _Ruling(Verdict.IN_SYNC, "the edge refreshed its copy while we were asking")
        if not same(repeat, plain):
            return _Ruling(Verdict.VARIES, "the plain URL answers differently each time")
    if len(copies.repeats) < copies.repeats_needed:
        return _inconclusive("the copies differ, but that was not confirmed")
    return None


def _replacement(copies: Copies) -> _Ruling | None:
    """The ruling if Cloudflare's managed robots.txt replaces the owner's. No purge helps then."""
    plain = copies.plain
    if not plain.written_by_edge:
        return None
    # If a query brings the owner's lines, the edge may only have stored an old "not found".
    with_owners_lines = [probe for probe in copies.probes if not probe.fault and probe.exists]
    if any(probe.managed or plain.cache.stored for probe in with_owners_lines):
        return None
    reason = "Cloudflare serves its managed file in place of the origin's"
    return _Ruling(Verdict.EDGE_REWRITTEN, reason, confirmed=True)
