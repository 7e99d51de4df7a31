"""From the leaves of a classifier to a short guard that holds in those leaves and in no other."""

from bisect import bisect_left
from collections.abc import Sequence

from callshape.analyzer.core.guards import (
    Among,
    Bound,
    Case,
    Comparison,
    Condition,
    Guard,
    Prediction,
    is_number,
    literal,
)

_SIGNS = {"<": "<", "<=": "<=", "==": "=", "!=": "<>", ">=": ">=", ">": ">"}


def guard_for(inside: Sequence[Case], outside: Sequence[Case]) -> Guard | None:
    """A guard that holds wherever one of `inside` does, and nowhere that one of `outside` does."""
    if not outside:
        return None
    bounds = {c for case in (*inside, *outside) for c in case if isinstance(c, Bound)}
    cases = _joined([_widened(case, outside, bounds) for case in inside])
    kept: list[Case] = []
    for case in sorted(cases, key=lambda case: (len(case), [str(c) for c in case])):
        if not any(set(wider) <= set(case) for wider in kept):
            kept.append(case)
    return Guard(tuple(kept))


def tightened(case: Case) -> Case:
    """A path down a tree, with the last bound of each kind and one sorted set for each value."""
    kept: dict[object, Condition] = {}
    for condition in case:
        key: object = condition
        if isinstance(condition, Bound):
            key = condition.name, condition.upper
        elif isinstance(condition, Among):
            key = condition.name
            earlier = kept.get(key)
            condition = _both(earlier if isinstance(earlier, Among) else condition, condition)
        kept[key] = condition
    return tuple(kept.values())


def _negation(among: Among) -> Among:
    return Among(among.name, among.choices, not among.negated)


def _both(one: Among, other: Among) -> Among:
    negated = one.negated and other.negated
    choices = {*one.choices, *other.choices}
    for among in () if negated else (one, other):
        choices = choices - set(among.choices) if among.negated else choices & set(among.choices)
    return Among(one.name, tuple(sorted(choices, key=literal)), negated)


def _joined(cases: Sequence[Case]) -> list[Case]:
    """Make one case of those that differ only in their last set: `a == 1 or a == 2`."""
    joined: dict[object, Case] = {}
    for case in cases:
        last = case[-1]
        key = (case[:-1], last.name) if isinstance(last, Among) else case
        if isinstance(last, Among) and isinstance(earlier := joined.get(key, case)[-1], Among):
            last = _negation(_both(_negation(earlier), _negation(last)))
        joined[key] = (*case[:-1], last)
    return list(joined.values())


def _widened(case: Case, outside: Sequence[Case], bounds: set[Bound]) -> Case:
    """Drop or loosen each condition that is not needed to keep the outside out."""
    kept = list(case)
    for condition in case:
        others = [c for c in kept if c != condition]
        near = [o for o in outside if not exclusive(others, o)]
        if not near:
            kept = others
        elif isinstance(condition, Bound):
            kept[kept.index(condition)] = _loosest(condition, near, bounds)
    return tuple(kept)


def _loosest(bound: Bound, outside: Sequence[Case], bounds: set[Bound]) -> Bound:
    """Of the bounds of its kind, the loosest that keeps the outside out, as it does itself."""
    alike = (b for b in bounds if (b.name, b.upper) == (bound.name, bound.upper))
    ordered = sorted(alike, key=_looseness)

    def leaks(looser: Bound) -> bool:
        return not all(exclusive([looser], case) for case in outside)

    return ordered[bisect_left(ordered, True, ordered.index(bound) + 1, key=leaks) - 1]


def _looseness(bound: Bound) -> tuple[float, bool, str]:
    return bound.limit if bound.upper else -bound.limit, "=" in bound.relation, str(bound.gap)


def exclusive(one: Sequence[Condition], other: Sequence[Condition]) -> bool:
    """Whether two cases plainly cannot hold together."""
    return any(_clash(a, b) for a in one for b in other)


def _clash(one: Condition, other: Condition) -> bool:
    if isinstance(other, Among) and not other.negated:
        one, other = other, one
    match one, other:
        case Among(name, choices, False), Among() | Bound() if other.name == name:
            return not any(other.holds({name: choice}) for choice in choices)
        case Among(name, choices, False), Comparison(left, relation, right):
            ordered = relation not in ("==", "!=") and name in (left, right)
            return ordered and not any(map(is_number, choices))
        case Bound(), Bound() if one.name == other.name and one.upper != other.upper:
            return not (one.holds({one.name: other.limit}) and other.holds({one.name: one.limit}))
        case Comparison(), Comparison() if (one.name, one.other) == (other.name, other.other):
            return set(_SIGNS[one.relation]).isdisjoint(_SIGNS[other.relation])
        case Prediction(), Prediction():
            return one.classifier == other.classifier and one.label != other.label
    return False
