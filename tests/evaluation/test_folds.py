from collections import Counter
from random import Random

from callshape.analyzer.core.traces import Trace
from callshape.analyzer.evaluation.folds import make_folds


def traces(seed, count=40):
    random = Random(seed)
    words = [random.choices("abc", k=random.randint(1, 4)) for _ in range(count)]
    return [
        Trace(str(n), tuple(word), values=tuple({"x": random.randrange(2)} for _ in word))
        for n, word in enumerate(words)
    ]


def steps(trace):
    return [(event, values["x"]) for event, values in zip(trace.events, trace.values, strict=True)]


def test_each_trace_is_held_out_once_and_never_trained_on_then():
    folds = make_folds(real := traces(1), 5, ["swapped"], [], seed=1)
    assert sorted(t.id for fold in folds for t in fold.held_out) == sorted(t.id for t in real)
    for fold in folds:
        assert sorted(t.id for t in fold.training + fold.held_out) == sorted(t.id for t in real)


def test_no_negative_that_is_made_or_borrowed_equals_a_real_trace():
    folds = make_folds(real := traces(1), 5, ["shuffled", "swapped", "values"], traces(2), seed=1)
    made = [(kind, t) for fold in folds for kind, some in fold.negatives.items() for t in some]
    assert {kind for kind, _ in made} == {"shuffled", "swapped", "values", "foreign"}
    assert not any(steps(trace) in map(steps, real) for _, trace in made)


def test_each_change_does_only_what_it_says():
    real = traces(1)
    for fold in make_folds(real, 5, ["shuffled", "swapped", "values"], [], seed=1):
        for kind, changed in (("shuffled", {2, 3, 4}), ("swapped", {2}), ("values", {1})):
            for trace in fold.negatives[kind]:
                new, old = steps(trace), steps(original := real[int(trace.id)])
                assert sum(a != b for a, b in zip(new, old, strict=True)) in changed
                if kind == "values":
                    assert trace.events == original.events
                else:
                    assert Counter(new) == Counter(old)
