"""The default learner: Bayesian state merging, steered by the rules that are significant.

Statistics give an outline with the right local structure. Rules, switches and negative traces
then split the states that they tell apart. A split only takes paths away, so what one has
achieved, the next cannot undo. docs/default-learner.md has the whole method.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import TraceSet
from callshape.analyzer.mining.monitor import MONITORS, Monitor
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.mining.outline import outline, taken_once
from callshape.analyzer.mining.separation import affordable, separate
from callshape.analyzer.mining.significance import significant
from callshape.analyzer.mining.steering import broken_rules
from callshape.analyzer.mining.switches import SwitchMonitor, find_switches

T = TypeVar("T")

FEW_EVENTS = 2_000  # in distinct traces: too few for a true rule to be sure of significance


def learn(
    traces: TraceSet,
    rules: Sequence[Rule],
    options: MineOptions,
    event_of: Mapping[str, str] | None = None,
) -> tuple[Automaton, Sequence[Rule]]:
    """Traces may be spelled in finer symbols; `event_of` gives the events that rules speak of."""
    if both := traces.negatives.keys() & traces.counts.keys():
        raise CallshapeError(f"{traces.origins[min(both)][0]} is also given as a negative trace")
    draft, dropped = _Draft(traces, event_of or {}), set[Rule]()
    if options.steering != "off":
        monitor = MONITORS[options.steering]
        if options.rules is None:
            dropped.update(draft.steer_by_evidence(rules, monitor))
        elif broken := draft.broken(rules):
            draft.automaton = draft.steered(monitor(broken, event_of))
    automaton = draft.automaton
    if accepted := list(filter(automaton.accepts, traces.negatives)):
        automaton = separate(automaton, traces.counts, Monitor(()), accepted)
    return automaton, [rule for rule in rules if rule not in dropped] if dropped else rules


class _Draft:
    def __init__(self, traces: TraceSet, event_of: Mapping[str, str]) -> None:
        self._counts, self._event_of = traces.counts, event_of
        self.automaton, self._drawn = outline(traces.counts)

    def broken(self, rules: Sequence[Rule]) -> list[Rule]:
        automaton, event_of = self.automaton, self._event_of
        if event_of:
            named = (
                replace(t, event=event_of.get(t.event, t.event)) for t in automaton.transitions
            )
            automaton = Automaton(tuple(named), automaton.accepting)
        return broken_rules(automaton, rules) if rules else []

    def steered(self, monitor: Monitor) -> Automaton:
        return separate(self.automaton, self._counts, monitor, ())

    def steer_by_evidence(self, rules: Sequence[Rule], monitor: type[Monitor]) -> list[Rule]:
        """Steer by the rules that deserve it, and return those that are left broken."""
        if broken := self.broken(rules):
            chosen = significant(broken, self.automaton, self._drawn, self._event_of)
            self._steer_by_first(chosen, lambda some: monitor(some, self._event_of))
        self._steer_by_first(
            find_switches(self.automaton, self._drawn, self._counts), SwitchMonitor
        )
        if (broken := self.broken(broken)) and sum(map(len, self._counts)) <= FEW_EVENTS:
            self._steer_if_free(monitor(broken, self._event_of))
            broken = self.broken(broken)
        return broken

    def _steer_by_first(self, ranked: list[T], monitor: Callable[[list[T]], Monitor]) -> None:
        while ranked and not affordable(self.automaton, self._drawn, monitor(ranked)):
            ranked = ranked[: len(ranked) // 2]
        if ranked:
            self.automaton = self.steered(monitor(ranked))

    def _steer_if_free(self, monitor: Monitor) -> None:
        """Unproven rules do no harm if the traces have shown all that the new states can do."""
        if taken_once(steered := self.steered(monitor)) <= taken_once(self.automaton):
            self.automaton = steered
