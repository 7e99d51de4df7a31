"""Random traces and random automata."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection
from random import Random

from callshape.analyzer.core.automaton import START, Automaton, Position, States
from callshape.analyzer.core.traces import Events

LONGEST = 1000  # then a walk takes the shortest way to its end
PATIENCE = 100_000  # events of free walking, before walks are led to what they have missed
SYMBOLS = 10
MOST_EDGES = 3


class Walker:
    """Walks choose evenly among the next events and, where a trace may end, ending.

    So they depend on the language of the automaton alone, not on its states or counts.
    """

    def __init__(self, automaton: Automaton, random: Random) -> None:
        self.automaton, self.random = automaton, random
        self._choices: dict[States, list[str]] = {}
        self._ways_out = _ways_to(automaton, automaton.accepting)

    def walk(self, prefix: Events = ()) -> Events:
        """An accepted trace. It is empty only if no other is accepted."""
        position, events = self.automaton.after(prefix), list(prefix)
        while len(events) < LONGEST and (choices := self._next_events(position)):
            pick = self.random.randrange(len(choices) + (position.accepting and bool(events)))
            if pick == len(choices):
                break
            events.append(choices[pick])
            position = position[choices[pick]]
        if not position.accepting:
            events += _follow(self._ways_out, min(position.states))
        return tuple(events)

    def cover(self, times: int) -> list[Events]:
        """Traces that take each transition of a deterministic automaton so many times."""
        automaton, traces, size = self.automaton, [], 0
        owed = Counter({(t.source, t.event): times for t in automaton.transitions})
        while owed:
            prefix: Events = ()
            if size > PATIENCE:
                state, event = next(iter(owed))
                prefix = (*_follow(_ways_to(automaton, [state]), START), event)
            traces.append(trace := self.walk(prefix))
            state, size = START, size + len(trace)
            for event in trace:
                owed[state, event] -= 1
                state = automaton.out[state][event][0].target
            owed = +owed
        return traces

    def _next_events(self, position: Position) -> list[str]:
        if position.states not in self._choices:
            self._choices[position.states] = self.automaton.next_events(position.states)
        return self._choices[position.states]


_Ways = dict[int, tuple[str, int] | None]


def _ways_to(automaton: Automaton, goals: Collection[int]) -> _Ways:
    """For each state, the first step of a shortest way to a goal."""
    into = defaultdict(list)
    for transition in automaton.transitions:
        into[transition.target].append(transition)
    ways: _Ways = dict.fromkeys(goals)
    todo = deque(goals)
    while todo:
        for transition in into[todo.popleft()]:
            if transition.source not in ways:
                ways[transition.source] = transition.event, transition.target
                todo.append(transition.source)
    return ways


def _follow(ways: _Ways, state: int) -> list[str]:
    events = []
    while step := ways[state]:
        event, state = step
        events.append(event)
    return events


def random_automaton(size: int, random: Random) -> Automaton:
    """A deterministic automaton whose states have 0 to 3 transitions; those with none accept."""
    while True:
        edges, ends = [], {}
        loose: list[tuple[int, str]] = []  # transitions that have no target yet
        for state in range(size):
            if state and not loose:
                break
            if state:
                edges.append((*loose.pop(random.randrange(len(loose))), state, 0))
            symbols = random.sample(range(SYMBOLS), random.randint(0, MOST_EDGES))
            loose += [(state, f"e{symbol}") for symbol in symbols]
            if not symbols:
                ends[state] = 0
        edges += [(*edge, random.randrange(size), 0) for edge in loose]
        if (automaton := Automaton.build(START, ends, edges)).size == size:
            return automaton
