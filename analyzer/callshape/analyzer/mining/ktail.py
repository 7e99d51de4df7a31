"""kTail with steering (Lo, Mariani and Pezzè, ESEC/FSE 2009, sections 4 and 5).

Nodes of the prefix tree merge when the same sequences of up to k events leave them, unless the
merge breaks a rule. As in the paper, it does not matter whether those sequences end a trace.

Nodes that also agree on the monitor's history can always merge, so they do in bulk. That
leaves few states for the steering check to decide one by one.

A few long traces keep a rule for nearly every pair of events by accident, and so have a new
history at nearly every node. But it does no harm to owe an event that is sure to come. Along
such a trace each consequence counts as owed until its last occurrence, and histories agree again.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from itertools import compress, count, islice

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.traces import TraceSet
from callshape.analyzer.mining.monitor import Monitor
from callshape.analyzer.mining.prefix_tree import ROOT, PrefixTree
from callshape.analyzer.mining.steering import Steering

# Many traces keep few rules by accident, and would each owe in an order of their own.
LONG_RUN, MOST_RUNS = 1_000, 32
RIVALS = 250  # the latest states with its future into which a state may try to merge

Edges = list[tuple[int, str, int, int]]
Future = int | str  # a number, or the only next event if k is 1


def learn(traces: TraceSet, k: int, monitor: Monitor) -> tuple[Automaton, bool]:
    """The automaton, and whether the rules kept any merge from being made."""
    futures, edges, ends = _merge_in_bulk(PrefixTree(traces.counts), monitor, k)
    if (fewest := len(set(futures))) == len(futures):
        return Automaton.build(START, ends, edges), False
    leader = _merge_steered(futures, edges, ends, monitor)
    accepting: dict[int, int] = defaultdict(int)
    for state, weight in ends.items():
        accepting[leader[state]] += weight
    merged = ((leader[source], event, leader[target], n) for source, event, target, n in edges)
    return Automaton.build(leader[START], accepting, merged), len(set(leader)) > fewest


def _merge_in_bulk(
    tree: PrefixTree, monitor: Monitor, k: int
) -> tuple[list[Future], Edges, dict[int, int]]:
    """The future of each state, the edges, and how many traces end where."""
    futures, states = _futures(tree, k), _States(monitor)
    debts, steps = dict(_debts(tree, monitor)), zip(tree.event, futures, strict=True)
    at, done = {ROOT: states[next(steps)[1], monitor.start, 0]}, ROOT
    for parent, last, visits in tree.stretches(debts):
        state = at[parent]
        for step in islice(steps, last - done):
            edge = state[step]
            edge.visits += visits
            state = edge.target
        at[last] = states[futures[last], state.history, debts[last]] if last in debts else state
        done = last
    ends: dict[int, int] = defaultdict(int)
    for node, weight in tree.ends.items():
        ends[at[node].number] += weight
    return [future for future, _ in states.numbers], states.edges(), ends


def _debts(tree: PrefixTree, monitor: Monitor) -> Iterator[tuple[int, int]]:
    """Nodes of long runs, in order, each with the bits that count as owed from there on."""
    if not (settling := monitor.settling()):
        return
    for run in tree.runs(max(LONG_RUN, len(tree) // MOST_RUNS)):
        left, owed, changes = dict(settling), 0, []
        events = map(tree.event.__getitem__, backwards := run[:0:-1])
        for node in compress(backwards, map(left.__contains__, events)):  # last occurrences
            changes.append((node - 1, owed))
            owed |= left.pop(tree.event[node])
            if not left:
                break
        if changes and changes[-1][0] > run[0]:
            changes.append((run[0], owed))
        yield from reversed(changes)


def _merge_steered(
    futures: list[Future], edges: Edges, ends: Iterable[int], monitor: Monitor
) -> list[int]:
    """For each state, the one that stands for it once all merges that steering allows are made."""
    steering = Steering(monitor.transitive(), len(futures), (edge[:3] for edge in edges), ends)
    kept_apart: dict[Future, deque[int]] = defaultdict(lambda: deque(maxlen=RIVALS))
    shared: dict[Future, int] = {}  # the history that all those have, which often rules them out
    alike = Counter(futures)
    for state, future in enumerate(futures):
        if alike[future] == 1:
            continue
        hopeless = monitor.clash(shared.get(future, 0), steering.prospect[state])
        if hopeless or not any(steering.merge(other, state) for other in kept_apart[future]):
            kept_apart[future].append(state)
            shared[future] = shared.get(future, -1) & steering.history[state]
        steering.commit()
    return [steering.find(state) for state in range(len(futures))]


class _Edge:
    __slots__ = ("target", "visits")

    def __init__(self, target: _State) -> None:
        self.target, self.visits = target, 0


class _State(dict[tuple[str, Future], _Edge]):
    """The nodes with one future and history, and their edges by event and next future."""

    __slots__ = ("history", "number", "owed", "states")

    def __init__(self, states: _States, future: Future, history: int, owed: int) -> None:
        self.states, self.history, self.owed = states, history, owed
        self.number = states.numbers.setdefault((future, history), len(states.numbers))

    def __missing__(self, key: tuple[str, Future]) -> _Edge:
        event, future = key
        history = self.states.monitor.forward(self.history, event) | self.owed
        if history == self.history:
            history = self.history  # one copy, as it may have thousands of bits
        edge = self[key] = _Edge(self.states[future, history, self.owed])
        return edge


class _States(dict[tuple[Future, int, int], _State]):
    """By future, history, and the bits that all successors owe. The first two give the number."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.numbers: dict[tuple[Future, int], int] = {}

    def __missing__(self, key: tuple[Future, int, int]) -> _State:
        state = self[key] = _State(self, *key)
        return state

    def edges(self) -> Edges:
        return [
            (state.number, event, edge.target.number, edge.visits)
            for state in self.values()
            for (event, _), edge in state.items()
        ]


def _futures(tree: PrefixTree, k: int) -> list[Future]:
    """Label the nodes so that two get the same label exactly if their k-futures are equal."""
    # A first child is the next node, so only later children need a loop in Python.
    leaves = [node - 1 for node in tree.later] + [len(tree) - 1]
    futures: list[Future] = [0] * len(tree)
    classes = 1
    for depth in range(k):
        number: dict[Hashable, int] = defaultdict(count(1).__next__)
        steps = zip(tree.event, futures, strict=True)
        entering = list(map(number.__getitem__, steps)) if depth else tree.event
        futures = [*entering[1:], 0]
        for leaf in leaves:
            futures[leaf] = 0
        for node, parent in tree.later.items():
            futures[parent] = number[futures[parent], entering[node]]
        if k > 2 and classes == (classes := len(set(futures))):
            break  # looking further tells no more nodes apart
    return futures
