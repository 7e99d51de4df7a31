"""What classifiers learn from, what they give back, and how their worth is counted.

Worth is description length, in nats: a classifier is kept only if it shortens the labels by
more than it takes to write the classifier down. That keeps guards off values that are noise.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from math import lgamma, log
from typing import NamedTuple

from callshape.analyzer.core.guards import Case, value_of
from callshape.analyzer.core.traces import Values

MARGIN, WARY_MARGIN = 1, 8  # nats that a split must save, beyond its own cost
MOST_LEVELS = 16  # distinct values of one name, for it to be a state rather than a measurement

Rows = list[int]  # indices of examples


class Leaf(NamedTuple):
    """The examples for which some conditions hold. The leaves of a classifier never overlap."""

    case: Case
    rows: Rows


class Examples:
    """The uses of one event: the values of each, and a label to predict from them."""

    def __init__(self, values: Sequence[Values], labels: Sequence[str], wary: bool = False) -> None:
        self.values, self.labels = values, labels
        self.wary = wary  # if so, splits need strong evidence, and test one state-like value
        names = sorted({name for row in values for name in row})
        self.columns = {name: [value_of(row, name) for row in values] for name in names}
        if wary:
            self.columns = {n: c for n, c in self.columns.items() if len(set(c)) <= MOST_LEVELS}
        # Half an example for each label, shared out as the labels are over all the examples.
        counts = Counter(labels)
        self._weight = len(counts) / 2
        self._prior = {label: self._weight * n / len(labels) for label, n in counts.items()}

    def count(self, rows: Iterable[int]) -> Counter[str]:
        return Counter(map(self.labels.__getitem__, rows))

    def length(self, rows: Rows) -> float:
        """The length of the labels of some rows, under a Dirichlet prior."""
        prior, counts = self._prior, self.count(rows)
        saved = sum(lgamma(n + prior[label]) - lgamma(prior[label]) for label, n in counts.items())
        return lgamma(len(rows) + self._weight) - lgamma(self._weight) - saved

    def lengths(self, rows: Rows) -> list[float]:
        """The `length` of each prefix of the rows, from the empty one on."""
        weights = dict(self._prior)
        total, lengths = 0.0, [0.0]
        for size, label in enumerate(map(self.labels.__getitem__, rows)):
            total += log((size + self._weight) / weights[label])
            weights[label] += 1
            lengths.append(total)
        return lengths

    def margin(self, rows: Rows) -> float:
        """What a split of these rows must save. With many rows, real effects save plenty."""
        return (WARY_MARGIN if self.wary else MARGIN) + log(len(rows)) / 2


Classify = Callable[[Examples, Rows], list[Leaf]]
