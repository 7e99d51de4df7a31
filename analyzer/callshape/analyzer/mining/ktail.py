"""kTail with steering (Lo, Mariani and Pezzè, ESEC/FSE 2009, sections 4 and 5).

Nodes of the prefix tree merge when the same sequences of up to k events leave them, unless the
merge breaks a rule. As in the paper, it does not matter whether those sequences end a trace.

Nodes that also agree on the monitor's history can always merge, so they do in bulk. That
leaves few states for the steering check to decide one by one.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import compress, count, islice
from operator import ne

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import TraceSet
from callshape.analyzer.mining.monitor import MONITORS, Monitor
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.mining.prefix_tree import PrefixTree
from callshape.analyzer.mining.steering import Steering


def learn(
    traces: TraceSet, rules: Sequence[Rule], options: MineOptions
) -> tuple[Automaton, Sequence[Rule]]:
    monitor = Monitor(()) if options.steering == "off" else MONITORS[options.steering](rules)
    tree = PrefixTree(traces.counts)
    futures = _futures(tree, options.k)
    states = _States(monitor)
    edges: dict[tuple[int, str, int], int] = defaultdict(int)
    at = [states[futures[0], monitor.start]]
    for parent, event, future, visits in islice(
        zip(tree.parent, tree.event, futures, tree.visits, strict=True), 1, None
    ):
        edge = at[parent][event, future]
        edge.visits += visits
        at.append(edge.target)
    for state in states.values():
        for (event, _), edge in state.items():
            edges[state.number, event, edge.target.number] = edge.visits
    ends = [(at[node].number, weight) for node, weight in tree.ends.items()]

    leader = _merge(states, edges, {state for state, _ in ends})
    accepting: dict[int, int] = defaultdict(int)
    for number, weight in ends:
        accepting[leader[number]] += weight
    merged = ((leader[s], event, leader[t], n) for (s, event, t), n in edges.items())
    return Automaton.build(leader[START], accepting, merged), rules


def _merge(states: "_States", edges: Iterable[tuple[int, str, int]], ends: set[int]) -> list[int]:
    """For each state, the one that stands for it once all merges that steering allows are made."""
    if len({future for future, _ in states}) == len(states):
        return list(range(len(states)))
    steering = Steering(states.monitor, len(states), edges, ends)
    kept_apart: dict[int, list[int]] = defaultdict(list)
    for number, (future, _) in enumerate(states):
        if not any(steering.merge(other, number) for other in kept_apart[future]):
            kept_apart[future].append(number)
        steering.commit()
    return [steering.find(number) for number in range(len(states))]


class _Edge:
    __slots__ = ("target", "visits")

    def __init__(self, target: "_State") -> None:
        self.target, self.visits = target, 0


class _State(dict[tuple[str, int], _Edge]):
    """The nodes with one future and history, and their edges by event and next future."""

    __slots__ = ("history", "number", "states")

    def __init__(self, states: "_States", history: int) -> None:
        self.states, self.history, self.number = states, history, len(states)

    def __missing__(self, key: tuple[str, int]) -> _Edge:
        event, future = key
        history = self.states.monitor.forward(self.history, event)
        edge = self[key] = _Edge(self.states[future, history])
        return edge


class _States(dict[tuple[int, int], _State]):
    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor

    def __missing__(self, key: tuple[int, int]) -> _State:
        state = self[key] = _State(self, key[1])
        return state


def _futures(tree: PrefixTree, k: int) -> list[int]:
    """Number the nodes so that two get the same number exactly if their k-futures are equal."""
    # A first child is the next node, so only later children need a loop in Python.
    later = list(compress(count(1), map(ne, islice(tree.parent, 1, None), count())))
    leaves = [node - 1 for node in later] + [len(tree) - 1]
    futures, classes = [0] * len(tree), 1
    for depth in range(k):
        number: dict[Hashable, int] = defaultdict(count(1).__next__)
        steps: Iterable[Hashable] = zip(tree.event, futures, strict=True) if depth else tree.event
        entering = list(map(number.__getitem__, steps))
        futures = [*entering[1:], 0]
        for leaf in leaves:
            futures[leaf] = 0
        for node in later:
            parent = tree.parent[node]
            futures[parent] = number[futures[parent], entering[node]]
        if k > 2 and classes == (classes := len(set(futures))):
            break  # looking further tells no more nodes apart
    return futures
