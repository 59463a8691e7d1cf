"""Shares of sites. Each keeps its denominator, and the sites that could not be told apart."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from audit_spider.store import totals
from audit_spider.store.selection import Audited, Selection

_Z = 1.959964  # 95% of a normal distribution lies within this many deviations


class Rate(NamedTuple):
    sites: int
    of: int
    unknown: int  # blocked or unknown, and so in neither number

    @property
    def share(self) -> float | None:
        return self.sites / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's score interval, which stays sound for few sites and near 0% or 100%."""
        if not self.of:
            return 0.0, 1.0
        centre = self.sites + _Z**2 / 2
        spread = _Z * math.sqrt(self.sites * (self.of - self.sites) / self.of + _Z**2 / 4)
        low, high = ((centre + sign * spread) / (self.of + _Z**2) for sign in (-1, 1))
        return (low if self.sites else 0.0), (high if self.sites < self.of else 1.0)


@dataclass
class Funnel:
    """Counts of sites, from those checked down to those that point to another host."""

    robots: Counter[str] = field(default_factory=Counter)
    declares: int = 0
    strict: int = 0
    loose: int = 0
    loose_only: int = 0
    redirect_gap: int = 0

    @classmethod
    def of(cls, sites: Iterable[Audited]) -> "Funnel":
        funnel = cls()
        for site in sites:
            funnel.add(site)
        return funnel

    def add(self, site: Audited | totals.Organisation, times: int = 1) -> None:
        self.robots[site.robots] += times
        if site.declarations:
            self.declares += times
        if site.cross_host:
            self.strict += times
        if site.cross_host_loose:
            self.loose += times
        if site.cross_host_loose and not site.cross_host:
            self.loose_only += times
        if site.redirect_gap:
            self.redirect_gap += times

    @property
    def checked(self) -> int:
        return self.robots.total()

    @property
    def answered(self) -> int:
        return self.robots["present"] + self.robots["absent"]

    @property
    def unknown(self) -> int:
        return self.robots["blocked"] + self.robots["unknown"]

    @property
    def response(self) -> Rate:
        """The share of sites that answered. It alone has the unknowns in its denominator."""
        return Rate(self.answered, self.checked, 0)

    def rate(self, sites: int, of: int | None = None) -> Rate:
        return Rate(sites, self.answered if of is None else of, self.unknown)

    @property
    def rates(self) -> dict[str, Rate]:
        return {
            "has_robots": self.rate(self.robots["present"]),
            "declares_sitemap": self.rate(self.declares),
            "cross_host": self.rate(self.strict),
            "cross_host_loose": self.rate(self.loose),
        }


def by_registrable(selection: Selection) -> Funnel:
    """The funnel of registrable domains. Each has whatever any of its hosts has."""
    funnel = Funnel()
    for outcome, count in totals.organisations(selection):
        funnel.add(outcome, count)
    return funnel
