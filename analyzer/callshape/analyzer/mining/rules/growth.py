"""Rules that are longer than 2, or that do not always hold, grown one event at a time.

The number of rules can be exponential in their length, so the search has a budget. Past rules
are the future rules of the reversed traces.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, TraceSet
from callshape.analyzer.mining.rules.pairs import least_support

LONGEST = 6
BUDGET = 30_000_000  # look-ups of an event in a trace

Index = dict[str, list[int]]  # where each event occurs in a trace
Points = list[tuple[Index, int, int]]  # a trace, a position in it, and the weight of both
Found = dict[tuple[Events, Events], tuple[int, float]]  # support and confidence, by both sides


def grow(traces: TraceSet, support: float, confidence: float, max_length: int) -> list[Rule]:
    """All rules but the pairs that always hold, and without long ones that others imply."""
    if max_length > LONGEST:
        raise CallshapeError(f"rules can have at most {LONGEST} events, not {max_length}")
    rules = []
    for direction in 1, -1:
        search = _Search(least_support(traces, support), confidence, max_length)
        search.premises((), [(_index(t[::direction]), -1, n) for t, n in traces.counts.items()])
        for pre, post in _informative(search.found):
            if not any((a, b) in traces.concurrent for a in pre + post for b in pre + post):
                sides = pre[::direction], post[::direction], *search.found[pre, post]
                rules.append(Rule("future" if direction == 1 else "past", *sides))
    return rules


def _index(trace: Events) -> Index:
    index = defaultdict(list)
    for position, event in enumerate(trace):
        index[event].append(position)
    return dict(index)


class _Search:
    def __init__(self, least: int, confidence: float, max_length: int) -> None:
        self.least, self.confidence, self.max_length = least, confidence, max_length
        self.found: Found = {}
        self.budget = BUDGET

    def premises(self, prefix: Events, earliest: Points) -> None:
        """Try each premise that starts with `prefix`, given where its earliest matches end."""
        following = self._following(earliest)
        # No premise that goes on from here occurs more often than its last event does.
        supports = {e: sum(n * len(at) for _, at, n in rows) for e, rows in following.items()}
        if max(supports.values(), default=0) < self.least:
            return
        for event, rows in following.items():
            pre = (*prefix, event)
            if supports[event] >= self.least:
                # If the last occurrence in a trace is answered, so is every earlier one.
                points = [
                    (index, position, n * len(at) if self.confidence == 1 else n)
                    for index, at, n in rows
                    for position in (at[-1:] if self.confidence == 1 else at)
                ]
                self._consequences(pre, (), points, supports[event])
            if len(pre) + 1 < self.max_length:
                self.premises(pre, [(index, at[0], n) for index, at, n in rows])

    def _consequences(self, pre: Events, prefix: Events, points: Points, support: int) -> None:
        self._spend(points)
        answered = Counter[str]()
        for index, position, n in points:
            for event, at in index.items():
                if at[-1] > position:
                    answered[event] += n
        for event, times in answered.items():
            if times / support >= self.confidence:
                post = (*prefix, event)
                self.found[pre, post] = support, times / support
                if len(pre) + len(post) < self.max_length:
                    moved = [
                        (index, at[bisect_right(at, position)], n)
                        for index, position, n in points
                        if (at := index.get(event, [])) and at[-1] > position
                    ]
                    self._consequences(pre, post, moved, support)

    def _following(self, points: Points) -> dict[str, list[tuple[Index, list[int], int]]]:
        self._spend(points)
        following = defaultdict(list)
        for index, position, n in points:
            for event, at in index.items():
                if at[-1] > position:
                    following[event].append((index, at[bisect_right(at, position) :], n))
        return following

    def _spend(self, points: Points) -> None:
        self.budget -= sum(len(index) for index, _, _ in points)
        if self.budget < 0:
            raise CallshapeError(
                f"too many candidates for rules of up to {self.max_length} events;"
                " lower --max-rule-length, or raise --support or --confidence"
            )


def _informative(found: Found) -> Iterator[tuple[Events, Events]]:
    def confidence(pre: Events, post: Events) -> float:
        return found.get((pre, post), (0, 0.0))[1]

    def chained(post: Events) -> bool:
        return any(confidence(post[i - 1 : i], post[i:]) == 1 for i in range(1, len(post)))

    # A rule says nothing new if it only drops events from the consequence of another, ...
    weaker = {
        (pre, part)
        for (pre, post), (_, share) in found.items()
        for part in combinations(post, len(post) - 1)
        if confidence(pre, part) == share and not chained(post)
    }
    for (pre, post), (_, share) in found.items():
        if len(pre) + len(post) == 2:
            if share < 1:
                yield pre, post
        elif not (
            (pre, post) in weaker
            # ... or adds events to the premise of another, ...
            or any(
                confidence((*part, pre[-1]), post) >= share
                for length in range(len(pre) - 1)
                for part in combinations(pre[:-1], length)
            )
            # ... or chains two others.
            or chained(post)
        ):
            yield pre, post
