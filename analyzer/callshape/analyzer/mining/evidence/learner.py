"""The default learner: Bayesian state merging, steered by the rules that are significant.

Statistics give an outline with the right local structure. Negative traces, rules and switches
then split the states that they tell apart. A split only takes paths away, so what one has
achieved, the next cannot undo. docs/default-learner.md has the whole method.
"""

from collections.abc import Callable, Mapping, Sequence
from math import exp, log

from msgspec import Struct
from msgspec.structs import replace

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, TraceSet
from callshape.analyzer.mining.evidence.negatives import rejecting
from callshape.analyzer.mining.evidence.outline import UNSETTLED, outline, taken_once
from callshape.analyzer.mining.evidence.separation import affordable, separate
from callshape.analyzer.mining.evidence.significance import significant
from callshape.analyzer.mining.evidence.switches import SwitchMonitor, find_switches, suspects
from callshape.analyzer.mining.evidence.unfolding import unfold
from callshape.analyzer.mining.monitor import MONITORS, Monitor
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.mining.steering import broken_rules

FEW_KINDS = 40  # of event, for a model made of rules and switches alone
LOOSER = 1.1  # how many more choices that model may leave
FEW_EVENTS = 2_000  # in distinct traces: too few for a true rule to be sure of significance


def learn(
    traces: TraceSet,
    rules: Sequence[Rule],
    options: MineOptions,
    event_of: Mapping[str, str] | None = None,
) -> tuple[Automaton, Sequence[Rule]]:
    """Traces may be spelled in finer symbols; `event_of` gives the events that rules speak of."""
    automaton, drawn, independent = outline(traces.counts)
    draft = _Draft(rejecting(automaton, traces), drawn, traces.counts, event_of or {})
    if options.steering == "off":
        return draft.automaton, rules
    monitor = MONITORS[options.steering]
    if options.rules is not None:
        broken = draft.broken(rules)
        return draft.steered(monitor(broken, event_of)) if broken else draft.automaton, rules
    draft.steer_by_evidence(rules, monitor, suspects)
    if not independent and not traces.negatives:
        draft = _or_rules_alone(draft, rules, monitor)
    dropped = set(draft.left_broken)
    return draft.automaton, [rule for rule in rules if rule not in dropped] if dropped else rules


def _or_rules_alone(draft: _Draft, rules: Sequence[Rule], monitor: type[Monitor]) -> _Draft:
    """Where frequencies tell about a test generator, one state that rules split may do as well."""
    if len(draft.automaton.events) > FEW_KINDS:
        return draft
    rival = replace(draft, automaton=unfold(draft.counts, START, lambda state, _: state))
    rival.steer_by_evidence(rules, monitor, lambda automaton: sorted(automaton.events))
    as_tight = _breadth(rival.automaton) <= LOOSER * _breadth(draft.automaton)
    return rival if as_tight else draft


def _breadth(automaton: Automaton) -> float:
    """How many choices the traces had at each step, as a geometric mean."""
    choices = [[t.count for (t,) in out.values()] for out in automaton.out]
    for state, times in automaton.accepting.items():
        choices[state].append(times)
    return exp(sum(sum(c) * log(len(c)) for c in choices) / sum(map(sum, choices)))


class _Draft(Struct):
    automaton: Automaton
    drawn: Mapping[Events, int]
    counts: Mapping[Events, int]
    event_of: Mapping[str, str]
    left_broken: Sequence[Rule] = ()

    def broken(self, rules: Sequence[Rule]) -> list[Rule]:
        automaton, event_of = self.automaton, self.event_of
        if event_of:
            named = (
                replace(t, event=event_of.get(t.event, t.event)) for t in automaton.transitions
            )
            automaton = Automaton(tuple(named), automaton.accepting)
        return broken_rules(automaton, rules) if rules else []

    def steered(self, monitor: Monitor) -> Automaton:
        return separate(self.automaton, self.counts, monitor, ())

    def steer_by_evidence(
        self,
        rules: Sequence[Rule],
        monitor: type[Monitor],
        doubtful: Callable[[Automaton], list[str]],
    ) -> None:
        if broken := self.broken(rules):
            chosen = significant(broken, self.automaton, self.drawn, self.event_of)
            self._steer_by_first(chosen, lambda some: monitor(some, self.event_of))
        self._steer_by_first(
            find_switches(doubtful(self.automaton), self.automaton, self.drawn, self.counts),
            SwitchMonitor,
        )
        if (broken := self.broken(broken)) and sum(map(len, self.counts)) <= FEW_EVENTS:
            self._steer_if_free(monitor(broken, self.event_of))
            broken = self.broken(broken)
        self.left_broken = broken

    def _steer_by_first[T](self, ranked: list[T], monitor: Callable[[list[T]], Monitor]) -> None:
        """Steer by as many as will leave a model that does more than memorise the traces."""
        thinnest = taken_once(self.automaton) + max(UNSETTLED, len(self.counts))
        while ranked:
            if affordable(self.automaton, self.drawn, some := monitor(ranked)):
                steered = self.steered(some)
                if taken_once(steered) <= thinnest:
                    self.automaton = steered
                    return
            ranked = ranked[: len(ranked) // 2]

    def _steer_if_free(self, monitor: Monitor) -> None:
        """Unproven rules do no harm if the traces have shown all that the new states can do."""
        if taken_once(steered := self.steered(monitor)) <= taken_once(self.automaton):
            self.automaton = steered
