"""The ways to split examples by their values: limits, sets of values, and comparisons."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, combinations
from typing import Any, NamedTuple

from callshape.analyzer.core.guards import Among, Bound, Comparison, Relation, is_number, literal
from callshape.analyzer.core.traces import Value
from callshape.analyzer.mining.guards.examples import Examples, Leaf, Rows

LABELS_TRIED = 8  # a set of values is sought for each of the most common labels
PAIRS_TRIED = 24  # further pairs of values are first ranked on a sample of the rows
NAMES_PAIRED = 100
SAMPLE = 100
OPPOSITES: tuple[tuple[Relation, Relation], ...] = (">", "<="), ("<", ">="), ("==", "!=")


class Split(NamedTuple):
    branches: list[Leaf]
    cost: float  # of saying which split this is


def candidates(examples: Examples, rows: Rows) -> list[Split]:
    """The best split of each kind, for each value and each pair of values."""
    columns = examples.columns
    names = [name for name in columns if len({columns[name][row] for row in rows}) > 1]
    pairs = [] if examples.wary else list(combinations(names[:NAMES_PAIRED], 2))
    which = math.log(len(names) + len(pairs) or 1) + examples.margin(rows)
    splits = [s for name in names for by in (_limits, _sets) for s in by(examples, rows, name)]
    for pair in _promising(examples, rows, pairs):
        splits += _comparisons(examples, rows, *pair)
    return [Split(branches, cost + which) for branches, cost in splits]


def length(examples: Examples, split: Split) -> float:
    return split.cost + sum(examples.length(branch.rows) for branch in split.branches)


def _cuts(examples: Examples, groups: Sequence[Rows]) -> list[float]:
    """For each place between two groups, the length of the labels when they are cut there."""
    rows = [row for group in groups for row in group]
    left, right = examples.lengths(rows), examples.lengths(rows[::-1])
    return [left[size] + right[len(rows) - size] for size in accumulate(map(len, groups[:-1]))]


def _by_value(column: Sequence[Value], rows: Rows) -> dict[Any, Rows]:
    groups = defaultdict(list)
    for row in rows:
        groups[column[row]].append(row)
    return groups


def _among(name: str, choices: Sequence[Value], negated: bool = False) -> Among:
    return Among(name, tuple(sorted(choices, key=literal)), negated)


def _numbers(examples: Examples, rows: Rows, name: str) -> tuple[Rows, list[Leaf]]:
    """The rows that hold a number, and a branch for all others if there are any."""
    column = examples.columns[name]
    others = [row for row in rows if not is_number(column[row])]
    if not others:
        return rows, []
    branch = Leaf((_among(name, list(_by_value(column, others))),), others)
    return [row for row in rows if is_number(column[row])], [branch]


def _limits(examples: Examples, rows: Rows, name: str) -> Iterator[Split]:
    numbers, others = _numbers(examples, rows, name)
    groups = _by_value(examples.columns[name], numbers)
    if len(groups) < 2 or all(isinstance(value, bool) for value in groups):
        return
    values = sorted(groups)
    cuts = _cuts(examples, [groups[value] for value in values])
    cut = cuts.index(min(cuts)) + 1
    sides = zip(
        _bounds(name, *values[cut - 1 : cut + 1]), (values[:cut], values[cut:]), strict=True
    )
    branches = [Leaf((bound,), [row for v in side for row in groups[v]]) for bound, side in sides]
    yield Split(branches + others, math.log(len(cuts)) + len(others))


def _bounds(name: str, low: float, high: float) -> tuple[Bound, Bound]:
    """Two opposite bounds that part neighbouring values, at the roundest number that does."""
    ends = [+end for end in (low, high) if abs(end) != math.inf] or [0]  # +True is 1
    gap, limit = (ends[0], ends[-1]), _roundest(ends[0], ends[-1])
    if limit == high:
        return Bound(name, "<", limit, gap), Bound(name, ">=", limit, gap)
    return Bound(name, "<=", limit, gap), Bound(name, ">", limit, gap)


def _roundest(low: float, high: float) -> float:
    """The number from `low` to `high` with the fewest digits; of several, the most central."""
    first, last = Fraction(repr(low)), Fraction(repr(high))
    if first <= 0 <= last:
        return 0
    step = Fraction(10) ** len(str(int(max(-first, last))))
    while math.ceil(first / step) > math.floor(last / step):
        step /= 10
    number = (math.ceil(first / step) + math.floor(last / step)) // 2 * step
    limit = int(number) if number.denominator == 1 else float(number)
    return max(low, min(limit, high), key=lambda candidate: (candidate, candidate is limit))


def _sets(examples: Examples, rows: Rows, name: str) -> Iterator[Split]:
    """Order the values by how often a label goes with them, and cut that order (Breiman)."""
    groups = _by_value(examples.columns[name], rows)
    # Numbers have limits, and an infinite one could not be saved as a choice.
    nameable = [v for v in groups if isinstance(v, bool) or not is_number(v)]
    if not nameable:
        return
    counts = {value: examples.count(groups[value]) for value in sorted(nameable, key=literal)}
    numbers = [row for value, group in groups.items() if value not in counts for row in group]
    labels = examples.count(rows)
    options = []
    for label in sorted(sorted(labels), key=labels.__getitem__, reverse=True)[:LABELS_TRIED]:
        for sign in (1, -1) if numbers else (1,):
            order = sorted(counts, key=lambda v: sign * counts[v][label] / len(groups[v]))
            parts = [groups[value] for value in order] + [numbers] * bool(numbers)
            for cut, total in enumerate(_cuts(examples, parts), 1):
                cost = math.log(len(parts) - 1) + log_choose(len(parts), cut)
                options.append((total + cost, cost, cut, order))
    _, cost, cut, order = min(options, key=lambda option: option[0])
    # The side with more distinct values also takes those that were never seen.
    named = order[:cut] if numbers else min(order[:cut], order[cut:], key=_rank)
    chosen = {row for value in named for row in groups[value]}
    rest = _among(name, named, negated=True)
    if all(isinstance(value, bool) for value in groups):
        rest = Among(name, (not named[0],))
    inside = Leaf((_among(name, named),), sorted(chosen))
    yield Split([inside, Leaf((rest,), [row for row in rows if row not in chosen])], cost)


def _rank(values: Sequence[Value]) -> tuple[int, bool, str]:
    return len(values), None not in values, min(map(literal, values))


def log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def _promising(
    examples: Examples, rows: Rows, pairs: list[tuple[str, str]]
) -> list[tuple[str, str]]:
    if len(pairs) <= PAIRS_TRIED:
        return pairs
    sample = rows[:: len(rows) // SAMPLE + 1]

    def best(pair: tuple[str, str]) -> float:
        splits = _comparisons(examples, sample, *pair)
        return min((length(examples, split) for split in splits), default=math.inf)

    return sorted(pairs, key=best)[:PAIRS_TRIED]


def _comparisons(examples: Examples, rows: Rows, name: str, other: str) -> Iterator[Split]:
    left: Sequence[Any] = examples.columns[name]
    right: Sequence[Any] = examples.columns[other]
    numbers, others = _numbers(examples, rows, name)
    numbers, more = _numbers(examples, numbers, other)
    not_others = tuple(_among(name, c.choices, True) for (c,), _ in others if isinstance(c, Among))
    others += [Leaf(not_others + case, held) for case, held in more]
    greater = {row for row in numbers if left[row] > right[row]}
    less = {row for row in numbers if left[row] < right[row]}
    equal = {row for row in rows if left[row] == right[row]}
    if len(shared := {left[row] for row in equal}) < 2 or None in shared:
        equal.clear()  # that says no more than a test of one value would
    sides = [(greater, numbers, others), (less, numbers, others), (equal, rows, [])]
    for (relation, opposite), (chosen, scope, rest) in zip(OPPOSITES, sides, strict=True):
        same_as_greater = relation == "<" and len(less) + len(greater) == len(numbers)
        if 0 < len(chosen) < len(scope) and not same_as_greater:
            holding = Leaf((Comparison(name, relation, other),), sorted(chosen))
            failing = [row for row in scope if row not in chosen]
            branches = [holding, Leaf((Comparison(name, opposite, other),), failing), *rest]
            yield Split(branches, math.log(len(OPPOSITES)))
