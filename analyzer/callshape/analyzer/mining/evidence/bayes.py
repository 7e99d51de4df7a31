"""The score for red-blue merging: how probable it is that a blue state is each red one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice
from math import exp, log

from callshape.analyzer.core.automaton import START
from callshape.analyzer.mining.evidence.merging import Graph
from callshape.analyzer.mining.evidence.prior import LOOPS, NEW_TARGET, NON_LOOPS, Prior

DEPTH = 6  # how far ahead two states are compared
RIVALS = 40  # red states compared with a blue one, for each reason to consider them
BROAD, DOUBT = 4, 3
HOPELESS = -30.0
REJOIN = 0.05  # the chance that different states go to the same one on the same event
NEW_STATES = 50  # the weight of the belief that half of the targets new to an event are new states


class BayesScore:
    def __init__(self, graph: Graph, prior: Prior, caution: float) -> None:
        """With more caution, a merge needs more evidence."""
        self._graph, self._prior, self._caution = graph, prior, caution
        self._fame = Counter([START])  # for each red state, how many events lead to it
        self._first_uses = 1
        self._targets: dict[str, Counter[int]] = defaultdict(Counter)
        self._loops = Counter[str]()
        self._offering: dict[str, dict[int, None]] = defaultdict(dict)

    def propose(self, parent: int, event: str, blue: int) -> Iterable[int]:
        targets = self._targets[event]
        others, loops = targets.total(), self._loops[event]
        loop = (LOOPS + loops) / (LOOPS + NON_LOOPS + loops + others)
        unit = (1 - loop) / (NEW_TARGET + others)
        new = (len(self._fame) + NEW_STATES) / (self._first_uses + 2 * NEW_STATES)
        stranger = NEW_TARGET * (1 - new) / self._first_uses
        # Where states offer many events, one event fits them all, and chance would found new ones.
        doubt = DOUBT * log(max(1, self._prior.breadth / BROAD))
        to_beat, ranked = log(unit * NEW_TARGET * new) - doubt + self._caution, []
        for red in self._rivals(parent, event, blue):
            chance = loop if red == parent else unit * (targets[red] + stranger * self._fame[red])
            if (score := log(chance) + self._evidence(red, blue, DEPTH)) > to_beat:
                ranked.append((-score, red))
        return [red for _, red in sorted(ranked)]

    def settle(self, parent: int, event: str, red: int) -> None:
        if red == parent:
            self._loops[event] += 1
        else:
            if red not in self._targets[event]:
                self._fame[red] += 1
                self._first_uses += 1
            self._targets[event][red] += 1
        self._offering[event][parent] = None
        for choice in self._graph.counts[red]:
            self._offering[choice][red] = None

    def _rivals(self, parent: int, event: str, blue: int) -> set[int]:
        rivals = {parent, *islice(self._targets[event], RIVALS)}
        counts = self._graph.counts[blue]
        for choice in sorted(counts, key=counts.__getitem__)[-3:]:
            rivals.update(islice(self._offering[choice], RIVALS))
        return rivals

    def _evidence(self, red: int, blue: int, depth: int) -> float:
        """The Bayes factor for two states being one.

        Successors that agree prove only so much, since different states can share a successor.
        """
        graph = self._graph
        counts, totals, out = graph.counts, graph.totals, graph.out[red]
        evidence = self._prior.pooling(counts[red], totals[red], counts[blue], totals[blue])
        for event, child in graph.out[blue].items() if depth else ():
            if evidence < HOPELESS:
                break
            if event in out:
                ahead = max(HOPELESS, self._evidence(graph.find(out[event]), child, depth - 1))
                evidence -= log(REJOIN + (1 - REJOIN) * exp(-ahead))
        return evidence
