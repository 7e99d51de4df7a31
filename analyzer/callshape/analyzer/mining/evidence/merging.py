"""Red-blue state merging (Lang, Pearlmutter and Price, 1998), with the score as a parameter.

Red states are settled, and blue ones are their other successors. The busiest blue state merges
into the first red one that the score proposes and nothing forbids, or else turns red itself. A
merge folds successors together, so the graph stays deterministic.
"""

from collections.abc import Hashable, Iterable, Mapping
from heapq import heappop, heappush
from typing import NamedTuple, Protocol

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.mining.steering import Steering

END = "\0"  # stopping, counted like an event that leads nowhere
Counts = dict[str, int]


class Joined(NamedTuple):
    kept: int
    gone: int
    new_edges: list[str]
    new_colour: bool


class Graph:
    """A deterministic graph whose states can merge. State 0 is the start.

    States of different colours never merge; one without a colour merges with any. An edge
    without a count belongs to negative traces alone: it folds, but is no part of the result.
    """

    def __init__(
        self,
        out: Iterable[Mapping[str, int]],
        counts: Iterable[Mapping[str, int]],
        colours: Mapping[int, Hashable] | None = None,
        steering: Steering | None = None,
    ) -> None:
        self.out = [dict(edges) for edges in out]
        self.counts = [dict(seen) for seen in counts]
        self.totals = [sum(seen.values()) for seen in self.counts]
        self._leader = list(range(len(self.out)))
        self.colours = dict(colours or {})
        self._steering = steering

    def find(self, state: int) -> int:
        """The state that stands for all that were merged with this one."""
        while (leader := self._leader[state]) != state:
            state = leader
        return state

    def merge(self, red: int, blue: int) -> list[Joined]:
        """Fold two states together. If that is forbidden, change nothing and return nothing."""
        joined: list[Joined] = []
        todo, guarded = [(red, blue)], self.colours or self._steering
        while todo:
            kept, gone = todo.pop()
            if (kept := self.find(kept)) == (gone := self.find(gone)):
                continue
            if guarded and not self._allows(kept, gone):
                self._undo(joined)
                return []
            joined.append(self._join(kept, gone, todo))
        if self._steering:
            self._steering.commit()
        return joined

    def automaton(self) -> Automaton:
        states = [state for state, leader in enumerate(self._leader) if state == leader]
        accepting = {s: self.counts[s][END] for s in states if END in self.counts[s]}
        edges = (
            (state, event, self.find(target), self.counts[state][event])
            for state in states
            for event, target in self.out[state].items()
            if event in self.counts[state]
        )
        return Automaton.build(self.find(START), accepting, edges)

    def _allows(self, kept: int, gone: int) -> bool:
        colours = self.colours
        if kept in colours and gone in colours and colours[kept] != colours[gone]:
            return False
        return self._steering is None or self._steering.merge(kept, gone)

    def _join(self, kept: int, gone: int, todo: list[tuple[int, int]]) -> Joined:
        self._leader[gone] = kept
        self.totals[kept] += self.totals[gone]
        counts, out, new_edges = self.counts[kept], self.out[kept], []
        for event, times in self.counts[gone].items():
            counts[event] = counts.get(event, 0) + times
        for event, target in self.out[gone].items():
            if event in out:
                todo.append((out[event], target))
            else:
                out[event] = target
                new_edges.append(event)
        if new_colour := gone in self.colours and kept not in self.colours:
            self.colours[kept] = self.colours[gone]
        return Joined(kept, gone, new_edges, new_colour)

    def _undo(self, joined: list[Joined]) -> None:
        if self._steering:
            self._steering.undo()
        for kept, gone, new_edges, new_colour in reversed(joined):
            self._leader[gone] = gone
            self.totals[kept] -= self.totals[gone]
            counts = self.counts[kept]
            for event, times in self.counts[gone].items():
                counts[event] -= times
                if not counts[event]:
                    del counts[event]
            for event in new_edges:
                del self.out[kept][event]
            if new_colour:
                del self.colours[kept]


class Score(Protocol):
    def propose(self, parent: int, event: str, blue: int) -> Iterable[int]:
        """The red states that the blue one should merge into rather than turn red, best first."""

    def settle(self, parent: int, event: str, red: int) -> None:
        """Hear that an edge now leads to a red state."""


def merge_states(graph: Graph, score: Score) -> None:
    red: set[int] = set()
    blue_edges: list[tuple[int, int, str]] = []

    def watch(state: int, events: Iterable[str]) -> None:
        red.add(state)
        for event in events:
            if graph.find(graph.out[state][event]) not in red:
                heappush(blue_edges, (-graph.counts[state].get(event, 0), state, event))

    watch(START, graph.out[START])
    while blue_edges:
        _, parent, event = heappop(blue_edges)
        parent = graph.find(parent)
        if (blue := graph.find(graph.out[parent][event])) in red:
            continue
        merges = (graph.merge(graph.find(s), blue) for s in score.propose(parent, event, blue))
        joined = next(filter(None, merges), [])
        if not joined:
            watch(blue, graph.out[blue])
        changed: dict[int, set[str]] = {}
        for kept, gone, _, _ in joined:
            if gone in red:  # only where the blue state leads back to red ones
                red.add(kept)
                changed.setdefault(kept, set()).update(graph.out[kept])
            elif kept in red:
                changed.setdefault(kept, set()).update(graph.out[gone])
        for state, events in changed.items():
            watch(graph.find(state), events)
        score.settle(parent, event, graph.find(blue))
