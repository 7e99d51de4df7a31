"""The one automaton type: possibly nondeterministic, with counts and optional guards.

States are the numbers from 0, the start, in breadth-first order by event. Every state lies on
a path from the start to an accepting state, unless the language is empty.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, reduce
from operator import getitem
from typing import Any, Self

from msgspec import Struct

from callshape.analyzer.core.guards import Guard
from callshape.analyzer.core.traces import Values

START = 0
States = frozenset[int]


class Transition(Struct, frozen=True, omit_defaults=True, gc=False):
    source: int
    event: str
    target: int
    count: int = 0  # how often the training traces took it
    guard: Guard | None = None  # on the values of this event


class Position(dict[str, "Position"]):
    """A set of states that remembers where each event leads, so replay runs at C speed."""

    __slots__ = ("accepting", "automaton", "states")

    def __init__(self, automaton: Automaton, states: States) -> None:
        self.automaton, self.states = automaton, states
        self.accepting = not states.isdisjoint(automaton.accepting)

    def __missing__(self, event: str) -> Position:
        self[event] = self.automaton.position(self.automaton.step(self.states, event))
        return self[event]


class Automaton(Struct, frozen=True, dict=True):
    transitions: tuple[Transition, ...]
    accepting: dict[int, int]  # for each accepting state, how many training traces end there

    @classmethod
    def build[Node: Hashable](
        cls,
        start: Node,
        accepting: Mapping[Node, int],
        edges: Iterable[tuple[Node, str, Node, int] | tuple[Node, str, Node, int, Guard | None]],
    ) -> Self:
        """Make an automaton from `(source, event, target, count[, guard])` over any states.

        Useless states go, and repeated edges add up. The numbering of a deterministic
        automaton depends on its shape alone; otherwise ties follow the order of `edges`.
        """
        out: dict[Node, dict[tuple[str, Node, Any], int]] = defaultdict(dict)
        into: dict[Node, list[Node]] = defaultdict(list)
        for edge in edges:
            steps, key = out[edge[0]], (edge[1], edge[2], edge[4] if len(edge) == 5 else None)
            steps[key] = steps.get(key, 0) + edge[3]
            into[edge[2]].append(edge[0])
        live = reachable(accepting, into.__getitem__)
        number, order, transitions = {start: START}, [start], []
        for source, state in enumerate(order):
            steps = out.pop(state, {})
            for key in sorted(steps, key=lambda key: (key[0], str(key[2]))):
                event, target, guard = key
                if target not in live:
                    continue
                if target not in number:
                    number[target] = len(order)
                    order.append(target)
                transitions.append(Transition(source, event, number[target], steps[key], guard))
        return cls(tuple(transitions), {number[s]: accepting[s] for s in order if s in accepting})

    @cached_property
    def out(self) -> list[dict[str, list[Transition]]]:
        """For each state, its transitions by event."""
        size = 1 + max((t.target for t in self.transitions), default=START)
        out: list[dict[str, list[Transition]]] = [{} for _ in range(size)]
        for transition in self.transitions:
            out[transition.source].setdefault(transition.event, []).append(transition)
        return out

    @property
    def size(self) -> int:
        return len(self.out)

    @cached_property
    def events(self) -> frozenset[str]:
        return frozenset(transition.event for transition in self.transitions)

    @cached_property
    def guarded(self) -> bool:
        return any(transition.guard is not None for transition in self.transitions)

    def same_graph(self, other: Automaton) -> bool:
        """Whether the two differ at most in counts and guards."""
        if len(self.transitions) != len(other.transitions):
            return False
        ours, theirs = (
            {(t.source, t.event, t.target) for t in a.transitions} for a in (self, other)
        )
        return ours == theirs and self.accepting.keys() == other.accepting.keys()

    def step(self, states: Iterable[int], event: str, values: Values | None = None) -> States:
        """Where an event leads. Guards count only when there are values to test."""
        out = self.out
        offered = [t for state in states if event in out[state] for t in out[state][event]]
        if values is not None:
            offered = [t for t in offered if t.guard is None or t.guard.holds(values)]
        return frozenset([t.target for t in offered])

    def next_events(self, states: Iterable[int]) -> list[str]:
        return sorted({event for state in states for event in self.out[state]})

    @cached_property
    def _positions(self) -> dict[States, Position]:
        return {}

    def position(self, states: States = frozenset([START])) -> Position:
        if states not in self._positions:
            self._positions[states] = Position(self, states)
        return self._positions[states]

    def after(self, events: Iterable[str], values: Sequence[Values] | None = None) -> Position:
        """Where a sequence leads: to no states at all, if it leaves the automaton."""
        if values is None or not self.guarded:
            return reduce(getitem, events, self.position())
        states = frozenset([START])
        for event, data in zip(events, values, strict=True):
            states = self.step(states, event, data)
        return self.position(states)

    def accepts(self, events: Iterable[str], values: Sequence[Values] | None = None) -> bool:
        return self.after(events, values).accepting


def reachable[Node: Hashable](
    starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]
) -> set[Node]:
    seen = set(starts)
    todo = list(seen)
    while todo:
        for node in neighbours(todo.pop()):
            if node not in seen:
                seen.add(node)
                todo.append(node)
    return seen
