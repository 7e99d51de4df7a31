"""Classifiers from scikit-learn, fitted there and then copied out as data."""

import random
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean, pstdev
from typing import Any

import numpy as np

from callshape.analyzer.core import classifiers
from callshape.analyzer.core.classifiers import Classifier, Feature, Point, clamped
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.guards import Prediction, is_number, literal
from callshape.analyzer.mining.guards.columns import Column, groups
from callshape.analyzer.mining.guards.examples import Examples, Leaf, Rows

try:
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
except ImportError as error:
    raise CallshapeError("this classifier needs scikit-learn: pip install scikit-learn") from error

FOLDS = 3
INDICATORS = 30  # for each name, its most common values that are not numbers
VOTERS = 3
NEIGHBOURS_KEPT = 500  # every guard holds a copy of them

Fit = Callable[[tuple[Feature, ...], Sequence[Point], Sequence[str]], Classifier]


def classify(name: str, examples: Examples, rows: Rows) -> list[Leaf]:
    """One leaf for each predicted label, if the predictions also pay on unseen examples."""
    whole = [Leaf((), rows)]
    features = tuple(_features(examples, rows))
    if not features or len(rows) < 2 * FOLDS or len(examples.count(rows)) == 1:
        return whole

    values = {row: examples.values(row) for row in rows.tolist()}

    def fit(training: Sequence[int]) -> Classifier:
        points = [tuple(f.measure(values[row]) for f in features) for row in training]
        with warnings.catch_warnings(action="ignore"):
            return FITS[name](features, points, [examples.labels[row] for row in training])

    shuffled, held_out = random.Random(0).sample(list(values), len(rows)), dict[int, str]()
    for fold in range(FOLDS):
        classifier = fit([row for index, row in enumerate(shuffled) if index % FOLDS != fold])
        held_out |= {row: classifier.predict(values[row]) for row in shuffled[fold::FOLDS]}
    length = sum(examples.length(members) for members in _by_label(held_out).values())
    if length + examples.margin(rows) > examples.length(rows):
        return whole
    classifier = fit(shuffled)
    predicted = _by_label({row: classifier.predict(data) for row, data in values.items()})
    return [Leaf((Prediction(classifier, label),), members) for label, members in predicted.items()]


def _by_label(predictions: Mapping[int, str]) -> dict[str, Rows]:
    rows, labels = np.array(list(predictions)), Column[str].of(list(predictions.values()))
    return {label: rows[at] for label, at in zip(labels.levels, groups(labels.codes), strict=True)}


def _features(examples: Examples, rows: Rows) -> Iterator[Feature]:
    for name, column in examples.columns.items():
        values = column.values(column.codes[rows])
        numbers = [clamped(value) for value in values if is_number(value)]
        if numbers and (deviation := pstdev(numbers)):
            yield classifiers.Scaled(name, fmean(numbers), deviation)
        others = Counter(value for value in values if not is_number(value))
        for value in sorted(others, key=lambda v: (-others[v], literal(v)))[:INDICATORS]:
            if others[value] < len(rows):
                yield classifiers.Indicator(name, value)


def _bayes(
    features: tuple[Feature, ...], points: Sequence[Point], labels: Sequence[str]
) -> Classifier:
    fitted = GaussianNB().fit(points, labels)
    variances = fitted.var_.clip(min=1e-12)  # they are all 0 if the points are all alike
    return classifiers.Bayes(
        features,
        tuple(fitted.classes_.tolist()),
        tuple(fitted.class_prior_.tolist()),
        tuple(map(tuple, fitted.theta_.tolist())),
        tuple(map(tuple, variances.tolist())),
    )


def _neighbours(
    features: tuple[Feature, ...], points: Sequence[Point], labels: Sequence[str]
) -> Classifier:
    """Of many examples, keep first those beside another label: they draw the borders."""
    fitted = KNeighborsClassifier(VOTERS).fit(points, labels)
    names = fitted.classes_.tolist()
    around = fitted.kneighbors(n_neighbors=min(2 * VOTERS, len(points) - 1))[1].tolist()
    inland = [len({labels[i] for i in (row, *near)}) == 1 for row, near in enumerate(around)]
    border = sorted(range(len(points)), key=inland.__getitem__)[: NEIGHBOURS_KEPT // 2]
    kept = list(dict.fromkeys([*border, *range(len(points))]))[:NEIGHBOURS_KEPT]
    examples = tuple((points[row], names.index(labels[row])) for row in kept)
    return classifiers.Neighbours(features, tuple(names), VOTERS, examples)


def _boosting(
    features: tuple[Feature, ...], points: Sequence[Point], labels: Sequence[str]
) -> Classifier:
    try:
        fitted = AdaBoostClassifier(random_state=0).fit(points, labels)
    except ValueError:  # its way to say that no stump beats chance
        return classifiers.Boosting(features, (labels[0],), ())
    stumps = map(_stump, fitted.estimators_, fitted.estimator_weights_.tolist())
    return classifiers.Boosting(features, tuple(fitted.classes_.tolist()), tuple(stumps))


def _stump(estimator: Any, weight: float) -> classifiers.Stump:
    tree = estimator.tree_
    votes = [int(node.argmax()) for node in tree.value]
    below, above = votes[1:] or votes * 2  # a tree that found no split has only its root
    feature = max(0, int(tree.feature[0]))
    return classifiers.Stump(feature, float(tree.threshold[0]), below, above, weight)


FITS: dict[str, Fit] = {"bayes": _bayes, "neighbours": _neighbours, "boosting": _boosting}
