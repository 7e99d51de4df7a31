import random

import pytest

from brute_force import language, random_automaton
from callshape.analyzer.checking.models.alignment import align
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.guards import Bound, Guard
from callshape.analyzer.core.model import Model
from callshape.analyzer.core.traces import Subject


def aligned(old, new):
    return align(Model(Subject(), old), Model(Subject(), new))


def chain(events):
    return Automaton.build(0, {len(events): 1}, [(i, e, i + 1, 1) for i, e in enumerate(events)])


def one_side(alignment, side):
    sides = side, "both"
    steps = [t for t in alignment.transitions if t.side in sides]
    assert all(alignment.states[s] in sides for t in steps for s in (t.source, t.target))
    ends = {state: 1 for state, where in alignment.accepting.items() if where in sides}
    return Automaton.build(0, ends, [(t.source, t.event, t.target, 1) for t in steps])


def changed(alignment):
    return sorted((t.side, t.event) for t in alignment.transitions if t.side != "both")


@pytest.mark.parametrize("seed", range(100))
def test_each_version_can_be_read_back_from_the_picture(seed):
    rng = random.Random(seed)
    old, new = random_automaton(rng, rng.randint(1, 6)), random_automaton(rng, rng.randint(1, 6))
    alignment = aligned(old, new)
    for side, automaton in ("old", old), ("new", new):
        assert one_side(alignment, side).size == automaton.size
        assert language(one_side(alignment, side), 5) == language(automaton, 5)


@pytest.mark.parametrize("seed", range(30))
def test_a_model_lies_exactly_on_itself(seed):
    automaton = random_automaton(random.Random(seed), 8)
    alignment = aligned(automaton, automaton)
    assert (set(alignment.states), changed(alignment)) == ({"both"}, [])


def test_the_two_versions_meet_again_after_a_change():
    assert changed(aligned(chain("abcdef"), chain("abxdef"))) == [("new", "x"), ("old", "c")]
    assert len(changed(aligned(chain("abcdef"), chain("abdef")))) == 3


def test_a_guard_shows_as_changed_only_if_other_samples_cannot_explain_it():
    def guarded(limit, gap):
        guard = Guard(((Bound("amount", "<=", limit, gap),),))
        return Automaton.build(0, {1: 1}, [(0, "pay", 1, 1, guard)])

    assert changed(aligned(guarded(500, (500, 550)), guarded(500, (490, 510)))) == []
    assert changed(aligned(guarded(430, (425, 438)), guarded(440, (436, 445)))) == []
    assert len(changed(aligned(guarded(500, (500, 550)), guarded(800, (800, 850))))) == 2


def test_a_few_changes_to_a_large_model_stay_a_few():
    rng = random.Random(1)
    events = [f"e{rng.randrange(3000)}" for _ in range(5000)]
    edited = [event for index, event in enumerate(events) if index % 1000 != 500]
    assert len(changed(aligned(chain(events), chain(edited)))) <= 15
