"""Local search on a whole automaton, to mend what greedy merging got wrong.

A move sends some transitions elsewhere: all that enter a state to another (a merge), one to
another state (a retarget), or one to a new state (a split). Only the nodes of the prefix tree
that then reach another state are visited, so a move is cheap where paths soon rejoin. Where a
node needs a transition that its new state lacks, that leads to where the node's child was.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from heapq import nlargest
from itertools import islice
from math import log
from typing import NamedTuple

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.mining.evidence.merging import END, Counts
from callshape.analyzer.mining.evidence.prior import LOOP, Prior, Targets, chosen
from callshape.analyzer.mining.evidence.sample import Sample
from callshape.analyzer.mining.evidence.significance import fisher

Edge = tuple[int, str]

TRIED = 3  # targets for each move
RIVALS = 60  # states among which those are sought
COUNTING_COST = 4.0  # programs seldom tell odd rounds of a loop from even ones
UNLIKELY = -10.0
LARGE = 500  # states, beyond which the search goes on only where the last sweep made changes
EFFORT = 1_500_000  # steps, after which the search stops


class _Move(NamedTuple):
    gain: float
    nodes: dict[int, int]  # the new state of each node that changes
    counts: dict[int, Counts]  # what to add at each state
    edges: dict[Edge, int | None]  # new targets; None for an edge that goes


class Fit:
    """An automaton, and the state that it gives each node of a sample."""

    def __init__(self, sample: Sample, prior: Prior, step: Callable[[int, str], int]) -> None:
        self._sample, self._prior = sample, prior
        self._state = state = [START] * len(sample.out)
        self._out: dict[int, dict[str, int]] = defaultdict(dict)
        self._counts: dict[int, Counts] = defaultdict(dict)
        self._entered: dict[Edge, set[int]] = defaultdict(set)  # the nodes behind each edge
        self._into: dict[int, dict[Edge, None]] = defaultdict(dict)
        self._offering: dict[str, dict[int, None]] = defaultdict(dict)
        self._targets = Targets()
        for node, children in enumerate(sample.out):
            here = state[node]
            counts, out = self._counts[here], self._out[here]
            for event, times in sample.counts[node].items():
                counts[event] = counts.get(event, 0) + times
            for event, child in children.items():
                if event not in out:
                    self._link(here, event, step(here, event))
                state[child] = out[event]
                self._entered[here, event].add(child)
        self._totals = {s: sum(counts.values()) for s, counts in self._counts.items()}
        for here, counts in self._counts.items():
            for event in counts:
                self._offering[event][here] = None
        self._fresh = max(state) + 1
        self._changed: set[int] = set()  # states, since the last sweep began
        self._effort = EFFORT + 10 * len(state)

    def automaton(self) -> Automaton:
        edges = (
            (state, event, target, self._counts[state][event])
            for state in self._totals
            for event, target in self._out[state].items()
        )
        accepting = {state: counts[END] for state, counts in self._counts.items() if END in counts}
        return Automaton.build(START, accepting, edges)

    def refine(self) -> float:
        """Climb to a local optimum, and return its log probability."""
        self._sweep(self._totals)
        while self._changed:
            self._sweep(self._changed if len(self._totals) > LARGE else self._totals)
        states = sum(self._prior.state(self._counts[state]) for state in self._totals)
        return states + self._targets.probability(len(self._totals))

    def correct(self) -> None:
        """Allow for what the prior does not know about programs."""
        self._effort = max(self._effort, EFFORT // 4)
        for edge in self._edges():
            self._make_best(self._rolling_up(*edge))
        needed = log(2 + sum(len(edges) for edges in self._into.values() if len(edges) > 1) / 3)
        while sum(self._make_best(self._unsharing(edge, needed)) for edge in self._edges()):
            pass

    def _edges(self) -> Iterable[Edge]:
        for state, event in [(s, event) for s in self._totals for event in self._out[s]]:
            if event in self._out[state] and self._effort > 0:
                yield state, event

    def _sweep(self, states: Container[int]) -> None:
        """Try the moves on these states, and on the edges into and out of them."""
        self._changed = set()
        for state in sorted(self._totals, key=self._totals.__getitem__):
            if state != START and state in states and state in self._totals and self._effort > 0:
                self._make_best(self._merges(state))
        for state, event in self._edges():
            if state in states or self._out[state][event] in states:
                self._make_best(self._redirections(state, event))

    def _merges(self, state: int) -> Iterable[_Move]:
        for other in self._alike(self._counts[state], state, UNLIKELY):
            yield self._try(dict.fromkeys(self._into[state], other), keep_loops=True)

    def _redirections(self, state: int, event: str) -> Iterable[_Move]:
        edge, target = (state, event), self._out[state][event]
        if len(self._into[target]) == 1 and target != START:
            return  # it would be a merge
        own: Counts = {}
        for node in self._entered[edge]:
            for choice, times in self._sample.counts[node].items():
                own[choice] = own.get(choice, 0) + times
        self._effort -= len(self._entered[edge])
        leaving = self._change(target, {choice: -times for choice, times in own.items()})
        apart = leaving + self._prior.state(own)
        for other in self._alike(own, target, UNLIKELY - apart):
            yield self._try({edge: other})
        if apart > 0:
            yield self._try({edge: self._fresh})
        if apart > UNLIKELY and any(source == target for source, _ in self._into[target]):
            yield self._try({edge: self._fresh}, keep_loops=True)

    def _rolling_up(self, state: int, event: str) -> Iterable[_Move]:
        """Make a cycle on one event a self-loop, unless it clearly counts the rounds."""
        others: list[int] = []
        here = self._out[state][event]
        while here not in (state, START) and event in self._out[here] and len(others) < 5:
            others.append(here)
            here = self._out[here][event]
        if here == state and others:
            move = self._try({e: state for s in others for e in self._into[s]}, keep_loops=True)
            yield move._replace(gain=move.gain + COUNTING_COST)

    def _unsharing(self, edge: Edge, needed: float) -> Iterable[_Move]:
        """Copy a stretch without choices, if the way into it tells which way out is taken.

        Programs call one routine from many places, so such a copy costs the same at any length.
        """
        fork, edges, copy = self._out[edge[0]][edge[1]], {edge: self._fresh}, self._fresh
        if len(self._into[fork]) == 1 and fork != START:
            return
        while len(self._counts[fork]) == len(self._out[fork]) == 1:
            ((event, fork),) = self._out[fork].items()
            edges[copy, event] = copy + 1
            copy += 1
        is_loop = fork == edge[0] and len(self._entered[edge]) > 1
        if len(self._counts[fork]) > 1 and not is_loop:
            move = self._try(edges, keep_loops=True)
            rest = Counter(self._counts[fork])
            rest.update(move.counts[fork])
            own = +Counter(move.counts[copy])
            yield move._replace(gain=max(_certainty(own, +rest), _certainty(+rest, own)) - needed)

    def _alike(self, counts: Counts, but: int, least: float) -> list[int]:
        """The states whose choices are most like these."""
        rivals: set[int] = set()
        for choice in nlargest(2, sorted(counts), key=counts.__getitem__):
            rivals.update(islice(self._offering[choice], RIVALS))
        rivals.discard(but)
        self._effort -= len(rivals) * (4 + len(counts)) // 2
        total, pooling = sum(counts.values()), self._prior.pooling
        scores = [(pooling(self._counts[s], self._totals[s], counts, total), s) for s in rivals]
        return [state for score, state in nlargest(TRIED, scores) if score > least]

    def _try(self, edges: dict[Edge, int], keep_loops: bool = False) -> _Move:
        sample, state, out = self._sample, self._state, self._out
        nodes: dict[int, int] = {}
        counts: dict[int, Counts] = defaultdict(dict)
        for first in sorted((n, to) for edge, to in edges.items() for n in self._entered[edge]):
            todo = [] if sample.parent[first[0]] in nodes else [first]
            while todo:
                node, new = todo.pop()
                if (old := state[node]) == new:
                    continue
                nodes[node] = new
                lost, gained = counts[old], counts[new]
                for event, times in sample.counts[node].items():
                    lost[event] = lost.get(event, 0) - times
                    gained[event] = gained.get(event, 0) + times
                for event, child in sample.out[node].items():
                    if (to := edges.get((new, event), out[new].get(event))) is None:
                        to = new if keep_loops and state[child] == old else state[child]
                        edges[new, event] = to
                    todo.append((child, to))
        self._effort -= 3 * len(nodes) + 10 * len(edges)
        return self._scored(nodes, counts, dict(edges))

    def _scored(
        self, nodes: dict[int, int], counts: dict[int, Counts], edges: dict[Edge, int | None]
    ) -> _Move:
        gain, states = 0.0, len(self._totals)
        for state, added in counts.items():
            gain += self._change(state, added)
            before = self._totals.get(state, 0)
            states += bool(before + sum(added.values())) - bool(before)
            for event, times in added.items():
                if event != END and not self._counts[state].get(event, 0) + times:
                    edges[state, event] = None
        changes: dict[str, dict[int, int]] = defaultdict(dict)
        for (state, event), new in edges.items():
            more = changes[event]
            for target, sign in (self._out[state].get(event), -1), (new, 1):
                if target is not None:
                    target = LOOP if target == state else target
                    more[target] = more.get(target, 0) + sign
        gain += self._targets.gain(changes, len(self._totals), states)
        return _Move(gain, nodes, counts, edges)

    def _change(self, state: int, added: Counts) -> float:
        """What adding these counts does to the likelihood of a state."""
        counts, total = self._counts[state], self._totals.get(state, 0)
        gain, choices = -self._prior.spread(total, len(counts)), len(counts)
        for event, times in added.items():
            before = counts.get(event, 0)
            gain += chosen(before + times) - chosen(before)
            choices += bool(before + times) - bool(before)
        return gain + self._prior.spread(total + sum(added.values()), choices)

    def _make_best(self, moves: Iterable[_Move]) -> bool:
        best = max(moves, key=lambda move: move.gain, default=None)
        if best is None or best.gain < 1e-6:
            return False
        for node, new in best.nodes.items():
            for event, child in self._sample.out[node].items():
                self._entered[self._state[node], event].remove(child)
                self._entered[new, event].add(child)
            self._state[node] = new
        for state, added in best.counts.items():
            self._add(state, added)
        for (state, event), target in best.edges.items():
            self._link(state, event, target)
        self._changed.update(best.counts)
        self._fresh = max(self._fresh, 1 + max(best.counts))
        return True

    def _add(self, state: int, added: Counts) -> None:
        counts = self._counts[state]
        for event, times in added.items():
            counts[event] = counts.get(event, 0) + times
            self._offering[event][state] = None
            if not counts[event]:
                del counts[event], self._offering[event][state]
        self._totals[state] = self._totals.get(state, 0) + sum(added.values())
        if not counts:
            del self._totals[state]

    def _link(self, state: int, event: str, target: int | None) -> None:
        if (old := self._out[state].pop(event, None)) is not None:
            del self._into[old][state, event]
            self._targets.add(event, LOOP if old == state else old, -1)
        if target is not None:
            self._out[state][event] = target
            self._into[target][state, event] = None
            self._targets.add(event, LOOP if target == state else target, 1)


def _certainty(some: Counter[str], others: Counter[str]) -> float:
    """The evidence, for each other choice, that some visits to a state must make the same one."""
    avoided = [times for choice, times in others.items() if choice not in some]
    if len(some) != 1 or not avoided:
        return 0.0
    return fisher(some.total(), others.total(), sum(avoided)) / len(avoided)
