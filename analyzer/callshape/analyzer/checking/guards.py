"""Findings about values: a trace that fails a guard, and guards that changed between versions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from callshape.analyzer.core.automaton import START, Automaton, States, Transition
from callshape.analyzer.core.findings import Finding, Severity
from callshape.analyzer.core.guards import Bound, Case, Condition, Guard, literal, value_of
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.traces import Events, Trace, Values
from callshape.analyzer.mining.guards.conditions import exclusive, guard_for

EXPECTED_USES = 4  # some values are missed at a state where so many should have come there

Next = str | None  # an event, or the end of the trace
Branches = dict[Next, Guard | None]  # when each may follow one event


class _Fault(NamedTuple):
    blamed: int  # the event whose values are at fault
    departure: int  # the event that they do not allow, or the length of the trace
    guards: list[Guard]  # any of which would have allowed it


def explain(model: Model, trace: Trace) -> Finding | None:
    """The finding for a trace that takes a step which its values do not allow."""
    automaton, events, values = model.automaton, trace.events, trace.values
    if values is None or not automaton.guarded or model.habits:
        return None
    search = _fault_on_path if automaton.accepts(events) else _fault_anywhere
    fault = search(automaton, events, values)
    return _finding(model, trace, values, fault) if fault else None


def _fault_on_path(automaton: Automaton, events: Events, values: Sequence[Values]) -> _Fault | None:
    reached = _replay(automaton, events, values)
    if not reached[-1].isdisjoint(automaton.accepting):
        return None
    return _blame(automaton, events, reached, len(events) if reached[-1] else len(reached) - 2)


def _fault_anywhere(
    automaton: Automaton, events: Events, values: Sequence[Values]
) -> _Fault | None:
    """A trace in an unseen order may be tolerated, but its steps must still suit their values."""
    leading: dict[Events, list[Transition]] = defaultdict(list)
    for t in automaton.transitions:
        for following in automaton.out[t.target]:
            leading[t.event, following].append(t)
    for index, pair in enumerate(pairwise(events)):
        if pair in leading and values[index] and not _admitting(leading[pair], values[index]):
            return _Fault(index, index + 1, [t.guard for t in leading[pair] if t.guard])
    return None


def _finding(model: Model, trace: Trace, values: Sequence[Values], fault: _Fault) -> Finding:
    events, (blamed, departure, guards) = trace.events, fault
    cases = [case for guard in guards for case in guard.cases]
    failed = _either(tuple(c for c in case if not c.admits(values[blamed])) for case in cases)
    what = _what_happened(model, events, blamed, departure)
    details = [("trace", model.spell(events, departure))]
    if (whole := _either(cases)) != failed:
        details.append(("guard", str(whole)))
    return Finding(
        "guard",
        "fail",
        model.title,
        f"{what} with {_shown(values[blamed], failed)}; it was only seen with {failed}",
        model.name,
        (trace.sites and trace.sites[min(departure, len(events) - 1)]) or model.subject.site,
        details=tuple(details),
        traces=(trace.id,),
        count=1,
        path=events,
        departure=departure,
        cause=f"{what}\n{failed}",
    )


def _replay(automaton: Automaton, events: Events, values: Sequence[Values]) -> list[States]:
    """The states before each event and after the last, up to the first time there are none."""
    reached = [frozenset([START])]
    for event, data in zip(events, values, strict=True):
        offered = [t for state in reached[-1] for t in automaton.out[state].get(event, ())]
        taken = _admitting(offered, data) or _benefit_of_doubt(automaton, offered, data)
        reached.append(frozenset(t.target for t in taken))
        if not taken:
            break
    return reached


def _admitting(transitions: Iterable[Transition], values: Values) -> list[Transition]:
    return [t for t in transitions if t.guard is None or t.guard.holds(values, leniently=True)]


def _benefit_of_doubt(
    automaton: Automaton, offered: list[Transition], values: Values
) -> list[Transition]:
    """Where to go on, if no guard here holds but that proves little.

    An event without any values is not tested. Values that are known from other states, and
    could be absent here by chance, lead on as they do there.
    """
    if not (values and offered):
        return offered
    alike = [t for t in automaton.transitions if t.event == offered[0].event]
    elsewhere = _admitting(alike, values)
    here, there, in_all = (sum(t.count for t in some) for some in (offered, elsewhere, alike))
    return elsewhere if here * there < EXPECTED_USES * in_all else []


def _blame(automaton: Automaton, events: Events, reached: list[States], departure: int) -> _Fault:
    """The last event at which other values would have led past the departure."""
    by_event: dict[str, list[Transition]] = defaultdict(list)
    for transition in automaton.transitions:
        by_event[transition.event].append(transition)
    goal = set(automaton.accepting if departure == len(events) else range(automaton.size))
    index = min(departure, len(events) - 1)
    while True:
        leading = [t for t in by_event[events[index]] if t.target in goal]
        if guards := [t.guard for t in leading if t.guard and t.source in reached[index]]:
            return _Fault(index, departure, guards)
        goal, index = {t.source for t in leading}, index - 1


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
    distinct = dict.fromkeys(cases)
    return Guard(tuple(c for c in distinct if not any(set(d) < set(c) for d in distinct)))


def _conditions(guard: Guard | None) -> list[Condition]:
    return [condition for case in guard.cases for condition in case] if guard else []


def _names(guard: Guard) -> Iterable[str]:
    return dict.fromkeys(name for condition in _conditions(guard) for name in condition.names)


def _shown(values: Values, guard: Guard) -> str:
    return " and ".join(
        f"no {name}" if value_of(values, name) is None else f"{name} {literal(values[name])}"
        for name in _names(guard)
    )


def describe(model: Model) -> list[str]:
    """A sentence for each event that follows another only under a guard."""
    return [
        f"{_label(model, following)} follows {model.label(event)} with {guard}"
        for event, branches in (
            _branches(model.automaton) if model.automaton.guarded else {}
        ).items()
        for following, guard in branches.items()
        if guard
    ]


class _Version(NamedTuple):
    model: Model
    branches: dict[str, Branches]


def valued(model: Model) -> bool:
    """Whether it was learned with values, so that it means something if it has no guard."""
    return model.automaton.guarded or bool(model.parameters)


def compare(old: Model, new: Model) -> list[Finding]:
    """The events after which the same values now lead somewhere else."""
    if not (valued(old) and valued(new) and (old.automaton.guarded or new.automaton.guarded)):
        return []
    was, now = (_Version(model, _branches(model.automaton)) for model in (old, new))
    shared = sorted(was.branches.keys() & now.branches.keys())
    return [finding for event in shared for finding in _changes(event, was, now)]


def _following(automaton: Automaton, state: int) -> list[Next]:
    return [*automaton.out[state], *[None] * (state in automaton.accepting)]


def _branches(automaton: Automaton) -> dict[str, Branches]:
    """For each event, the guard under which each next event follows it, in whichever state."""
    cases: dict[str, dict[Next, dict[Case, None]]] = defaultdict(lambda: defaultdict(dict))
    for t in automaton.transitions:
        for following in _following(automaton, t.target):
            cases[t.event][following] |= dict.fromkeys(t.guard.cases if t.guard else [()])
    branches: dict[str, Branches] = defaultdict(dict)
    for event, nexts in cases.items():
        every = dict.fromkeys(case for some in nexts.values() for case in some)
        for following, inside in nexts.items():
            outside = [other for other in every if all(exclusive(other, case) for case in inside)]
            branches[event][following] = guard_for(list(inside), outside)
    return branches


def _changes(event: str, was: _Version, now: _Version) -> Iterator[Finding]:
    """A change fails where training values prove it. Otherwise other samples may explain it."""
    old, new = was.branches[event], now.branches[event]
    shared = [following for following in new if following in old]
    moves: dict[tuple[str, float, float], list[Next]] = defaultdict(list)
    for following in sorted(shared, key=lambda n: not any(b.upper for b in _bounds(new[n]))):
        for before, after in _moved(old[following], new[following]):
            moves[before.name, before.limit, after.limit].append(following)

    def finding(severity: Severity, affected: list[Next], ending: str) -> Finding:
        model, first = now.model, affected[0]
        rows = [
            (side, f"{_label(model, following)} with {guards[following] or 'any values'}")
            for following in affected
            for side, guards in (("was", old), ("now", new))
        ]
        message = f"{_label(model, first)} follows {model.label(event)} with {ending}"
        site = model.subject.site
        return Finding("guard", severity, model.title, message, model.name, site, False, (*rows,))

    for (name, start, end), affected in moves.items():
        bound = next(b for b in _bounds(new[affected[0]]) if (b.name, b.limit) == (name, end))
        yield finding("fail", affected, f"{bound}: the limit moved from {start} to {end}")
    reshaped = [n for n in shared if _shape(old[n]) != _shape(new[n])]
    proved = [
        following
        for following in (reshaped if moves else shared)
        if _contradicts(now.model, event, following, old[following])
        or _contradicts(was.model, event, following, new[following])
    ]
    if affected := proved or reshaped:
        old_text, new_text = (str(guards[affected[0]] or "any values") for guards in (old, new))
        ending = f"{new_text}; it did with {old_text}" if old_text != new_text else "other values"
        yield finding("fail" if proved else "note", affected, ending)


def _label(model: Model, following: Next) -> str:
    return "the end" if following is None else model.label(following)


def _bounds(guard: Guard | None) -> list[Bound]:
    bounds = {condition for condition in _conditions(guard) if isinstance(condition, Bound)}
    return sorted(bounds, key=lambda bound: (bound.name, bound.upper, bound.limit))


def alike(old: Guard | None, new: Guard | None) -> bool:
    """Whether two guards may be one, learned from different samples."""
    before, after = _bounds(old), _bounds(new)
    same_limits = len(before) == len(after) and all(map(_may_be_same, before, after))
    return same_limits and _shape(old) == _shape(new)


def _moved(old: Guard | None, new: Guard | None) -> Iterable[tuple[Bound, Bound]]:
    """Pairs of bounds that no single limit could have given both."""
    before, after = _bounds(old), _bounds(new)
    gone = [b for b in before if not any(_may_be_same(b, other) for other in after)]
    come = [b for b in after if not any(_may_be_same(b, other) for other in before)]
    alike = [(b.name, b.upper) for b in gone] == [(b.name, b.upper) for b in come]
    return zip(gone, come, strict=True) if alike else []


def _may_be_same(one: Bound, other: Bound) -> bool:
    (a, b), (c, d) = (bound.gap or (bound.limit, bound.limit) for bound in (one, other))
    overlap = max(a, c) < min(b, d) or one.limit == other.limit
    return overlap and (one.name, one.upper) == (other.name, other.upper)


def _shape(guard: Guard | None) -> set[frozenset[object]]:
    """A guard without its limits."""
    return {
        frozenset((c.name, c.upper) if isinstance(c, Bound) else str(c) for c in case)
        for case in (guard.cases if guard else ())
    }


def _contradicts(model: Model, event: str, following: Next, guard: Guard | None) -> bool:
    """Whether the model saw `following` after values that the other version's guard refuses."""
    automaton = model.automaton
    return guard is not None and any(
        _following(automaton, target) == [following]
        for seen in model.parameters
        if seen.event == event and not guard.holds(seen.values, leniently=True)
        for target in automaton.step([seen.source], event, seen.values)
    )
