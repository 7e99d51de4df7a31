"""Ranks the steps to try on a goal, from other proofs alone.

The mined model says how likely each method is after the steps so far. That share is divided
among the method's uses in those proofs, and a use counts for more the more its goal is like
the one at hand. Its template then takes the names of this goal.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, product
from math import exp, log, sqrt
from operator import itemgetter
from typing import NamedTuple

from callshape.analyzer import mining
from callshape.analyzer.core.automaton import States
from callshape.analyzer.core.traces import Subject, Trace, TraceSet
from callshape.analyzer.mining.options import MineOptions
from callshape.analyzer.proofs.corpus import Use
from callshape.analyzer.proofs.forecast import Forecast
from callshape.analyzer.proofs.goals import Goal
from callshape.analyzer.proofs.templates import Frame, Template, template

_LIKENESS = 14.0  # a use on the very same goal counts e^14 times one on an unrelated goal
_LEMMAS = 12  # tried in place of a lemma that a step names
_TEMPLATES = 300  # kept for each goal
_FRAMES = 6  # steps that are tried with other lemmas, and with other constants


class Candidate(NamedTuple):
    cost: float  # minus the logarithm of its probability
    tactic: str
    event: str


class Lesson(NamedTuple):
    """What one proof teaches."""

    trace: Trace
    uses: Sequence[tuple[Template, Goal, float]]  # those from one step weigh 1 together


def lesson(name: str, uses: Sequence[Use]) -> Lesson:
    events, values = tuple(u.step.event for u in uses), tuple(u.step.values for u in uses)
    return Lesson(Trace(name, events, values=values), [t for use in uses for t in _taught(use)])


def _taught(use: Use) -> Iterator[tuple[Template, Goal, float]]:
    readings = use.step, *use.step.singles()
    for step, goal in product(readings, use.goals):
        if used := template(step, goal):
            yield used, goal, 1 / len(readings) / len(use.goals)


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
        self.names = statements.keys()
        self._index = Index([goal.features for goal in statements.values()])

    def near(self, goal: Goal) -> list[tuple[float, str]]:
        """The lemmas that are most like a goal, with shares that add up to 1."""
        scores = zip(self._index.likeness(goal.features), self.names, strict=True)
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
        self._needs = [lemmas.intersection(used.parts[1:]) for used in numbers]
        self._uses = [(numbers[used], weight / totals[used.event]) for used, _, weight in uses]
        self._goals = Index([goal.features for _, goal, _ in uses])
        self._for_lemma: dict[int, Frame] = {}
        self._for_constant: dict[int, Frame] = {}
        for used, goal, _ in uses:
            if frame := used.frame(lemmas):
                self._for_lemma[numbers[used]] = frame
            elif frame := used.frame(goal.constants):
                self._for_constant[numbers[used]] = frame

    def candidates(self, goal: Goal, states: States, library: Library) -> Iterator[Candidate]:
        """The steps to try, best first."""
        adapted = self._adapted(self._weigh(goal, states), goal, library)
        total = sum(adapted.values())
        best = sorted(adapted.items(), key=itemgetter(1), reverse=True)[:_TEMPLATES]
        return _filled([(weight / total, used) for used, weight in best], goal)

    def _weigh(self, goal: Goal, states: States) -> list[float]:
        weights = [0.0] * len(self._templates)
        for (n, share), like in zip(self._uses, self._goals.likeness(goal.features), strict=True):
            weights[n] += share * exp(_LIKENESS * like)
        chances = self.forecast.chances(states)
        return [w * chances[t.event] for w, t in zip(weights, self._templates, strict=True)]

    def _adapted(self, weights: list[float], goal: Goal, library: Library) -> dict[Template, float]:
        """The templates that are in scope, and their like with this goal's lemmas and constants."""
        usable = zip(self._templates, weights, self._needs, strict=True)
        adapted = {used: weight for used, weight, needs in usable if needs <= library.names}
        constants = [(1 / len(goal.constants), name) for name in sorted(goal.constants)]
        for frames, names in (self._for_lemma, library.near(goal)), (self._for_constant, constants):
            for frame, weight in _heaviest(frames, weights):
                for share, name in names:
                    used = frame.around(name)
                    adapted[used] = adapted.get(used, 0) + weight * share
        return adapted


def _heaviest(frames: Mapping[int, Frame], weights: Sequence[float]) -> list[tuple[Frame, float]]:
    totals: dict[Frame, float] = defaultdict(float)
    for number, frame in frames.items():
        totals[frame] += weights[number]
    return heapq.nlargest(_FRAMES, totals.items(), key=itemgetter(1))


def _filled(templates: Sequence[tuple[float, Template]], goal: Goal) -> Iterator[Candidate]:
    """Filling only lowers a chance, so a template can wait until it comes first in line."""
    queue = [(-chance, n, used, "") for n, (chance, used) in enumerate(templates)]
    order, seen = count(len(queue)), set()
    while queue:
        rank, _, used, tactic = heapq.heappop(queue)
        if not tactic:
            for share, filled in used.fillings(goal):
                heapq.heappush(queue, (rank * share, next(order), used, filled))
        elif tactic not in seen:
            seen.add(tactic)
            yield Candidate(-log(-rank), tactic, used.event)
