"""What classifiers learn from, what they give back, and how their worth is counted.

Worth is description length, in nats: a classifier is kept only if it shortens the labels by
more than it takes to write the classifier down. That keeps guards off values that are noise.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from math import lgamma, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from callshape.analyzer.core.guards import Case
from callshape.analyzer.core.traces import Value, Values
from callshape.analyzer.mining.guards.columns import Column, Ints

MARGIN, WARY_MARGIN = 1, 8  # nats that a split must save, beyond its own cost
MOST_LEVELS = 16  # distinct values of one name, for it to be a state rather than a measurement

Rows = Ints  # indices of examples
Lengths = NDArray[np.float64]


class Leaf(NamedTuple):
    """The examples for which some conditions hold. The leaves of a classifier never overlap."""

    case: Case
    rows: Rows


class Examples:
    """The uses of one event: the values of each, and a label to predict from them."""

    def __init__(
        self, columns: Mapping[str, Column[Value]], labels: Column[str], wary: bool = False
    ) -> None:
        self.labels = labels
        self.wary = wary  # if so, splits need strong evidence, and test one state-like value
        self.columns = {
            n: c for n, c in columns.items() if not wary or len(c.levels) <= MOST_LEVELS
        }
        # Half an example for each label, shared out as the labels are over all the examples.
        self._weight = len(labels.levels) / 2
        self._prior = self._weight * np.bincount(labels.codes) / len(labels.codes)

    def values(self, row: int) -> Values:
        return {name: column[row] for name, column in self.columns.items()}

    @cached_property
    def ranks(self) -> dict[str, Ints]:
        """The codes of all columns on one scale, so that they can be compared with each other."""
        scale = Column[Value].of([v for column in self.columns.values() for v in column.levels])
        ranks, start = {}, 0
        for name, column in self.columns.items():
            ranks[name] = scale.codes[start:][column.codes]
            start += len(column.levels)
        return ranks

    def count(self, rows: Rows) -> Counter[str]:
        counts = zip(self.labels.levels, self._tally(rows), strict=True)
        return Counter({name: n for name, n in counts if n})

    def commonest(self, rows: Rows) -> list[int]:
        """The codes of the labels that some rows have, from the commonest on."""
        tally = self._tally(rows)
        return sorted((c for c, n in enumerate(tally) if n), key=tally.__getitem__, reverse=True)

    def _tally(self, rows: Rows) -> list[int]:
        tally: list[int] = np.bincount(self.labels.codes[rows], minlength=len(self._prior)).tolist()
        return tally

    def length(self, rows: Rows) -> float:
        """The length of the labels of some rows, under a Dirichlet prior."""
        counts = zip(self._tally(rows), self._prior.tolist(), strict=True)
        saved = sum(lgamma(n + prior) - lgamma(prior) for n, prior in counts if n)
        return lgamma(len(rows) + self._weight) - lgamma(self._weight) - saved

    def cuts(self, rows: Rows) -> Lengths:
        """For each row, how the `length` changes if those after it are described apart.

        Moving a row from the right part to the left multiplies the chance of the labels by the
        odds of its label on the left, and divides it by those on the right.
        """
        labels, places = self.labels.codes[rows], np.arange(len(rows))
        counts = np.bincount(labels)
        left = np.empty_like(places)  # how many earlier rows have the same label
        left[labels.argsort(kind="stable")] = places - (counts.cumsum() - counts).repeat(counts)
        right, prior, sizes = counts[labels] - 1 - left, self._prior[labels], places + self._weight
        changes: Lengths = np.log(sizes * (right + prior) / (sizes[::-1] * (left + prior)))
        return changes.cumsum()

    def margin(self, rows: Rows) -> float:
        """What a split of these rows must save. With many rows, real effects save plenty."""
        return (WARY_MARGIN if self.wary else MARGIN) + log(len(rows)) / 2


Classify = Callable[[Examples, Rows], list[Leaf]]
