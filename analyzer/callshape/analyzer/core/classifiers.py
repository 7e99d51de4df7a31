"""Fitted classifiers as plain data, so that a saved model needs no library to apply them."""

import math
from collections import Counter
from collections.abc import Sequence
from heapq import nsmallest

from msgspec import Struct

from callshape.analyzer.core.traces import Value, Values

Point = tuple[float, ...]
FARTHEST = 1e30  # fits the 32-bit floats of scikit-learn's trees, and its square a double


def clamped(number: float) -> float:
    return float(max(-FARTHEST, min(FARTHEST, number)))


class Scaled(Struct, frozen=True, tag="scaled"):
    """A number, in standard deviations from the mean. Anything else counts as the mean."""

    name: str
    mean: float
    deviation: float

    def measure(self, values: Values) -> float:
        value = values.get(self.name)
        if not isinstance(value, int | float) or value != value:
            return 0.0
        return clamped((clamped(value) - self.mean) / self.deviation)


class Indicator(Struct, frozen=True, tag="indicator"):
    """1 for one particular value, and 0 for any other."""

    name: str
    value: Value

    def measure(self, values: Values) -> float:
        value = values.get(self.name)
        return float((value if value == value else None) == self.value)


Feature = Scaled | Indicator


class _Fitted(Struct, frozen=True, cache_hash=True, tag=str.lower):
    features: tuple[Feature, ...]
    labels: tuple[str, ...]

    def scores(self, point: Point) -> Sequence[float]:
        """For each label, how well it suits the point."""
        raise NotImplementedError

    def predict(self, values: Values) -> str:
        scores = self.scores(tuple(feature.measure(values) for feature in self.features))
        return self.labels[scores.index(max(scores))]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(feature.name for feature in self.features))

    def __str__(self) -> str:
        return f"{type(self).__name__.lower()}({', '.join(self.names)})"


class Bayes(_Fitted, frozen=True):
    """Gaussian naive Bayes. Each field has one entry for each label."""

    priors: tuple[float, ...]
    means: tuple[Point, ...]
    variances: tuple[Point, ...]

    def scores(self, point: Point) -> Sequence[float]:
        return [
            2 * math.log(prior)
            - sum(math.log(v) + (x - m) ** 2 / v for x, m, v in zip(point, *normal, strict=True))
            for prior, *normal in zip(self.priors, self.means, self.variances, strict=True)
        ]


class Neighbours(_Fitted, frozen=True):
    """A vote among the nearest examples."""

    voters: int
    examples: tuple[tuple[Point, int], ...]  # each with the index of its label

    def scores(self, point: Point) -> Sequence[float]:
        nearest = nsmallest(self.voters, self.examples, key=lambda e: math.dist(e[0], point))
        votes = Counter(label for _, label in nearest)
        return [votes[label] for label in range(len(self.labels))]


class Stump(Struct, frozen=True, array_like=True):
    feature: int
    threshold: float
    below: int  # the label that it votes for, up to the threshold
    above: int
    weight: float


class Boosting(_Fitted, frozen=True):
    """A weighted vote among decision stumps."""

    stumps: tuple[Stump, ...]

    def scores(self, point: Point) -> Sequence[float]:
        votes = [0.0] * len(self.labels)
        for stump in self.stumps:
            below = point[stump.feature] <= stump.threshold
            votes[stump.below if below else stump.above] += stump.weight
        return votes


Classifier = Bayes | Neighbours | Boosting
