"""Splits the states of an automaton until it keeps given rules and rejects negative traces.

Each state gets a copy for each history of the rules' monitor, and for each prefix of a negative
trace. That is sure to be enough. Copies then merge again wherever steering allows.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import islice

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.traces import Events
from callshape.analyzer.mining.evidence.merging import END, Counts, Graph, merge_states
from callshape.analyzer.mining.evidence.prior import Prior
from callshape.analyzer.mining.evidence.unfolding import Unfolding
from callshape.analyzer.mining.monitor import Monitor
from callshape.analyzer.mining.prefix_tree import ROOT, PrefixTree
from callshape.analyzer.mining.steering import Steering

Copy = tuple[int, int, int]  # a state, a history, and a prefix of negative traces or `_PAST_ALL`

MOST_COPIES = 1_000
RIVALS = 50  # copies into which each may try to merge
_PAST_ALL = -1


def separate(
    automaton: Automaton,
    counts: Mapping[Events, int],
    monitor: Monitor,
    negatives: Collection[Events],
) -> Automaton:
    """The automaton must be deterministic, and accept all these traces, positive or negative."""
    prefixes = PrefixTree({}, negatives)
    unfolding = _copies(automaton, monitor, prefixes)
    unfolding.run(counts)
    unfolding.run(dict.fromkeys(negatives, 0))
    copies = sorted(unfolding, key=lambda copy: (copy != unfolding.start, copy))
    number = {copy: index for index, copy in enumerate(copies)}
    out: list[dict[str, int]] = [{} for _ in copies]
    seen: list[Counts] = [{END: n} if (n := unfolding[copy].ends) else {} for copy in copies]
    taken = []
    for source, event, target, visits in sorted(unfolding.edges()):
        out[number[source]][event] = number[target]
        if visits:
            seen[number[source]][event] = visits
            taken.append((number[source], event, number[target]))
    accepting = [index for index, choices in enumerate(seen) if END in choices]
    verdicts = {number[c]: False for c in copies if c[2] in prefixes.rejects}
    verdicts |= dict.fromkeys(accepting, True)
    graph = Graph(out, seen, verdicts, Steering(monitor, len(copies), taken, accepting))
    originals = [state for state, _, _ in copies]
    merge_states(graph, _SameOriginal(graph, originals, Prior(seen)))
    return graph.automaton()


def affordable(automaton: Automaton, counts: Mapping[Events, int], monitor: Monitor) -> bool:
    """Whether a few copies will do. Rules on events that interleave need exponentially many."""
    unfolding = _copies(automaton, monitor, PrefixTree({}))
    unfolding.run(counts)
    return len(unfolding) <= MOST_COPIES + 2 * automaton.size


def _copies(automaton: Automaton, monitor: Monitor, prefixes: PrefixTree) -> Unfolding[Copy]:
    longer = {(prefix, event): child for prefix, event, child in prefixes.edges()}

    def step(copy: Copy, event: str) -> Copy:
        state, history, prefix = copy
        target = automaton.out[state][event][0].target
        return target, monitor.forward(history, event), longer.get((prefix, event), _PAST_ALL)

    return Unfolding((START, monitor.start, ROOT), step)


class _SameOriginal:
    """Proposes the other copies of a state, the most alike first."""

    def __init__(self, graph: Graph, originals: list[int], prior: Prior) -> None:
        self._graph, self._originals, self._prior = graph, originals, prior
        self._red: dict[int, dict[int, None]] = defaultdict(dict, {START: {START: None}})

    def propose(self, parent: int, event: str, blue: int) -> Iterable[int]:
        counts, totals = self._graph.counts, self._graph.totals

        def unlikeness(red: int) -> float:
            return -self._prior.pooling(counts[red], totals[red], counts[blue], totals[blue])

        reds = dict.fromkeys(
            map(self._graph.find, islice(self._red[self._originals[blue]], RIVALS))
        )
        return sorted(reds, key=unlikeness)

    def settle(self, parent: int, event: str, red: int) -> None:
        self._red[self._originals[red]][red] = None
