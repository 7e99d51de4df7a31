import random

import pytest

from brute_force import keeps, language, random_automaton, random_rule
from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.mining.monitor import Monitor
from callshape.analyzer.mining.steering import Steering, broken_rules


def quotient(automaton, leader):
    edges = [(leader[t.source], t.event, leader[t.target], 1) for t in automaton.transitions]
    return Automaton.build(leader[0], {leader[s]: 1 for s in automaton.accepting}, edges)


@pytest.mark.parametrize("seed", range(25))
def test_a_rule_is_broken_exactly_if_an_accepted_sequence_breaks_it(seed):
    rng = random.Random(seed)
    automaton = random_automaton(rng, states=3)
    rules, words = [random_rule(rng) for _ in range(12)], sorted(language(automaton, 8), key=len)
    expected = [rule for rule in rules if not all(keeps(word, rule) for word in words)]
    assert broken_rules(automaton, rules) == expected


@pytest.mark.parametrize("seed", range(60))
def test_a_merge_is_refused_exactly_if_it_breaks_a_rule(seed):
    rng = random.Random(seed)
    words = ["".join(rng.choices("abc", k=rng.randint(2, 6))) for _ in range(2)]
    edges = [(word[:i], event, word[: i + 1], 1) for word in words for i, event in enumerate(word)]
    tree = Automaton.build("", dict.fromkeys(words, 1), edges)
    candidates = [random_rule(rng, longest_side=1 + seed % 2) for _ in range(8)]
    rules = [rule for rule in candidates if all(keeps(tuple(word), rule) for word in words)]
    edges = [(t.source, t.event, t.target) for t in tree.transitions]
    steering = Steering(Monitor(rules), tree.size, edges, tree.accepting)
    leader = list(range(tree.size))
    for _ in range(15):
        p, q = rng.choices(leader, k=2)
        merged = [p if state == q else state for state in leader]
        allowed = not broken_rules(quotient(tree, merged), rules)
        assert steering.merge(p, q) == allowed
        if rng.random() < 0.3:
            steering.undo()
        elif allowed:
            leader = merged
        steering.commit()
