import random
from itertools import pairwise

from callshape.analyzer.regression.paths import fold


def test_a_folded_path_has_the_same_ends_and_turns_and_a_bounded_length():
    chance = random.Random(1)
    for _ in range(300):
        letters = "abcde"[: chance.randint(1, 5)]
        steps = chance.choices(letters, k=chance.randint(1, 400))
        folded = [steps[index] for index in fold(steps)]
        assert (folded[0], folded[-1]) == (steps[0], steps[-1])
        assert set(pairwise(folded)) == set(pairwise(steps))
        assert len(folded) <= 2 * len(letters) ** 3 + len(letters)


def test_folding_forgets_how_long_a_loop_ran_but_not_that_a_step_repeats():
    assert len(fold("ab" * 50)) == len(fold("ab" * 5000))
    assert len(fold("abb" * 50)) > len(fold("ab" * 50))
