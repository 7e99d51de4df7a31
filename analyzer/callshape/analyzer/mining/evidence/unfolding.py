"""Runs traces through a step function, and keeps the states and transitions that they use."""

from collections.abc import Callable, Hashable, Iterable, Mapping

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.traces import Events


class _Edge[State: Hashable]:
    __slots__ = ("target", "visits")

    def __init__(self, target: _Node[State]) -> None:
        self.target, self.visits = target, 0


class _Node[State: Hashable](dict[str, _Edge[State]]):
    __slots__ = ("ends", "state", "unfolding")

    def __init__(self, unfolding: Unfolding[State], state: State) -> None:
        self.unfolding, self.state, self.ends = unfolding, state, 0

    def __missing__(self, event: str) -> _Edge[State]:
        edge = self[event] = _Edge(self.unfolding[self.unfolding.step(self.state, event)])
        return edge


class Unfolding[State: Hashable](dict[State, _Node[State]]):
    """The step function is called once for each transition."""

    def __init__(self, start: State, step: Callable[[State, str], State]) -> None:
        self.start, self.step = start, step

    def __missing__(self, state: State) -> _Node[State]:
        node = self[state] = _Node(self, state)
        return node

    def run(self, counts: Mapping[Events, int]) -> None:
        start = self[self.start]
        for trace, times in counts.items():
            node = start
            for event in trace:
                edge = node[event]
                edge.visits += times
                node = edge.target
            node.ends += times

    def edges(self) -> Iterable[tuple[State, str, State, int]]:
        for state, node in self.items():
            for event, edge in node.items():
                yield state, event, edge.target.state, edge.visits

    def automaton(self) -> Automaton:
        accepting = {state: node.ends for state, node in self.items() if node.ends}
        return Automaton.build(self.start, accepting, self.edges())


def unfold[State: Hashable](
    counts: Mapping[Events, int], start: State, step: Callable[[State, str], State]
) -> Automaton:
    unfolding = Unfolding(start, step)
    unfolding.run(counts)
    return unfolding.automaton()
