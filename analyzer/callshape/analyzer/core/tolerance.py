"""How unusual a trace may be before it counts as an anomaly, set from the training traces."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from math import log2

from msgspec import Struct, field

from callshape.analyzer.core.automaton import START, Automaton, States
from callshape.analyzer.core.traces import Events

MOST_GUESSES = 16  # of where a trace is, once it has left the automaton


class Tolerance(Struct, frozen=True, omit_defaults=True):
    harmless: float = 0.0  # bits; a less surprising step off the model need not be an anomaly
    fixed: dict[str, int] = field(default_factory=dict)  # how often these come, if at all
    equal: tuple[Events, ...] = ()  # groups of events that come equally often
    mixes: tuple[Events, ...] = ()  # every set of events in a trace, if new ones are very rare


class Odds:
    """How likely each step is, by the counts of an automaton's transitions.

    The chance of a step that a state lacks is the share of its visits that took a transition
    for the only time (Good and Turing). A trace then goes on from wherever that event can lead.

    With `held_out`, transitions taken once count as lacking. That gives a training trace the
    surprise which it would have had without itself.
    """

    def __init__(self, automaton: Automaton, held_out: bool = False) -> None:
        self.automaton, self.held_out = automaton, held_out
        self._places: dict[States, _Place] = {}
        self._start = self.place(frozenset([START]))

    def __call__(self, events: Iterable[str]) -> tuple[float, list[float]]:
        """The bits of the least likely step that the automaton has, and of each that it lacks."""
        place, rarest, departures = self._start, 0.0, []
        for event in events:
            place, bits, known = place[event]
            if not known:
                departures.append(bits)
            elif bits > rarest:
                rarest = bits
        bits, known = place.end
        return (max(rarest, bits), departures) if known else (rarest, [*departures, bits])

    def place(self, states: States) -> _Place:
        if states not in self._places:
            self._places[states] = _Place(self, states)
        return self._places[states]

    @cached_property
    def targets(self) -> dict[str, States]:
        """Where each event most often leads."""
        uses: dict[str, Counter[int]] = defaultdict(Counter)
        for transition in self.automaton.transitions:
            uses[transition.event][transition.target] += transition.count
        return {e: frozenset(s for s, _ in to.most_common(MOST_GUESSES)) for e, to in uses.items()}


class _Place(dict[str, tuple["_Place", float, bool]]):
    """A set of states. Each event gives the next one, its bits, and whether the step is known."""

    __slots__ = ("_odds", "_once", "_states", "_taken", "_visits", "end")

    def __init__(self, odds: Odds, states: States) -> None:
        self._odds, self._states, automaton = odds, states, odds.automaton
        taken: dict[str, int] = {}
        for state in states:
            for event, transitions in automaton.out[state].items():
                for transition in transitions:
                    taken[event] = taken.get(event, 0) + transition.count
        ends = sum(automaton.accepting[state] for state in automaton.accepting.keys() & states)
        self._taken, self._visits = taken, sum(taken.values()) + ends
        self._once = [*taken.values(), ends].count(1)
        self.end = self._rate(ends, not states.isdisjoint(automaton.accepting))

    def __missing__(self, event: str) -> tuple[_Place, float, bool]:
        following = self._odds.automaton.step(self._states, event)
        bits, known = self._rate(self._taken.get(event, 0), bool(following))
        if not known:
            following = self._odds.targets.get(event, self._states)
        self[event] = self._odds.place(following), bits, known
        return self[event]

    def _rate(self, times: int, exists: bool) -> tuple[float, bool]:
        own = self._odds.held_out and times == 1
        if exists and not own:
            return log2(max(1, self._visits) / max(1, times)), True
        return log2((self._visits - own + 1) / (self._once - own + 0.5)), False
