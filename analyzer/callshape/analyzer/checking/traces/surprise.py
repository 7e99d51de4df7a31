"""How surprising a trace is, and whether that makes it an anomaly or a harmless novelty."""

from collections import Counter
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
    reason: str | None = None  # the counting rule that the trace breaks, in plain words


class Assessor:
    """Assesses traces against one model, by their events alone: guards play no part."""

    def __init__(self, model: Model) -> None:
        self._model, self._odds = model, Odds(model.automaton)
        self._tolerance = tolerance = model.tolerance or Tolerance()
        self._mixes = set(map(frozenset, tolerance.mixes))
        # A ring: if each event that occurs comes as often as the next, the whole group agrees.
        self._twin = {group[i - 1]: e for group in tolerance.equal for i, e in enumerate(group)}
        steps = model.traces + sum(t.count for t in model.automaton.transitions)
        self._ceiling = log2(2 * steps + 2)  # no one step is more surprising

    def __call__(self, events: Events) -> Assessment:
        rarest, departures = self._odds(events)
        reason = self._miscount(events) if self._tolerance.fixed or self._twin else None
        if not departures and not reason:
            return Assessment(round(rarest, 2), False, True)
        anomalous = bool(reason or not self._harmless(events, max(departures)))
        surprise = self._ceiling + sum(departures) if anomalous else max([rarest, *departures])
        return Assessment(round(surprise, 2), anomalous, not departures, reason)

    def _harmless(self, events: Events, worst: float) -> bool:
        """Whether the trace only puts known events in a new order, where order was loose."""
        mix = frozenset(events)
        return (
            worst < self._tolerance.harmless
            and mix <= self._model.automaton.events
            and (mix in self._mixes or not self._mixes)
            and all(r.broken_at(events) is None for r in self._model.rules if r.pre[0] in mix)
        )

    def _miscount(self, events: Events) -> str | None:
        bag, fixed, twins, label = (
            Counter(events),
            self._tolerance.fixed,
            self._twin,
            self._model.label,
        )
        for event, times in bag.items():
            if fixed.get(event, times) != times:
                return f"{label(event)} does not come exactly {counted(fixed[event], 'time')}"
            if event in twins and bag[twins[event]] != times:
                first, second = sorted((label(event), label(twins[event])))
                return f"{first} and {second} do not come equally often"
        return None
