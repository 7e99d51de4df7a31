import random
from itertools import pairwise, product

import pytest

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.reports.html.walks import Walker


@pytest.mark.parametrize("seed", range(30))
def test_a_walk_goes_as_far_as_the_automaton_allows_and_joins_up(seed):
    pick = random.Random(seed).choice
    edges = [(pick(range(5)), pick("abc"), pick(range(5)), 1) for _ in range(11)]
    automaton = Automaton.build(0, {pick(range(5)): 1, pick(range(5)): 1}, edges)
    arrows = automaton.transitions
    walker = Walker(dict(enumerate(arrows)), automaton.accepting)
    for events in (events for n in range(5) for events in product("abc", repeat=n)):
        walk = walker.walk(events)
        head, tail = ([arrows[number] for number in part] for part in (walk.head, walk.tail))
        longest = max(n for n in range(len(events) + 1) if automaton.after(events[:n]).states)
        assert tuple(arrow.event for arrow in head) == events[:longest]
        assert tuple(arrow.event for arrow in tail) == events[len(events) - len(tail) :]
        assert all(a.target == b.source for part in (head, tail) for a, b in pairwise(part))
        assert not head or head[0].source == 0
        last = head[-1].target if head else 0
        if automaton.accepts(events):
            assert (walk.leaves, tail) == (None, [])
            assert last in automaton.accepting
        else:
            assert walk.leaves == last
        if tail:
            assert len(head) + len(tail) < len(events)
            assert walk.rejoins == tail[0].source
            assert tail[-1].target in automaton.accepting
