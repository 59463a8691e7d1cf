"""Well-known crawlers: who runs each, what it fetches for, and which groups it obeys.

The table is agents.csv. Its AI crawlers' tokens are those of the ai.robots.txt project.
"""

import csv
from importlib.resources import files
from typing import NamedTuple


class Agent(NamedTuple):
    token: str
    operator: str
    purpose: str  # search, ai_training, ai_fetch, ads or other
    retired: bool  # files still name it, but its operator no longer does
    follows: tuple[str, ...]  # whose group it obeys when it has none of its own
    obeys_star: bool


def _load() -> dict[str, Agent]:
    table = files("audit_spider.formats").joinpath("agents.csv").read_text(encoding="utf-8")
    return {
        row["token"].lower(): Agent(
            token=row["token"],
            operator=row["operator"],
            purpose=row["purpose"],
            retired=row["retired"] == "yes",
            follows=tuple(row["follows"].split()),
            obeys_star=row["obeys_star"] == "yes",
        )
        for row in csv.DictReader(table.splitlines())
    }


KNOWN = _load()
"""Every known crawler, by its token in lower case."""

AGENTS = {
    purpose: tuple(a.token for a in KNOWN.values() if a.purpose == purpose and not a.retired)
    for purpose in ("search", "ai_training", "ai_fetch")
}
"""The current tokens of the purposes that a survey counts."""


def tokens(agent: str) -> tuple[str, ...]:
    """The group names that an agent looks for, in its order of preference."""
    known = KNOWN.get(agent.lower())
    return (agent, *known.follows) if known else (agent,)


def obeys_star(agent: str) -> bool:
    known = KNOWN.get(agent.lower())
    return known is None or known.obeys_star
