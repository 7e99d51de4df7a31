"""The automaton that the statistics of the traces suggest, before any rule has steered it.

    sample -> merge -> refine -> run all traces

Only the last step sees every trace, and it costs little for each.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.traces import Events
from callshape.analyzer.mining.evidence.bayes import BayesScore
from callshape.analyzer.mining.evidence.merging import Graph, merge_states
from callshape.analyzer.mining.evidence.prior import Prior
from callshape.analyzer.mining.evidence.refinement import Fit
from callshape.analyzer.mining.evidence.sample import Sample, draw
from callshape.analyzer.mining.evidence.unfolding import unfold

SAMPLE, LARGE_SAMPLE = 20_000, 100_000  # nodes of the prefix tree
# On thin data an early merge can go wrong past mending, so the best of a few runs is taken.
CAUTIONS, WORTH_RETRYING = (0.0, 2.0, 4.0), range(100, 3_000)
UNSETTLED = 20  # transitions that the sample takes only once, beyond which it is too small


class Outline(NamedTuple):
    automaton: Automaton  # deterministic, and it accepts every trace
    drawn: dict[Events, int]  # the sample that shaped it
    independent: bool  # whether those traces look like independent draws


def outline(counts: Mapping[Events, int]) -> Outline:
    first = next(iter(counts))
    if len(counts) == 1 and len(set(first)) == len(first):  # a straight line, as most functions are
        return Outline(unfold(counts, START, lambda state, _: state + 1), dict(counts), True)
    found = _settled(counts) or _infer(draw(counts, LARGE_SAMPLE))
    guess = _Guess(found.automaton)
    return found._replace(automaton=unfold(counts, guess.start, guess.step))


def _settled(counts: Mapping[Events, int]) -> Outline | None:
    """The outline of a small sample, unless a larger one would have more to show."""
    if (drawn := draw(counts, SAMPLE)) == counts:
        return _infer(drawn)
    events = Counter(chain.from_iterable(trace * min(times, 2) for trace, times in drawn.items()))
    if [*events.values()].count(1) > UNSETTLED:  # each is on a transition taken once
        return None
    found = _infer(drawn)
    return found if taken_once(found.automaton) <= UNSETTLED else None


def taken_once(automaton: Automaton) -> int:
    """The more steps were taken just once, the more are still unseen (Good and Turing)."""
    return [*(t.count for t in automaton.transitions), *automaton.accepting.values()].count(1)


def _infer(drawn: dict[Events, int]) -> Outline:
    sample = Sample(drawn)
    prior = Prior(sample.counts)
    tries = CAUTIONS if len(sample.out) in WORTH_RETRYING else CAUTIONS[:1]
    fit = max((_merged(sample, prior, caution) for caution in tries), key=Fit.refine)
    fit.correct()
    return Outline(fit.automaton(), drawn, sample.independent)


def _merged(sample: Sample, prior: Prior, caution: float) -> Fit:
    graph = Graph(sample.out, sample.counts)
    merge_states(graph, BayesScore(graph, prior, caution))
    return Fit(sample, prior, lambda state, event: graph.find(graph.out[state][event]))


class _Guess:
    """An automaton that goes on where it has no transition.

    An event that always leads to one state does so again. Any other leads to a spare state, named
    after the event, until two events in a row show the way back. That keeps guesses from adding
    transitions to states that are well known.
    """

    start: int | str = START

    def __init__(self, automaton: Automaton) -> None:
        self._known: dict[str, dict[int, int]] = defaultdict(dict)
        self._targets: dict[str, set[int]] = defaultdict(set)
        for t in automaton.transitions:
            self._known[t.event][t.source] = t.target
            self._targets[t.event].add(t.target)

    def step(self, state: int | str, event: str) -> int | str:
        known = self._known[event]
        sources = {state} if isinstance(state, int) else self._targets[state]
        targets = {known[source] for source in known.keys() & sources} or self._targets[event]
        return min(targets) if len(targets) == 1 else event
