"""Whether a trace would fit a model, had its overlapping events come in another order.

Two neighbours may swap if their names are a pair. Events of one name keep their order, so a
stage of the search is the model's position and, for each name, the first event not yet taken.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from callshape.analyzer.core.automaton import Automaton, Position
from callshape.analyzer.core.traces import Events

_STAGES = 20_000  # the search gives up after this many,
_STAGES_PER_EVENT = 4  # and these
_FURTHEST = 100  # places that an event moves to reach its usual one

_Heads = tuple[int, ...]  # the indices of the events that are next among their like, sorted


def fitting_order(
    automaton: Automaton, events: Events, pairs: Iterable[tuple[str, str]]
) -> Events | None:
    """An accepted order of the events that differs only by swaps of pairs, if one is found."""
    if not automaton.events.issuperset(events):
        return None
    trace = _Reorderable(events, pairs)
    if not trace.partners or not events:
        return events if automaton.accepts(events) else None
    taken: list[str] = []
    todo = [trace.steps(automaton.position(), trace.heads)]
    seen: set[tuple[int, _Heads]] = set()
    while todo and len(seen) < _STAGES + _STAGES_PER_EVENT * len(events):
        if (step := next(todo[-1], None)) is None:
            todo.pop()
            del taken[-1:]
            continue
        event, position, heads = step
        if not heads and position.accepting:
            return (*taken, event)
        if (stage := (id(position), heads)) not in seen:
            seen.add(stage)
            taken.append(event)
            todo.append(trace.steps(position, heads))
    return None


def usual_order(events: Events, pairs: Container[tuple[str, str]]) -> Events:
    """Pairs in order of name, as overlapping spans are read, so that no fault is seen in theirs."""
    order = list(events)
    for index in range(len(order)):
        for at in range(index, max(0, index - _FURTHEST), -1):
            if order[at] >= order[at - 1] or (order[at], order[at - 1]) not in pairs:
                break
            order[at - 1], order[at] = order[at], order[at - 1]
    return tuple(order)


class _Reorderable:
    def __init__(self, events: Events, pairs: Iterable[tuple[str, str]]) -> None:
        self.events = events
        self.partners: dict[str, set[str]] = defaultdict(set)
        names = set(events)
        for a, b in pairs:
            if a != b and a in names and b in names:
                self.partners[a].add(b)
                self.partners[b].add(a)
        # All events without a partner are alike here, as none of them can pass another.
        first: dict[str | None, int] = {}
        self.successor: list[int | None] = [None] * len(events)
        for index in reversed(range(len(events))):
            like = events[index] if events[index] in self.partners else None
            self.successor[index], first[like] = first.get(like), index
        self.heads = tuple(sorted(first.values()))

    def steps(self, position: Position, heads: _Heads) -> Iterator[tuple[str, Position, _Heads]]:
        """Each event that the model takes next, and that can pass all that is left before it."""
        passing: set[str] | None = None
        for place, index in enumerate(heads):
            event = self.events[index]
            if (passing is None or event in passing) and position[event].states:
                yield event, position[event], self._after(heads, place)
            partners = self.partners.get(event, set())
            if not (passing := partners if passing is None else passing & partners):
                return

    def _after(self, heads: _Heads, place: int) -> _Heads:
        rest = heads[:place] + heads[place + 1 :]
        if (successor := self.successor[heads[place]]) is None:
            return rest
        cut = bisect_left(rest, successor)
        return (*rest[:cut], successor, *rest[cut:])
