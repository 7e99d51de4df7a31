"""The picture of a model or of a comparison, with the evidence for each arrow."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from callshape.analyzer.core.automaton import START
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import printable
from callshape.analyzer.core.report import AlignedTransition, Alignment, Side
from callshape.analyzer.core.traces import Events
from callshape.analyzer.reports.html.walks import Arrow, Walk, Walker, best_walk

MOST_EVIDENCE = 5  # source lines, and traces, for one arrow
MOST_STEPS = 30  # of a path, around its departure
MOST_DETOUR = 4


class Edge(Struct, omit_defaults=True):
    source: int
    target: int
    label: str
    count: int = 0
    guard: str = ""
    side: Side = "both"
    callee: int | None = None  # the number of the event's own model
    sites: list[str] = []
    traces: list[str] = []


class Graph(Struct):
    states: Sequence[Side]
    accepting: Mapping[int, Side]
    edges: list[Edge]


class Detour(Struct):
    """The part of a path that the model lacks. With no labels, the path ends too soon."""

    leaves: int
    labels: list[str]
    rejoins: int | None


class Step(Struct, omit_defaults=True):
    label: str
    edge: int | None = None
    departs: bool = False
    gap: bool = False  # it stands for steps that are left out


class Route(Struct):
    """A finding's path through a graph."""

    steps: list[Step]
    edges: list[int]
    detour: Detour | None
    stops: int | None  # the state where it ends, if that is the fault and yet the graph allows it


class Chart:
    """A graph, and the means to follow paths through it."""

    def __init__(self, model: Model, alignment: Alignment | None, numbers: Mapping[str, int]):
        self.model, automaton = model, model.automaton
        arrows: Sequence[Arrow] = (alignment or automaton).transitions
        edges = [self._edge(arrow, numbers) for arrow in arrows]
        if alignment:
            self.graph = Graph(alignment.states, alignment.accepting, edges)
            self.walkers = [_without(alignment, "old"), _without(alignment, "new")]
        else:
            same: Side = "both"
            ends = dict.fromkeys(automaton.accepting, same)
            self.graph = Graph([same] * automaton.size, ends, edges)
            self.walkers = [Walker(dict(enumerate(arrows)), ends)]
        self._add_evidence()

    def route(self, finding: Finding) -> Route | None:
        path, departure = finding.path, finding.departure
        if not path and departure is None:
            return None
        walk = best_walk(self.walkers, path)
        if departure is None and walk.leaves is not None:
            departure = len(walk.head)
        detour = stops = None
        if walk.leaves is not None:
            detour = Detour(walk.leaves, self._gap(path, walk), walk.rejoins)
        elif departure == len(path):
            stops = self.graph.edges[walk.head[-1]].target if walk.head else START
        edges = sorted({*walk.head, *walk.tail})
        return Route(self._steps(path, walk, departure), edges, detour, stops)

    def _label(self, event: str) -> str:
        return printable(self.model.label(event))

    def _edge(self, arrow: Arrow, numbers: Mapping[str, int]) -> Edge:
        edge = Edge(arrow.source, arrow.target, self._label(arrow.event))
        edge.guard = "" if arrow.guard is None else printable(str(arrow.guard))
        edge.callee = numbers.get(arrow.event)
        if isinstance(arrow, AlignedTransition):
            edge.side = arrow.side
        else:
            edge.count = arrow.count
        return edge

    def _add_evidence(self) -> None:
        for example in self.model.examples:
            arrows = self.walkers[0].walk(example.events).head
            for number in set(arrows):
                _keep_a_few(self.graph.edges[number].traces, example.origins)
            for number, site in dict.fromkeys(zip(arrows, example.sites, strict=False)):
                _keep_a_few(self.graph.edges[number].sites, [str(site)] if site else [])

    def _gap(self, path: Events, walk: Walk) -> list[str]:
        gap = path[len(walk.head) : len(path) - len(walk.tail)]
        if len(gap) <= MOST_DETOUR:
            return [self._label(event) for event in gap]
        shown = gap[: MOST_DETOUR - 1]
        return [*map(self._label, shown), f"({len(gap) - len(shown):,} more)"]

    def _steps(self, path: Events, walk: Walk, departure: int | None) -> list[Step]:
        edges = [*walk.head, *[None] * (len(path) - len(walk.head) - len(walk.tail)), *walk.tail]
        first = max(0, min((departure or 0) - MOST_STEPS // 2, len(path) - MOST_STEPS))
        last = min(first + MOST_STEPS, len(path))
        steps = [Step(self._label(path[i]), edges[i], i == departure) for i in range(first, last)]
        if first:
            steps.insert(0, Step(f"{first:,} earlier", gap=True))
        if last < len(path):
            steps.append(Step(f"{len(path) - last:,} later", gap=True))
        elif departure == len(path):
            steps.append(Step("(end)", departs=True))
        return steps


def _without(alignment: Alignment, side: Side) -> Walker:
    arrows = {n: arrow for n, arrow in enumerate(alignment.transitions) if arrow.side != side}
    return Walker(arrows, (state for state, where in alignment.accepting.items() if where != side))


def _keep_a_few(kept: list[str], more: Sequence[str]) -> None:
    for text in more:
        if len(kept) < MOST_EVIDENCE and printable(text) not in kept:
            kept.append(printable(text))
