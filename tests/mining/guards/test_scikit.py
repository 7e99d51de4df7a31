from random import Random

import msgspec
import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from callshape.analyzer.core.classifiers import Classifier, Indicator, Scaled
from callshape.analyzer.mining.guards import scikit
from callshape.analyzer.mining.guards.columns import Column, columns_of
from callshape.analyzer.mining.guards.examples import Examples

ORIGINALS = {
    "bayes": GaussianNB(),
    "neighbours": KNeighborsClassifier(scikit.VOTERS),
    "boosting": AdaBoostClassifier(random_state=0),
}


def rows(random, count):
    return [{"n": random.gauss(5, 2), "role": random.choice("abc")} for _ in range(count)]


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_saved_classifier_predicts_what_scikit_learn_does(name):
    random, features = Random(1), (Scaled("n", 5, 2), Indicator("role", "a"))
    seen, unseen = rows(random, 150), rows(random, 200)
    labels = ["x" if row["role"] == "a" else "yz"[row["n"] > random.gauss(5, 1)] for row in seen]
    points, new = ([tuple(f.measure(row) for f in features) for row in r] for r in (seen, unseen))
    saved = msgspec.json.encode(scikit.FITS[name](features, points, labels))
    loaded = msgspec.json.decode(saved, type=Classifier)
    expected = ORIGINALS[name].fit(points, labels).predict(new)
    assert list(map(loaded.predict, unseen)) == list(expected)


@pytest.mark.parametrize("name", ORIGINALS)
def test_no_classifier_is_kept_for_noise(name):
    random = Random(1)
    examples = Examples(columns_of(rows(random, 120)), Column.of(random.choices("xy", k=120)))
    assert [leaf.case for leaf in scikit.classify(name, examples, np.arange(120))] == [()]


@pytest.mark.parametrize("name", ORIGINALS)
def test_missing_and_huge_values_are_no_obstacle(name):
    values = [{"n": n} for n in (None, float("nan"), 10**400, float("inf"), "many")] * 12
    labels = ["none", "none", "huge", "huge", "none"] * 12
    values += [{"n": 0}] * 12
    examples = Examples(columns_of(values), Column.of(labels + ["zero"] * 12))
    leaves = scikit.classify(name, examples, np.arange(72))
    assert len(leaves) > 1
    assert all(c.holds(values[row]) for (c,), members in leaves for row in members)
