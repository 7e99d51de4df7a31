"""The finding for a trace that takes a step which its values do not allow."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from callshape.analyzer.core.automaton import START, Transition
from callshape.analyzer.core.findings import Finding
from callshape.analyzer.core.guards import Case, Guard, literal, value_of
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.traces import Events, Trace, Values

EXPECTED_USES = 4  # some values are missed at a state where so many should have come there

States = tuple[int, ...]  # seldom more than one, so a tuple is quicker than a set


class _Fault(NamedTuple):
    blamed: int  # the event whose values are at fault
    departure: int  # the event that they do not allow, or the length of the trace
    guards: Sequence[Guard]  # any of which would have allowed it


class Explainer:
    """Tests the values of traces against the guards of one model."""

    def __init__(self, model: Model) -> None:
        self._model, self._automaton = model, model.automaton
        self._by_event: dict[str, list[Transition]] = defaultdict(list)
        for transition in model.automaton.transitions:
            self._by_event[transition.event].append(transition)
        self._guard_between = cache(self._find_guard_between)

    def __call__(self, trace: Trace) -> Finding | None:
        automaton, events, values = self._automaton, trace.events, trace.values
        if values is None or not automaton.guarded or self._model.habits:
            return None
        search = self._fault_on_path if automaton.accepts(events) else self._fault_anywhere
        fault = search(events, values)
        return _finding(self._model, trace, values[fault.blamed], fault) if fault else None

    def _fault_on_path(self, events: Events, values: Sequence[Values]) -> _Fault | None:
        reached = self._replay(events, values)
        if not self._automaton.accepting.keys().isdisjoint(reached[-1]):
            return None
        return self._blame(events, reached, len(events) if reached[-1] else len(reached) - 2)

    def _fault_anywhere(self, events: Events, values: Sequence[Values]) -> _Fault | None:
        """A trace in an unseen order may be tolerated, but its steps must suit their values."""
        for index, (pair, data) in enumerate(zip(pairwise(events), values, strict=False)):
            guard = self._guard_between(*pair)
            if guard and data and not guard.holds(data, leniently=True):
                return _Fault(index, index + 1, [guard])
        return None

    def _find_guard_between(self, event: str, following: str) -> Guard | None:
        """When one event follows another, in whichever state. None if it never or always may."""
        out = self._automaton.out
        guards = [t.guard for t in self._by_event.get(event, ()) if following in out[t.target]]
        cases = dict.fromkeys(case for guard in guards if guard for case in guard.cases)
        return Guard(tuple(cases)) if guards and all(guards) else None

    def _replay(self, events: Events, values: Sequence[Values]) -> list[States]:
        """The states before each event and after the last, up to the first time there are none."""
        out, reached = self._automaton.out, list[States]([(START,)])
        for event, data in zip(events, values, strict=True):
            targets: States = ()
            for state in reached[-1]:
                for t in out[state].get(event, ()):
                    if t.target not in targets and (not t.guard or t.guard.holds(data, True)):
                        targets += (t.target,)
            reached.append(targets or self._benefit_of_doubt(reached[-1], event, data))
            if not reached[-1]:
                break
        return reached

    def _benefit_of_doubt(self, states: States, event: str, values: Values) -> States:
        """Where to go on, if no guard here holds but that proves little.

        An event without any values is not tested. Values that are known from other states, and
        could be absent here by chance, lead on as they do there.
        """
        offered = [t for state in states for t in self._automaton.out[state].get(event, ())]
        if not (values and offered):
            return _targets(offered)
        alike = self._by_event[event]
        elsewhere = [t for t in alike if not t.guard or t.guard.holds(values, leniently=True)]
        here, there, in_all = (sum(t.count for t in some) for some in (offered, elsewhere, alike))
        return _targets(elsewhere) if here * there < EXPECTED_USES * in_all else ()

    def _blame(self, events: Events, reached: Sequence[States], departure: int) -> _Fault:
        """The last event at which other values would have led past the departure."""
        automaton, index = self._automaton, min(departure, len(events) - 1)
        goal: Container[int] = automaton.accepting if index < departure else range(automaton.size)
        while True:
            leading = [t for t in self._by_event[events[index]] if t.target in goal]
            if guards := [t.guard for t in leading if t.guard and t.source in reached[index]]:
                return _Fault(index, departure, guards)
            goal, index = {t.source for t in leading}, index - 1


def _targets(transitions: Iterable[Transition]) -> States:
    return tuple({transition.target for transition in transitions})


def _finding(model: Model, trace: Trace, values: Values, fault: _Fault) -> Finding:
    events, (blamed, departure, guards) = trace.events, fault
    cases = [case for guard in guards for case in guard.cases]
    failed = _either(tuple(c for c in case if not c.holds(values, True)) for case in cases)
    what = _what_happened(model, events, blamed, departure)
    details = [("trace", model.spell(events, departure))]
    if (whole := _either(cases)) != failed:
        details.append(("guard", str(whole)))
    return Finding(
        "guard",
        "fail",
        model.title,
        f"{what} with {_shown(values, failed)}; it was only seen with {failed}",
        model.name,
        (trace.sites and trace.sites[min(departure, len(events) - 1)]) or model.subject.site,
        details=tuple(details),
        traces=(trace.id,),
        count=1,
        path=events,
        departure=departure,
        cause=f"{what}\n{failed}",
    )


def _what_happened(model: Model, events: Events, blamed: int, departure: int) -> str:
    event = model.label(events[blamed])
    if departure == len(events):
        return f"{model.title if model.subject.view == 'calls' else 'a trace'} ended after {event}"
    if departure > blamed:
        verb = "followed" if departure == blamed + 1 else "came some steps after"
        return f"{model.label(events[departure])} {verb} {event}"
    if blamed:
        return f"{model.label(events[blamed - 1])} was followed by {event}"
    return f"{event} came first"


def _either(cases: Iterable[Case]) -> Guard:
    """The guard of these cases, without those that ask more than another."""
    sets = {case: set(case) for case in cases}
    return Guard(tuple(c for c, ours in sets.items() if not any(s < ours for s in sets.values())))


def _shown(values: Values, guard: Guard) -> str:
    names = dict.fromkeys(name for case in guard.cases for c in case for name in c.names)
    return " and ".join(
        f"no {name}" if value_of(values, name) is None else f"{name} {literal(values[name])}"
        for name in names
    )
