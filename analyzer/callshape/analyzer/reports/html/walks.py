"""Following a sequence of events through a picture, to show where it goes and where it leaves."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from callshape.analyzer.core.automaton import START, States, Transition
from callshape.analyzer.core.report import AlignedTransition
from callshape.analyzer.core.traces import Events

Arrow = Transition | AlignedTransition


class Walk(NamedTuple):
    """A sequence as the arrows that it starts with, a gap, and the arrows that it ends with."""

    head: list[int]
    tail: list[int]
    leaves: int | None  # the state after `head`, unless the sequence is accepted
    rejoins: int | None  # the state before `tail`, if there is a tail


class _Direction:
    """The arrows, read forwards or backwards."""

    def __init__(self, arrows: Iterable[tuple[int, int, str, int]]) -> None:
        self.out: dict[tuple[int, str], list[tuple[int, int]]] = defaultdict(list)
        self.steps: dict[tuple[States, str], tuple[States, dict[int, tuple[int, int]]]] = {}
        for number, source, event, target in arrows:
            self.out[source, event].append((number, target))

    def follow(self, starts: States, events: Events, goals: States) -> tuple[list[int], int]:
        """The arrows of one longest run, and its last state, which is a goal if it can be."""
        states, layers = starts, []
        for event in events:
            reached, came_by = self.steps.get((states, event)) or self._step(states, event)
            if not reached:
                break
            states = reached
            layers.append(came_by)
        state = last = min(states & goals or states)
        arrows = []
        for came_by in reversed(layers):
            arrow, state = came_by[state]
            arrows.append(arrow)
        return arrows[::-1], last

    def _step(self, states: States, event: str) -> tuple[States, dict[int, tuple[int, int]]]:
        came_by = {
            target: (number, state)
            for state in sorted(states, reverse=True)
            for number, target in self.out.get((state, event), ())
        }
        return self.steps.setdefault((states, event), (frozenset(came_by), came_by))


class Walker:
    """Walks over the arrows of one automaton, each known by its number in a picture."""

    def __init__(self, arrows: Mapping[int, Arrow], accepting: Iterable[int]) -> None:
        self.accepting = frozenset(accepting)
        self.successors: dict[int, set[int]] = defaultdict(set)
        for arrow in arrows.values():
            self.successors[arrow.source].add(arrow.target)
        self.forwards = _Direction((n, a.source, a.event, a.target) for n, a in arrows.items())
        self.backwards = _Direction((n, a.target, a.event, a.source) for n, a in arrows.items())

    def walk(self, events: Events) -> Walk:
        head, state = self.forwards.follow(frozenset([START]), events, self.accepting)
        if len(head) == len(events) and state in self.accepting:
            return Walk(head, [], None, None)
        if not self.accepting:
            return Walk(head, [], state, None)
        rest = events[: len(head) : -1]  # backwards, down to the event after the one that left
        tail, before = self.backwards.follow(self.accepting, rest, self._near(state))
        return Walk(head, tail[::-1], state, before if tail else None)

    def _near(self, state: int) -> States:
        """Where a trace is likely to be after one extra, changed or missing event."""
        ahead = self.successors[state]
        return frozenset([state]).union(ahead, *(self.successors[other] for other in ahead))


def best_walk(walkers: Sequence[Walker], events: Events) -> Walk:
    """The walk of the first automaton that accepts, or else of the one that gets furthest."""
    walks = (walker.walk(events) for walker in walkers)
    return max(walks, key=lambda walk: (walk.leaves is None, len(walk.head)))
