"""Ranks the steps to try on a goal, from other proofs alone.

The mined model says how likely each method is after the steps so far. That share is divided
among the method's uses in those proofs, and a use counts for more the more its goal is like
the one at hand. Its template then takes the names of this goal.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import exp, log, sqrt
from typing import NamedTuple

from callshape.analyzer import mining
from callshape.analyzer.core.automaton import States
from callshape.analyzer.core.traces import Subject, Trace, TraceSet
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.proofs.corpus import Use
from callshape.analyzer.proofs.forecast import Forecast
from callshape.analyzer.proofs.goals import Goal
from callshape.analyzer.proofs.templates import Template, template

_LIKENESS = 14.0  # a use on the very same goal counts e^14 times one on an unrelated goal
_LEMMAS = 12  # tried in place of a lemma that a step names
_OTHER_LEMMAS = 1.0  # their share together, beside 1 for the step as it was
_FLATTEN = 1.0


class Candidate(NamedTuple):
    cost: float  # minus the logarithm of its probability
    tactic: str
    event: str


class Lesson(NamedTuple):
    """What one proof teaches."""

    trace: Trace
    uses: Sequence[tuple[Template, Goal, float]]  # a step's goals share a weight of 1


def lesson(name: str, uses: Sequence[Use]) -> Lesson:
    events, values = tuple(u.step.event for u in uses), tuple(u.step.values for u in uses)
    found = [(template(step, goal), goal, 1 / len(goals)) for step, goals in uses for goal in goals]
    return Lesson(Trace(name, events, values=values), [(t, g, w) for t, g, w in found if t])


class Index:
    """Sets of features, to be compared with another by their cosine, rare features first."""

    def __init__(self, items: Sequence[Iterable[str]]) -> None:
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, features in enumerate(items):
            for feature in features:
                self._holders[feature].append(number)
        self._weights = {f: log(1 + len(items) / len(h)) for f, h in self._holders.items()}
        self._norms = [self._norm(features) for features in items]

    def _norm(self, features: Iterable[str]) -> float:
        return sqrt(sum(self._weights.get(feature, 0) for feature in sorted(features))) or 1.0

    def likeness(self, features: Iterable[str]) -> list[float]:
        sums, own = [0.0] * len(self._norms), self._norm(features)
        for feature in sorted(features):
            if feature in self._weights:
                weight = self._weights[feature] / own
                for number in self._holders[feature]:
                    sums[number] += weight
        return [total / norm for total, norm in zip(sums, self._norms, strict=True)]


class Library:
    """The statements of the lemmas that are in scope."""

    def __init__(self, statements: Mapping[str, Goal]) -> None:
        self._names = list(statements)
        self._index = Index([goal.features for goal in statements.values()])

    def near(self, goal: Goal) -> list[tuple[float, str]]:
        """The lemmas that are most like a goal, with shares that add up to 1."""
        scores = zip(self._index.likeness(goal.features), self._names, strict=True)
        best = [(exp(_LIKENESS * score), name) for score, name in heapq.nlargest(_LEMMAS, scores)]
        total = sum(weight for weight, _ in best)
        return [(weight / total, name) for weight, name in best]


class Guide:
    def __init__(self, lessons: Sequence[Lesson], lemmas: set[str], options: MineOptions) -> None:
        """`lemmas` are the names of the file's lemmas, which can stand in for each other."""
        traces = TraceSet(Subject(), (lesson.trace for lesson in lessons))
        self.forecast = Forecast(mining.learn(traces, options).automaton)
        uses = [use for lesson in lessons for use in lesson.uses]
        totals: dict[str, float] = defaultdict(float)
        for used, _, weight in uses:
            totals[used.event] += weight
        numbers = {t: n for n, t in enumerate(dict.fromkeys(used for used, _, _ in uses))}
        self._templates = list(numbers)
        self._uses = [(numbers[t], weight / totals[t.event]) for t, _, weight in uses]
        self._goals = Index([goal.features for _, goal, _ in uses])
        self._for_lemma, self._for_constant = {}, {}
        for used, goal, _ in uses:
            if found := used.around(lemmas):
                self._for_lemma[numbers[used]] = used.with_part(found[0], ""), found[0]
            elif found := used.around(_constants(goal)):
                self._for_constant[numbers[used]] = used.with_part(found[0], ""), found[0]

    def candidates(self, goal: Goal, states: States, library: Library) -> Iterator[Candidate]:
        """The steps to try, best first."""
        weights = self._weigh(goal, states)
        queue: list[tuple[float, int, Template, str]] = [
            (-weight, n, used, "")
            for n, (used, weight) in enumerate(self._adapted(weights, goal, library).items())
        ]
        heapq.heapify(queue)
        total, number, seen = -sum(entry[0] for entry in queue), len(queue), set()
        while queue:
            weight, _, used, tactic = heapq.heappop(queue)
            if not tactic:  # filling only lowers a weight, so it can wait until now
                for share, filled in used.fillings(goal):
                    heapq.heappush(queue, (weight * share, number := number + 1, used, filled))
            elif tactic not in seen:
                seen.add(tactic)
                yield Candidate(-log(-weight / total), tactic, used.event)

    def _weigh(self, goal: Goal, states: States) -> list[float]:
        weights = [0.0] * len(self._templates)
        for (n, share), like in zip(self._uses, self._goals.likeness(goal.features), strict=True):
            weights[n] += share * exp(_LIKENESS * like)
        chances = self.forecast.chances(states)
        return [
            (w * chances[t.event]) ** _FLATTEN
            for w, t in zip(weights, self._templates, strict=True)
        ]

    def _adapted(self, weights: list[float], goal: Goal, library: Library) -> dict[Template, float]:
        """The templates, and their like with this goal's lemmas and constants."""
        adapted = defaultdict(float, zip(self._templates, weights, strict=True))
        constants = sorted(_constants(goal))
        for frames, names in (
            (
                self._for_lemma,
                [(share * _OTHER_LEMMAS, name) for share, name in library.near(goal)],
            ),
            (self._for_constant, [(1 / len(constants), name) for name in constants]),
        ):
            totals: dict[tuple[Template, int], float] = defaultdict(float)
            for number, frame in frames.items():
                totals[frame] += weights[number]
            for (used, place), weight in Counter(totals).most_common(6):
                for share, name in names:
                    adapted[used.with_part(place, name)] += weight * share
        return adapted


def _constants(goal: Goal) -> set[str]:
    words = (goal.words | goal.fact_words) - goal.kinds.keys() - _KEYWORDS
    return {word for word in words if word[0].isalpha()}


_KEYWORDS = {
    "forall",
    "exists",
    "fun",
    "fix",
    "match",
    "with",
    "end",
    "if",
    "then",
    "else",
    "let",
    "in",
    "as",
}
