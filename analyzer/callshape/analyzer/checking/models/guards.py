"""The guards under which events follow each other, and how they changed between versions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.findings import Finding, Severity
from callshape.analyzer.core.guards import Bound, Case, Guard
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.traces import Values
from callshape.analyzer.mining.guards.conditions import exclusive, guard_for

Next = str | None  # an event, or the end of the trace
Branches = dict[Next, Guard | None]  # when each may follow one event


def describe(model: Model) -> list[str]:
    """A sentence for each event that follows another only under a guard."""
    if not model.automaton.guarded:
        return []
    return [
        f"{_label(model, following)} follows {model.label(event)} with {guard}"
        for event, branches in _branches(model.automaton).items()
        for following, guard in branches.items()
        if guard
    ]


class _Version:
    def __init__(self, model: Model) -> None:
        self.model, self.branches = model, _branches(model.automaton)
        # The kept values of each event after which only one thing could follow.
        self._forcing: dict[tuple[str, Next], list[Values]] = defaultdict(list)
        for seen in model.parameters:
            for target in model.automaton.step([seen.source], seen.event, seen.values):
                if len(following := _following(model.automaton, target)) == 1:
                    self._forcing[seen.event, following[0]].append(seen.values)

    def contradicts(self, event: str, following: Next, guard: Guard | None) -> bool:
        """Whether it saw `following` after values that the other version's guard refuses."""
        seen = self._forcing.get((event, following), ())
        return guard is not None and not all(guard.holds(v, leniently=True) for v in seen)


def valued(model: Model) -> bool:
    """Whether it was learned with values, so that it means something if it has no guard."""
    return model.automaton.guarded or bool(model.parameters)


def compare(old: Model, new: Model) -> list[Finding]:
    """The events after which the same values now lead somewhere else."""
    if not (valued(old) and valued(new) and (old.automaton.guarded or new.automaton.guarded)):
        return []
    was, now = _Version(old), _Version(new)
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
    moves = _moves(shared, old, new)
    finding = partial(_finding, event, was, now)
    for (name, start, end), affected in moves.items():
        bound = next(b for b in _bounds(new[affected[0]]) if (b.name, b.limit) == (name, end))
        yield finding("fail", affected, f"{bound}: the limit moved from {start} to {end}")
    reshaped = [n for n in shared if _shape(old[n]) != _shape(new[n])]
    proved = [
        following
        for following in (reshaped if moves else shared)
        if now.contradicts(event, following, old[following])
        or was.contradicts(event, following, new[following])
    ]
    if affected := proved or reshaped:
        old_text, new_text = (str(guards[affected[0]] or "any values") for guards in (old, new))
        ending = f"{new_text}; it did with {old_text}" if old_text != new_text else "other values"
        yield finding("fail" if proved else "note", affected, ending)


def _moves(
    shared: Iterable[Next], old: Branches, new: Branches
) -> dict[tuple[str, float, float], list[Next]]:
    """For each name and its old and new limit, the branches affected, those below it first."""
    moves = defaultdict(list)
    for following in sorted(shared, key=lambda n: not any(b.upper for b in _bounds(new[n]))):
        for before, after in _moved(old[following], new[following]):
            moves[before.name, before.limit, after.limit].append(following)
    return moves


def _finding(
    event: str, was: _Version, now: _Version, severity: Severity, affected: list[Next], ending: str
) -> Finding:
    model = now.model
    rows = tuple(
        (side, f"{_label(model, following)} with {guards[following] or 'any values'}")
        for following in affected
        for side, guards in (("was", was.branches[event]), ("now", now.branches[event]))
    )
    message = f"{_label(model, affected[0])} follows {model.label(event)} with {ending}"
    site = model.subject.site
    return Finding("guard", severity, model.title, message, model.name, site, details=rows)


def _label(model: Model, following: Next) -> str:
    return "the end" if following is None else model.label(following)


def _bounds(guard: Guard | None) -> list[Bound]:
    cases = guard.cases if guard else ()
    bounds = {condition for case in cases for condition in case if isinstance(condition, Bound)}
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
    paired = [(b.name, b.upper) for b in gone] == [(b.name, b.upper) for b in come]
    return zip(gone, come, strict=True) if paired else []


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
