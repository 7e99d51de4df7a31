"""How probable an automaton and its traces are, as natural logarithms.

Each state offers few of the events, and chooses among them about evenly. Each transition is a
self-loop, or tends to go where others with its event go (a Chinese restaurant process).
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import exp, lgamma, log, log1p

MEAN_CHOICES = 2.5  # at a state, stopping included; their number is geometric
EVENNESS = 4.0  # of the Dirichlet prior on the choice
NEW_TARGET = 4.0  # the weight of a target that an event has not had yet
LOOPS, NON_LOOPS = 0.2, 1.8  # the Beta prior on an event's share of self-loops
FEWEST_SYMBOLS = 10  # a few traces show only some of the events that could have come
LOOP = -1  # the target of a self-loop

_TABLE = 1 << 16


class Prior:
    def __init__(self, symbols: int) -> None:
        self.symbols = max(symbols, FEWEST_SYMBOLS)  # events, and stopping

    def spread(self, visits: int, choices: int) -> float:
        return _spread(visits, choices, self.symbols)

    def state(self, counts: Mapping[str, int]) -> float:
        """The marginal likelihood of the choices that were made at one state."""
        return self.spread(sum(counts.values()), len(counts)) + sum(map(chosen, counts.values()))

    def pooling(self, a: Mapping[str, int], in_a: int, b: Mapping[str, int], in_b: int) -> float:
        """The Bayes factor for two sets of choices being made at one state rather than two."""
        gain, choices, symbols = 0.0, len(a), self.symbols
        for event, times in b.items():
            if event in a:
                gain += chosen(a[event] + times) - chosen(a[event]) - chosen(times)
            else:
                choices += 1
        apart = _spread(in_a, len(a), symbols) + _spread(in_b, len(b), symbols)
        return gain + _spread(in_a + in_b, choices, symbols) - apart


@lru_cache(_TABLE)
def chosen(times: int) -> float:
    """The part of a state's likelihood that depends on how often one choice was made."""
    return lgamma(times + EVENNESS) - lgamma(EVENNESS)


@lru_cache(_TABLE)
def _spread(visits: int, choices: int, symbols: int) -> float:
    """The rest of it, summed over how many choices the state has, seen or not."""
    if not visits:
        return 0.0
    more, terms = 1 - 1 / MEAN_CHOICES, list[float]()
    for k in range(choices, symbols + 1):
        these = lgamma(k + 1) - lgamma(k - choices + 1)
        terms.append(k * log(more) + these + lgamma(k * EVENNESS) - lgamma(visits + k * EVENNESS))
        if terms[-1] < terms[0] - 7:
            break
    among = lgamma(symbols + 1) - lgamma(symbols - choices + 1)
    return log_sum(terms) - among + log((1 - more) / more / (1 - more**symbols))


def targets(loops: int, others: int) -> float:
    """The part of the prior of one event's transitions that depends on how many loop."""
    looping = lgamma(LOOPS + loops) + lgamma(NON_LOOPS + others)
    return looping - lgamma(LOOPS + NON_LOOPS + loops + others) - lgamma(NEW_TARGET + others)


def target(times: int) -> float:
    """The part that depends on how many of them go to one other state."""
    return log(NEW_TARGET) + lgamma(times) if times else 0.0


def layout(states: int, first_uses: int) -> float:
    """Each first use of a target by an event picks a state, and their numbering means nothing."""
    return lgamma(states) - first_uses * log(states)


def log_sum(terms: Iterable[float]) -> float:
    *rest, top = sorted(terms)
    return top + log1p(sum(exp(term - top) for term in rest))
