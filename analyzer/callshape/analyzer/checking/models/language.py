"""What one automaton accepts and another does not, whatever their states look like.

The search pairs each state of the first with the set of states that the second can be in. With a
nondeterministic second automaton those sets can be exponentially many, so it has a budget. It
goes breadth first: a search that is cut short has still seen the shortest sequences.
"""

from collections import defaultdict
from collections.abc import Iterator, Set
from typing import NamedTuple

from callshape.analyzer.core.automaton import START, Automaton, States, Transition, reachable
from callshape.analyzer.core.traces import Events

STEPS, STEPS_PER_TRANSITION = 400_000, 7
ALTERNATIVES = 1_000_000  # states visited that deterministic automata would not have needed

Pair = tuple[int, States]


class Difference(NamedTuple):
    automaton: Automaton  # accepts the sequences
    whole: bool  # if not, it lacks some longer ones


def difference(
    a: Automaton, b: Automaton, avoid: Set[str] = frozenset(), hide: Set[str] = frozenset()
) -> Difference:
    """The sequences of `a` that have no event of `avoid`, and that `b` does not accept.

    Events of `hide` are overlooked on both sides.
    """
    if a.same_graph(b):
        return Difference(Automaton((), {}), True)
    other = _Subsets(b, hide)
    pairs: list[Pair] = [(START, other.closed(frozenset([START])))]
    number, edges = {pairs[0]: 0}, list[tuple[int, str, int, int]]()
    most = STEPS + STEPS_PER_TRANSITION * (len(a.transitions) + len(b.transitions))
    alternatives, whole = 0, True
    for source, (state, states) in enumerate(pairs):
        if len(edges) > most or alternatives + other.alternatives > ALTERNATIVES:
            whole = False
            break
        for event, transitions in a.out[state].items():
            if event in avoid:
                continue
            following = other.step(states, event)
            alternatives += len(transitions) - 1
            for t in transitions:
                if (pair := (t.target, following)) not in number:
                    number[pair] = len(pairs)
                    pairs.append(pair)
                edges.append((source, event, number[pair], t.count))
    ends = {
        index: 0
        for index, (state, states) in enumerate(pairs)
        if state in a.accepting and b.accepting.keys().isdisjoint(states)
    }
    return Difference(Automaton.build(0, ends, edges if ends else ()), whole)


class _Subsets:
    """Steps through sets of an automaton's states, and counts those beyond one in each."""

    def __init__(self, automaton: Automaton, hide: Set[str]) -> None:
        self.automaton, self.hide, self.alternatives = automaton, hide, 0
        self.silent: dict[int, list[int]] = defaultdict(list)
        self.closures: dict[States, States] = {}
        for t in automaton.transitions:
            if t.event in hide:
                self.silent[t.source].append(t.target)

    def closed(self, states: States) -> States:
        if self.hide and states not in self.closures:
            self.closures[states] = frozenset(reachable(states, self.silent.__getitem__))
            self.alternatives += len(self.closures[states]) - len(states)
        return self.closures.get(states, states)

    def step(self, states: States, event: str) -> States:
        if event in self.hide:
            return states
        following = self.automaton.step(states, event)
        self.alternatives += max(0, len(states) - 1) + max(0, len(following) - 1)
        return self.closed(following)


def without(automaton: Automaton, hide: Set[str]) -> Automaton:
    """The sequences of an automaton, with some events taken out of them."""
    subsets, edges, ends = _Subsets(automaton, hide), list[tuple[int, str, int, int]](), {}
    for source in {START, *(t.target for t in automaton.transitions if t.event not in hide)}:
        for state in subsets.closed(frozenset([source])):
            steps = (
                t for event, ts in automaton.out[state].items() if event not in hide for t in ts
            )
            edges += [(source, t.event, t.target, t.count) for t in steps]
            if state in automaton.accepting:
                ends[source] = 0
    return Automaton.build(START, ends, edges)


class Routes:
    """The shortest ways into and out of each state."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        forward: list[list[tuple[str, int]]] = [[] for _ in range(automaton.size)]
        backward: list[list[tuple[str, int]]] = [[] for _ in range(automaton.size)]
        for t in automaton.transitions:
            forward[t.source].append((t.event, t.target))
            backward[t.target].append((t.event, t.source))
        self.depth, self._into = _breadth_first([START], forward)
        self.left, self._onward = _breadth_first(sorted(automaton.accepting), backward)

    def through(self, t: Transition) -> Events:
        """A shortest accepted sequence that takes a transition."""
        before, after = _follow(t.source, self._into), _follow(t.target, self._onward)
        return (*reversed(before), t.event, *after)

    def nearest_first(self) -> list[Transition]:
        """The transitions, by the length of the shortest accepted sequence that takes them."""
        return sorted(
            self.automaton.transitions, key=lambda t: self.depth[t.source] + self.left[t.target]
        )

    def tour(self) -> Iterator[Events]:
        """Accepted sequences that between them take every transition, shortest first."""
        if self.automaton.accepting:
            yield tuple(_follow(START, self._onward))
        for t in self.nearest_first():
            if self._onward.get(t.source) != (t.event, t.target):
                yield self.through(t)


def _breadth_first(
    starts: list[int], edges: list[list[tuple[str, int]]]
) -> tuple[dict[int, int], dict[int, tuple[str, int]]]:
    distance, link = dict.fromkeys(starts, 0), dict[int, tuple[str, int]]()
    for state in starts:
        for event, neighbour in edges[state]:
            if neighbour not in distance:
                distance[neighbour], link[neighbour] = distance[state] + 1, (event, state)
                starts.append(neighbour)
    return distance, link


def _follow(state: int, links: dict[int, tuple[str, int]]) -> list[str]:
    events = []
    while state in links:
        event, state = links[state]
        events.append(event)
    return events
