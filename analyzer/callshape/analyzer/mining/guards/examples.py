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

Rows = list[int]  # indices of examples


class Leaf(NamedTuple):
    """The examples for which some conditions hold. The leaves of a classifier never overlap."""

    case: Case
    rows: Rows


class Examples:
    """The uses of one event: the values of each, and a label to predict from them."""

    def __init__(self, values: Sequence[Values], labels: Sequence[str], doubt: float = 1) -> None:
        self.values, self.labels = values, labels
        self.doubt = doubt  # how many nats a classifier must save, beyond its own cost
        names = sorted({name for row in values for name in row})
        self.columns = {name: [value_of(row, name) for row in values] for name in names}
        self._prior = 1 / len(set(labels))

    def count(self, rows: Iterable[int]) -> Counter[str]:
        return Counter(map(self.labels.__getitem__, rows))

    def length(self, rows: Rows) -> float:
        """The length of the labels of some rows, under a sparse Dirichlet prior."""
        prior = self._prior
        saved = sum(lgamma(n + prior) - lgamma(prior) for n in self.count(rows).values())
        return lgamma(len(rows) + 1) - saved

    def lengths(self, rows: Rows) -> list[float]:
        """The `length` of each prefix of the rows, from the empty one on."""
        weights = dict.fromkeys(self.count(rows), self._prior)
        total, lengths = 0.0, [0.0]
        for size, label in enumerate(map(self.labels.__getitem__, rows), 1):
            total += log(size / weights[label])
            weights[label] += 1
            lengths.append(total)
        return lengths

    def margin(self, rows: Rows) -> float:
        """What a split of these rows must save. With many rows, real effects save plenty."""
        return self.doubt + log(len(rows)) / 2


Classify = Callable[[Examples, Rows], list[Leaf]]
