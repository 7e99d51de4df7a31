"""The ways to split examples by their values: limits, sets of values, and comparisons."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from callshape.analyzer.core.guards import Among, Bound, Comparison, Relation, literal
from callshape.analyzer.core.traces import Value
from callshape.analyzer.mining.guards.columns import Column, Ints
from callshape.analyzer.mining.guards.examples import Examples, Leaf, Lengths, Rows

LABELS_TRIED = 8  # a set of values is sought for each of the most common labels
PAIRS_TRIED = 24  # further pairs of values are first ranked on a sample of the rows
NAMES_PAIRED = 100
SAMPLE = 100
DECIMALS = 6  # of a length that count, so that no tie falls by a processor's rounding
OPPOSITES: tuple[tuple[Relation, Relation], ...] = (">", "<="), ("<", ">="), ("==", "!=")


class Split(NamedTuple):
    branches: list[Leaf]
    cost: float  # of saying which split this is


def candidates(examples: Examples, rows: Rows) -> list[Split]:
    """The best split of each kind, for each value and each pair of values."""
    names = [name for name, column in examples.columns.items() if _varies(column.codes[rows])]
    pairs = [] if examples.wary else list(combinations(names[:NAMES_PAIRED], 2))
    which = math.log(len(names) + len(pairs) or 1) + examples.margin(rows)
    splits = [s for name in names for by in (_limits, _sets) for s in by(examples, rows, name)]
    for pair in _promising(examples, rows, pairs):
        splits += _comparisons(examples, rows, *pair)
    return [Split(branches, cost + which) for branches, cost in splits]


def length(examples: Examples, split: Split) -> float:
    return split.cost + sum(examples.length(branch.rows) for branch in split.branches)


def _varies(array: np.ndarray[Any, Any]) -> bool:
    return bool(np.count_nonzero(array != array[:1]))


def _cuts(examples: Examples, rows: Rows, keys: Ints) -> tuple[Rows, Ints, Lengths]:
    """The rows in order of their keys, the places where the key changes, and the cut at each."""
    order = keys.argsort(kind="stable")
    rows, keys = rows[order], keys[order]
    [last] = (keys[1:] != keys[:-1]).nonzero()
    return rows, last + 1, examples.cuts(rows)[last]


def _least(lengths: Lengths) -> int:
    return int(lengths.round(DECIMALS).argmin())


def _numbers(examples: Examples, rows: Rows, name: str) -> tuple[Rows, list[Leaf]]:
    """The rows that hold a number. If only some do, also a branch for the others."""
    column = examples.columns[name]
    if column.numbers == len(column.levels):
        return rows, []
    numeric = column.codes[rows] < column.numbers
    if not _varies(numeric):
        return rows[numeric], []
    others = rows[~numeric]
    return rows[numeric], [Leaf((Among(name, tuple(column.part(others).levels)),), others)]


def _limits(examples: Examples, rows: Rows, name: str) -> Iterator[Split]:
    column: Column[Any] = examples.columns[name]
    numbers, others = _numbers(examples, rows, name)
    if not _varies(codes := column.codes[numbers]):
        return
    numbers, places, cuts = _cuts(examples, numbers, codes)
    cut = places[_least(cuts)]
    low, high = column[numbers[cut - 1]], column[numbers[cut]]
    if len(cuts) > 1 or not (isinstance(low, bool) and isinstance(high, bool)):
        below, above = _bounds(name, low, high)
        branches = [Leaf((below,), numbers[:cut]), Leaf((above,), numbers[cut:]), *others]
        yield Split(branches, math.log(len(cuts)) + len(others))


def _bounds(name: str, low: float, high: float) -> tuple[Bound, Bound]:
    """Two opposite bounds that part neighbouring values, at the roundest number that does."""
    ends = [end + 0 for end in (low, high) if abs(end) != math.inf] or [0]  # no True, no -0.0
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
    column = examples.columns[name]
    if not len(nameable := column.nameable(rows)):
        return
    numbers = np.setdiff1d(rows, nameable, assume_unique=True)
    cost, values, cut, branches = _best_set(examples, column.part(nameable), nameable, numbers)
    # The side with more distinct values also takes those that were never seen.
    named, (inside, outside) = values[:cut], branches
    if not len(numbers) and _simpler(values[cut:], named):
        named, inside, outside = values[cut:], outside, inside
    among = Among(name, tuple(named))
    rest = Among(name, among.choices, negated=True)
    if not len(numbers) and all(isinstance(value, bool) for value in values):
        rest = Among(name, (not named[0],))
    yield Split([Leaf((among,), inside), Leaf((rest,), outside)], cost)


def _best_set(
    examples: Examples, part: Column[Value], nameable: Rows, numbers: Rows
) -> tuple[float, list[Value], int, list[Rows]]:
    """Order the values by how often a label goes with them, and cut that order (Breiman).

    The numbers stay last. Gives the cost, the order, the cut, and the rows on either side.
    """
    rows, kinds = np.concatenate([nameable, numbers]), len(part.levels)
    groups = np.concatenate([part.codes, np.full(len(numbers), kinds)])
    costs = _costs_of_sets(kinds + bool(len(numbers)))
    labels, sizes = examples.labels.codes[nameable], np.bincount(part.codes)
    options = []
    for label in examples.commonest(rows)[:LABELS_TRIED]:
        shares = np.bincount(part.codes[labels == label], minlength=kinds) / sizes
        for sign in (1, -1) if len(numbers) else (1,):
            order = (sign * shares).argsort(kind="stable")
            ranks = np.append(order.argsort(), kinds).astype(part.codes.dtype)
            ordered, places, cuts = _cuts(examples, rows, ranks[groups])
            at = _least(cuts + costs)
            options.append((cuts[at] + costs[at], at, order, np.split(ordered, [places[at]])))
    _, at, order, branches = options[_least(np.array([option[0] for option in options]))]
    return float(costs[at]), part.values(order), at + 1, branches


def _costs_of_sets(groups: int) -> Lengths:
    """Of naming a size and then a set of that size, for each size from 1 to all but one."""
    sizes = np.arange(1, groups)
    costs: Lengths = math.log(groups - 1) + np.log((groups + 1 - sizes) / sizes).cumsum()
    return costs


def _simpler(one: Sequence[Value], other: Sequence[Value]) -> bool:
    """Whether one set is the better to name: the smaller, or else the one with None."""
    if len(one) != len(other):
        return len(one) < len(other)
    return None in one or (None not in other and min(map(literal, one)) < min(map(literal, other)))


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
    left, right = examples.ranks[name], examples.ranks[other]
    numbers, others = _numbers(examples, rows, name)
    numbers, more = _numbers(examples, numbers, other)
    not_others = tuple(Among(name, c.choices, True) for (c,), _ in others if isinstance(c, Among))
    others += [Leaf(not_others + case, held) for case, held in more]
    greater, less = left[numbers] > right[numbers], left[numbers] < right[numbers]
    equal = left[rows] == right[rows]
    column = examples.columns[name]
    if not _varies(shared := column.codes[rows[equal]]) or column.levels[shared.max()] is None:
        equal[:] = False  # that says no more than a test of one value would
    if not np.count_nonzero(less == greater):
        less[:] = False  # without ties, it is the same split as `greater`
    sides = [(greater, numbers, others), (less, numbers, others), (equal, rows, [])]
    for (relation, opposite), (holds, scope, rest) in zip(OPPOSITES, sides, strict=True):
        if _varies(holds):
            holding = Leaf((Comparison(name, relation, other),), scope[holds])
            failing = Leaf((Comparison(name, opposite, other),), scope[~holds])
            yield Split([holding, failing, *rest], math.log(len(OPPOSITES)))
