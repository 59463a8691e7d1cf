"""The geometry of the report's pictures. The templates turn it into SVG."""

from collections.abc import Sequence
from typing import NamedTuple

from audit_spider.analysis.hostgraph import Graph
from audit_spider.analysis.rates import Rate

_ROW = 54  # pixels from one host to the next; report.css has the same number
_LANE = 12
_LANES = 5
_BEND = 6
_MARGIN = 4.0  # percent of a plot, so that no dot is cut by its edge


class Wire(NamedTuple):
    line: str
    head: str
    dashed: bool


class Wiring(NamedTuple):
    width: int
    height: int
    wires: list[Wire]


def wiring(graph: Graph) -> Wiring:
    """Arrows in a gutter left of the hosts. Those from one host share a vertical lane."""
    middle = {node.host: row * _ROW + 23 for row, node in enumerate(graph.nodes)}
    arrows = [arrow for node in graph.nodes for arrow in node.arrows]
    sources = sorted({arrow.source for arrow in arrows}, key=middle.__getitem__)
    width = min(len(sources), _LANES) * _LANE + 16 if arrows else 0
    wires = []
    for arrow in arrows:
        x = 2 + sources.index(arrow.source) % _LANES * _LANE
        start, end = middle[arrow.source] + 9, middle[arrow.host] - 5
        bend = _BEND if end > start else -_BEND
        line = (
            f"M{width} {start}H{x + _BEND}q{-_BEND} 0 {-_BEND} {bend}"
            f"V{end - bend}q0 {bend} {_BEND} {bend}H{width - 6}"
        )
        wires.append(Wire(line, f"M{width} {end}l-7 -4v8z", arrow.how == "link"))
    return Wiring(width, len(graph.nodes) * _ROW, wires)


class Mark(NamedTuple):
    """In percent of the plot, from its top left."""

    x: float
    y: float
    low: float
    high: float


class Plot(NamedTuple):
    marks: list[Mark]
    floor: float
    ceiling: float


def plot(rates: Sequence[Rate]) -> Plot:
    """The axis spans the intervals, so that a change within them does not look large."""
    floor = int(min(rate.interval[0] for rate in rates) * 20) / 20
    ceiling = min(1.0, int(max(rate.interval[1] for rate in rates) * 20 + 1) / 20)

    def place(share: float) -> float:
        return round(_MARGIN + share * (100 - 2 * _MARGIN), 2)

    marks = [
        Mark(
            place(number / (len(rates) - 1)),
            *(place((ceiling - v) / (ceiling - floor)) for v in (rate.share or 0, *rate.interval)),
        )
        for number, rate in enumerate(rates)
    ]
    return Plot(marks, floor, ceiling)
