import random

import pytest

from brute_force import language, random_automaton
from callshape.analyzer.checking.models import language as module
from callshape.analyzer.checking.models.comparison import compare
from callshape.analyzer.checking.models.language import Routes, difference, without
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.traces import Subject


def a_at_distance(distance, extra=()):
    """Sequences with an `a` this far from their end: the classic case of exponential subsets."""
    edges = [(0, "a", 0, 1), (0, "b", 0, 1), (0, "a", 1, 1), *extra]
    edges += [(state, event, state + 1, 1) for state in range(1, distance) for event in "ab"]
    return Automaton.build(0, {distance: 1}, edges)


@pytest.mark.parametrize("seed", range(150))
def test_a_difference_has_the_sequences_of_one_side(seed):
    rng = random.Random(seed)
    a, b = random_automaton(rng, rng.randint(1, 5)), random_automaton(rng, rng.randint(1, 5))
    assert language(difference(a, b).automaton, 6) == language(a, 6) - language(b, 6)


@pytest.mark.parametrize("seed", range(60))
def test_a_difference_can_avoid_some_events_and_overlook_others(seed):
    rng = random.Random(seed)
    a, b = random_automaton(rng, 3, "abcx"), random_automaton(rng, 3, "abc")

    def shown(word):
        return tuple(event for event in word if event != "c")

    known = {shown(word) for word in language(b, 8)}
    expected = {w for w in language(a, 2) if "x" not in w and shown(w) not in known}
    assert language(difference(a, b, avoid={"x"}, hide={"c"}).automaton, 2) == expected
    assert language(without(b, {"c"}), 2) == {word for word in known if len(word) <= 2}


@pytest.mark.parametrize("seed", range(30))
def test_a_tour_of_a_deterministic_automaton_takes_every_transition(seed):
    rng = random.Random(seed)
    edges = [(state, event, rng.randrange(6), 1) for state in range(6) for event in "ab"]
    automaton = Automaton.build(0, {edges[0][2]: 1}, edges)
    tour = list(Routes(automaton).tour())
    taken = {(min(automaton.after(w[:i]).states), e) for w in tour for i, e in enumerate(w)}
    assert taken == {(t.source, t.event) for t in automaton.transitions}
    assert all(map(automaton.accepts, tour))
    assert tour == sorted(tour, key=len)


def test_a_model_equals_itself_however_nondeterministic_it_is():
    assert difference(a_at_distance(40), a_at_distance(40)) == (Automaton((), {}), True)


def test_past_the_budget_an_unknown_answer_is_refused_and_a_known_one_is_given(monkeypatch):
    monkeypatch.setattr(module, "ALTERNATIVES", 5000)
    plain, twin, wider = (
        [Model(Subject(), a_at_distance(40, extra))]
        for extra in ([], [(0, "a", "x", 1), ("x", "a", 0, 1)], [(0, "c", 40, 1)])
    )
    with pytest.raises(CallshapeError, match="too nondeterministic"):
        compare(plain, twin)
    report = compare(plain, wider)
    assert [finding.path for finding in report.findings] == [("c",)]
    assert "more may differ" in report.summary[-1]
