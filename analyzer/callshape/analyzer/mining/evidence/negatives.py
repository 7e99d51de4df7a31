"""Makes an automaton reject the negative traces.

Usually a few splits do. If it takes many, the positive traces did not show the structure, and
merging by verdicts (EDSM: Lang, Pearlmutter and Price, 1998) may find it: a blue state merges
into the red one with which it shares the most verdicts, and turns red only if it fits none.
"""

from collections.abc import Collection, Iterable, Mapping

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.traces import Events, TraceSet
from callshape.analyzer.mining.evidence.merging import END, Counts, Graph, merge_states
from callshape.analyzer.mining.evidence.separation import separate
from callshape.analyzer.mining.monitor import Monitor
from callshape.analyzer.mining.prefix_tree import PrefixTree

COMPARED = 300  # pairs of states, for each merge
RIVALS = 150
MOST_EVENTS = 300_000  # for merging by verdicts


def rejecting(automaton: Automaton, traces: TraceSet) -> Automaton:
    """The automaton must accept the positive traces, and the result does too."""
    if both := traces.negatives.keys() & traces.counts.keys():
        raise CallshapeError(f"{traces.origins[min(both)][0]} is also given as a negative trace")
    if not (accepted := list(filter(automaton.accepts, traces.negatives))):
        return automaton
    split = separate(automaton, traces.counts, Monitor(()), accepted)
    events = sum(map(len, traces.counts)) + sum(map(len, traces.negatives))
    if split.size <= 2 * automaton.size or events > MOST_EVENTS:
        return split
    merged = _merge_by_verdicts(traces.counts, traces.negatives)
    return merged if automaton.size < merged.size < split.size / 2 else split


def _merge_by_verdicts(counts: Mapping[Events, int], negatives: Collection[Events]) -> Automaton:
    tree = PrefixTree(counts, negatives)
    out: list[dict[str, int]] = [{} for _ in range(len(tree))]
    seen: list[Counts] = [{END: tree.ends[n]} if n in tree.ends else {} for n in range(len(tree))]
    for parent, event, child in tree.edges():
        out[parent][event] = child
        if visits := tree.visits[child]:
            seen[parent][event] = visits
    graph = Graph(out, seen, dict.fromkeys(tree.rejects, False) | dict.fromkeys(tree.ends, True))
    merge_states(graph, _Agreement(graph))
    return graph.automaton()


class _Agreement:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._red = graph, {START: None}

    def propose(self, parent: int, event: str, blue: int) -> Iterable[int]:
        ranked = sorted((-self._agreement(red, blue), red) for red in self._red)
        return [red for score, red in ranked if score <= 0]

    def settle(self, parent: int, event: str, red: int) -> None:
        if len(self._red) < RIVALS:
            self._red[red] = None

    def _agreement(self, red: int, blue: int) -> int:
        """How many verdicts the two share, or -1 if they differ on one."""
        graph, pairs, shared = self._graph, [(red, blue)], 0
        for p, q in pairs:
            if p in graph.colours and q in graph.colours:
                if graph.colours[p] != graph.colours[q]:
                    return -1
                shared += 1
            if len(pairs) < COMPARED:
                out = graph.out[p]
                pairs += ((graph.find(out[e]), t) for e, t in graph.out[q].items() if e in out)
        return shared
