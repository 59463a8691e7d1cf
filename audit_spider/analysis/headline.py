"""The counts that every summary starts with. Each rate keeps its denominator and its unknowns."""

from collections import Counter
from dataclasses import dataclass

from audit_spider.store.runfile import RunFile


@dataclass(frozen=True)
class Headline:
    inputs: Counter[str]  # by state
    robots: Counter[str]  # by state
    undetermined: Counter[str]  # by reason, for blocked and unknown
    declares: int
    cross_host: int
    cross_host_loose: int
    redirect_gap: int

    @property
    def checked(self) -> int:
        return self.robots.total()

    @property
    def read(self) -> int:
        """Sites whose robots.txt is known to be present or absent."""
        return self.robots["present"] + self.robots["absent"]


def headline(run: RunFile) -> Headline:
    def counts(query: str) -> Counter[str]:
        return Counter(dict(run.db.execute(query)))

    inputs = counts("SELECT rejected, count(*) FROM entries WHERE rejected NOT NULL GROUP BY 1")
    inputs.update(done=run.done, pending=run.total - run.done)
    totals = run.db.execute("""SELECT total(declarations > 0), total(cross_host),
        total(cross_host_loose), total(redirect_gap) FROM domains_rows""").fetchone()
    return Headline(
        inputs,
        counts("SELECT robots, count(*) FROM domains_rows GROUP BY 1"),
        counts("""SELECT robots_reason, count(*) FROM domains_rows
            WHERE robots IN ('blocked', 'unknown') GROUP BY 1"""),
        *map(int, totals),
    )
