from collections import Counter
from random import Random

import pytest

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.evaluation.accuracy import measure
from callshape.analyzer.evaluation.walks import Walker, random_automaton


def automaton(edges, *accepting):
    moves = [(int(edge[0]), edge[1], int(edge[2]), 0) for edge in edges.split()]
    return Automaton.build(0, dict.fromkeys(accepting, 0), moves)


def taken(automaton, traces):
    uses = Counter()
    for trace in traces:
        state = 0
        for event in trace:
            [transition] = automaton.out[state][event]
            uses[transition], state = uses[transition] + 1, transition.target
        assert state in automaton.accepting
    return [uses[transition] for transition in automaton.transitions]


@pytest.mark.parametrize("seed", range(10))
def test_random_models_have_the_papers_shape_and_are_covered_twice(seed):
    model = random_automaton(20, Random(seed))
    assert model.size == 20
    assert all(len(out) <= 3 for out in model.out)
    assert set(model.accepting) == {state for state, out in enumerate(model.out) if not out}
    assert min(taken(model, Walker(model, Random(seed)).cover(2))) >= 2


def test_transitions_that_chance_would_never_reach_are_covered_too():
    edges = [edge for n in range(60) for edge in ((n, "on", n + 1, 0), (n, "back", 0, 0))]
    lock = Automaton.build(0, {0: 0, 60: 0}, edges)
    assert min(taken(lock, Walker(lock, Random(0)).cover(2))) >= 2


def test_a_walk_that_would_hardly_ever_end_is_led_to_an_end():
    edges = [edge for n in range(60) for edge in ((n, "on", n + 1, 0), (n, "back", 0, 0))]
    lock = Automaton.build(0, {60: 0}, edges)
    assert lock.accepts(Walker(lock, Random(0)).walk())


def test_precision_and_recall_are_the_shares_of_walks_that_the_other_accepts():
    reference = automaton("0a1 0b1 0c1 0d1", 1)
    accuracy = measure(automaton("0a1 0x1", 1), reference, seed=1)
    assert accuracy.precision == pytest.approx(1 / 2, abs=0.04)
    assert accuracy.recall == pytest.approx(1 / 4, abs=0.04)
    assert accuracy.spurious == ("x",)


def test_the_figures_depend_on_the_language_and_not_on_the_states():
    reference = automaton("0a1 1b2", 2)
    deterministic, other = automaton("0a1 1b2 1c2", 2), automaton("0a1 0a2 0a3 1b4 2b4 3c4", 4)
    assert measure(deterministic, reference, 1) == measure(other, reference, 1)
