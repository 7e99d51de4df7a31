"""How surprising a trace is, and whether that makes it an anomaly or a harmless novelty."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from math import log2
from typing import NamedTuple

from callshape.analyzer.core.model import Model
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.tolerance import Odds, Tolerance
from callshape.analyzer.core.traces import Events


class Assessment(NamedTuple):
    surprise: float  # in bits: of the least likely step, but more for any anomaly than that can be
    anomalous: bool
    fits: bool
    reason: str | None = None  # the counting rule that it breaks, if that is all that is wrong


class Assessor:
    """Assesses traces against one model, by their events alone: guards play no part."""

    def __init__(self, model: Model) -> None:
        self._model, self._odds = model, Odds(model.automaton)
        self._tolerance = tolerance = model.tolerance or Tolerance()
        self._mixes = set(map(frozenset, tolerance.mixes))
        # A ring: if each event that occurs comes as often as the next, the whole group agrees.
        self._twin = {group[i - 1]: e for group in tolerance.equal for i, e in enumerate(group)}
        self._counted = {*tolerance.fixed, *self._twin}
        steps = model.traces + sum(t.count for t in model.automaton.transitions)
        self._ceiling = log2(2 * steps + 2)  # no one step is more surprising

    def __call__(self, events: Events) -> Assessment:
        rarest, departures = self._odds(events)
        fits = not departures
        tolerated = fits or self._harmless(events, max(departures))
        if tolerated and not (reason := self._miscounted(events)):
            return Assessment(round(max([rarest, *departures]), 2), False, fits)
        surprise = round(self._ceiling + sum(departures), 2)
        return Assessment(surprise, True, fits, reason if tolerated else None)

    def _harmless(self, events: Events, worst: float) -> bool:
        """Whether the trace only puts known events in a new order, where order was loose."""
        mix = frozenset(events)
        return (
            worst < self._tolerance.harmless
            and mix <= self._model.automaton.events
            and (mix in self._mixes or not self._mixes)
            and all(r.broken_at(events) is None for r in self._model.rules if r.pre[0] in mix)
        )

    def _miscounted(self, events: Events) -> str | None:
        """Traces that differ only in events that no rule counts share their answer."""
        if not self._counted:
            return None
        return self._broken_count(tuple(filter(self._counted.__contains__, events)))

    @cached_property
    def _broken_count(self) -> Callable[[Events], str | None]:
        return lru_cache(1 << 10)(self._find_broken_count)

    def _find_broken_count(self, events: Events) -> str | None:
        bag, fixed, label = Counter(events), self._tolerance.fixed, self._model.label
        for event, times in bag.items():
            if fixed.get(event, times) != times:
                return f"{label(event)} does not come exactly {counted(fixed[event], 'time')}"
            if event in self._twin and bag[self._twin[event]] != times:
                first, second = sorted((label(event), label(self._twin[event])))
                return f"{first} and {second} do not come equally often"
        return None
