"""Cuts a long list down to its best-ranked domains, or to a reproducible sample."""

import hashlib
import heapq
import math
from collections.abc import Callable, Iterable, Iterator

from audit_spider.targets.lists import ListEntry


def select(
    entries: Iterable[ListEntry], *, top: int | None, sample: int | None, seed: int
) -> Iterator[ListEntry]:
    def by_rank(_domain: str, rank: int | None) -> float:
        return math.inf if rank is None else rank

    def by_lot(domain: str, _rank: int | None) -> float:
        # A hash, so that neither the list's order nor its repeats change a domain's chance.
        return int.from_bytes(hashlib.blake2b(f"{seed} {domain}".encode(), digest_size=8).digest())

    if top is not None:
        entries = _lowest(entries, top, by_rank)
    if sample is not None:
        entries = _lowest(entries, sample, by_lot)
    yield from entries


def _lowest(
    entries: Iterable[ListEntry], count: int, score: Callable[[str, int | None], float]
) -> list[ListEntry]:
    """The distinct domains with the lowest scores, in list order. Holds twice `count` at most."""
    kept: dict[str, tuple[float, int, ListEntry]] = {}
    cutoff: float | None = None
    for position, entry in enumerate(entries):
        if entry.target is None or count < 1:
            continue
        domain = entry.target.domain
        value = score(domain, entry.rank)
        if cutoff is not None and value >= cutoff:
            continue
        if domain not in kept or value < kept[domain][0]:
            kept[domain] = value, position, entry
        if len(kept) >= 2 * count:
            best = heapq.nsmallest(count, kept.items(), key=lambda item: item[1])
            kept, cutoff = dict(best), best[-1][1][0]
    chosen = heapq.nsmallest(count, kept.values())
    return [entry for _, _, entry in sorted(chosen, key=lambda item: item[1])]
