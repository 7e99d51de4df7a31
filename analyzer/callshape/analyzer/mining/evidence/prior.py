"""How probable an automaton and its traces are, as natural logarithms.

Each state offers few of the events, and chooses among them about evenly. Each transition is a
self-loop, or tends to go where others with its event go (a Chinese restaurant process).
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache, partial
from itertools import chain
from math import exp, lgamma, log, log1p

LEAST_BREADTH = 2.5  # the mean number of choices at a state, stopping included; it is geometric
EVENNESS = 4.0  # of the Dirichlet prior on the choice
NEW_TARGET = 10.0  # the weight of a target that an event has not had yet
LOOPS, NON_LOOPS = 0.2, 1.8  # the Beta prior on an event's share of self-loops
FEWEST_SYMBOLS = 10  # a few traces show only some of the events that could have come
LOOP = -1  # the target of a self-loop

_TABLE = 1 << 16


class Prior:
    def __init__(self, states: Collection[Mapping[str, int]]) -> None:
        """Fit the prior to the choices that were made at each of some states."""
        symbols = max(FEWEST_SYMBOLS, len(set(chain.from_iterable(states))))
        agreement = [_agreement(counts) for counts in states if sum(counts.values()) > 1]
        breadth = 1 + (len(agreement) + 1) / (sum(agreement) + 1)
        self.breadth = max(LEAST_BREADTH, round(2 * breadth) / 2)
        self.spread = partial(_spread, symbols, self.breadth)

    def state(self, counts: Mapping[str, int]) -> float:
        """The marginal likelihood of the choices that were made at one state."""
        return self.spread(sum(counts.values()), len(counts)) + sum(map(chosen, counts.values()))

    def pooling(self, a: Mapping[str, int], in_a: int, b: Mapping[str, int], in_b: int) -> float:
        """The Bayes factor for two sets of choices being made at one state rather than two."""
        gain, choices, spread = 0.0, len(a), self.spread
        for event, times in b.items():
            if event in a:
                gain += chosen(a[event] + times) - chosen(a[event]) - chosen(times)
            else:
                choices += 1
        return gain + spread(in_a + in_b, choices) - spread(in_a, len(a)) - spread(in_b, len(b))


def _agreement(counts: Mapping[str, int]) -> float:
    """The chance that two visits made the same choice."""
    visits = sum(counts.values())
    return sum(times * (times - 1) for times in counts.values()) / (visits * (visits - 1))


@lru_cache(_TABLE)
def chosen(times: int) -> float:
    """The part of a state's likelihood that depends on how often one choice was made."""
    return lgamma(times + EVENNESS) - lgamma(EVENNESS)


@lru_cache(_TABLE)
def _spread(symbols: int, breadth: float, visits: int, choices: int) -> float:
    """The rest of it, summed over how many choices the state has, seen or not."""
    if not visits:
        return 0.0
    more, terms, k = 1 - 1 / breadth, list[float](), choices
    while k <= symbols and (not terms or terms[-1] > terms[0] - 7):
        stride = 1 + (k - choices) // 8
        ways = log(stride) + k * log(more) + lgamma(k + 1) - lgamma(k - choices + 1)
        terms.append(ways + lgamma(k * EVENNESS) - lgamma(visits + k * EVENNESS))
        k += stride
    among = lgamma(symbols + 1) - lgamma(symbols - choices + 1)
    return _log_sum(terms) - among + log((1 - more) / more / (1 - more**symbols))


class Targets:
    """How many transitions each event has to each state, and the prior of that."""

    def __init__(self) -> None:
        self._times: dict[str, dict[int, int]] = defaultdict(lambda: {LOOP: 0})
        self._edges: dict[str, int] = defaultdict(int)
        self._first_uses = 0

    def add(self, event: str, target: int, times: int) -> None:
        before = self._times[event].get(target, 0)
        self._times[event][target] = before + times
        self._edges[event] += times
        if target != LOOP:
            self._first_uses += bool(before + times) - bool(before)

    def probability(self, states: int) -> float:
        """Its logarithm, up to a constant that is the same for every automaton."""
        total = _layout(states, self._first_uses)
        for event, times in self._times.items():
            total += _looping(times[LOOP], self._edges[event] - times[LOOP])
            total += sum(_sharing(n) for target, n in times.items() if target != LOOP)
        return total

    def gain(self, changes: Mapping[str, Mapping[int, int]], states: int, new_states: int) -> float:
        """What adding these numbers of transitions, by event and target, does to it."""
        gain, first_uses = 0.0, self._first_uses
        for event, added in changes.items():
            times, edges = self._times[event], self._edges[event]
            loops = times[LOOP] + added.get(LOOP, 0)
            gain += _looping(loops, edges + sum(added.values()) - loops)
            gain -= _looping(times[LOOP], edges - times[LOOP])
            for target, more in added.items():
                if target != LOOP:
                    before = times.get(target, 0)
                    gain += _sharing(before + more) - _sharing(before)
                    first_uses += bool(before + more) - bool(before)
        return gain + _layout(new_states, first_uses) - _layout(states, self._first_uses)


@lru_cache(_TABLE)
def _looping(loops: int, others: int) -> float:
    """The part of the prior of one event's transitions that depends on how many loop."""
    looping = lgamma(LOOPS + loops) + lgamma(NON_LOOPS + others)
    return looping - lgamma(LOOPS + NON_LOOPS + loops + others) - lgamma(NEW_TARGET + others)


@lru_cache(_TABLE)
def _sharing(times: int) -> float:
    """The part that depends on how many of them go to one other state."""
    return log(NEW_TARGET) + lgamma(times) if times else 0.0


def _layout(states: int, first_uses: int) -> float:
    """Each first use of a target by an event picks a state, and their numbering means nothing."""
    return lgamma(states) - first_uses * log(states)


def _log_sum(terms: Iterable[float]) -> float:
    *rest, top = sorted(terms)
    return top + log1p(sum(exp(term - top) for term in rest))
