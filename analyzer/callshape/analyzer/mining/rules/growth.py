"""Rules that are longer than 2, or that do not always hold, grown one event at a time.

The number of rules can be exponential in their length, so the search has a budget. It pays for
all the branches of a step before it enters any, and so finds out early that it cannot finish.
Past rules are the future rules of the reversed traces.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events, TraceSet
from callshape.analyzer.mining.rules.pairs import least_support

LONGEST = 6
BUDGET = 30_000_000  # look-ups of an event in a trace
MOST_FOUND = 500_000  # rules, before those that others imply are left out

Index = dict[str, list[int]]  # where each event occurs in a trace
Point = tuple[Index, int, int]  # a trace, a position in it, and the weight of both
Points = list[Point]
Rows = list[tuple[Index, list[int], int, int]]  # also an event's positions, and the first to come
Found = dict[tuple[Events, Events], tuple[int, float]]  # support and confidence, by both sides


def grow(traces: TraceSet, support: float, confidence: float, max_length: int) -> list[Rule]:
    """All rules but the pairs that always hold, and without long ones that others imply."""
    if max_length > LONGEST:
        raise CallshapeError(f"rules can have at most {LONGEST} events, not {max_length}")
    rules = []
    for direction in 1, -1:
        search = _Search(least_support(traces, support), confidence, max_length)
        search.spend(sum(len(set(trace)) for trace in traces.counts))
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

    def spend(self, lookups: int) -> None:
        self.budget -= lookups
        if self.budget < 0 or len(self.found) > MOST_FOUND:
            raise CallshapeError(
                f"too many candidates for rules of up to {self.max_length} events;"
                " lower --max-rule-length, or raise --support or --confidence"
            )

    def premises(self, prefix: Events, earliest: Points) -> None:
        """Try each premise that starts with `prefix`, given where its earliest matches end."""
        following = _following(earliest)
        supports = {e: _occurrences(rows) for e, rows in following.items()}
        # No premise that goes on from here occurs more often than its last event does.
        if max(supports.values(), default=0) < self.least:
            return
        common = [event for event, support in supports.items() if support >= self.least]
        extended = following if len(prefix) + 2 < self.max_length else {}
        self.spend(sum(len(row[0]) for rows in extended.values() for row in rows))
        for event in common:
            self.spend(sum(len(index) for index, _, _ in self._triggers(following[event])))
        for event, rows in extended.items():
            self.premises((*prefix, event), [(index, at[first], n) for index, at, first, n in rows])
        for event in common:
            points = list(self._triggers(following[event]))
            self._consequences((*prefix, event), (), points, supports[event])

    def _triggers(self, rows: Rows) -> Iterator[Point]:
        if self.confidence == 1:  # if a trace's last occurrence is answered, so is every other
            return ((index, at[-1], n * (len(at) - first)) for index, at, first, n in rows)
        return ((index, position, n) for index, at, first, n in rows for position in at[first:])

    def _consequences(self, pre: Events, prefix: Events, points: Points, support: int) -> None:
        answered: dict[str, int] = defaultdict(int)
        for index, position, n in points:
            for event, at in index.items():
                if at[-1] > position:
                    answered[event] += n
        kept = [event for event, times in answered.items() if times / support >= self.confidence]
        for event in kept:
            self.found[pre, (*prefix, event)] = support, answered[event] / support
        extended = kept if len(pre) + len(prefix) + 1 < self.max_length else []
        moved = {event: _after(event, points) for event in extended}
        self.spend(sum(len(index) for later in moved.values() for index, _, _ in later))
        for event, later in moved.items():
            self._consequences(pre, (*prefix, event), later, support)


def _following(points: Points) -> dict[str, Rows]:
    following = defaultdict(list)
    for index, position, n in points:
        for event, at in index.items():
            if at[-1] > position:
                following[event].append((index, at, bisect_right(at, position), n))
    return following


def _occurrences(rows: Rows) -> int:
    return sum(n * (len(at) - first) for _, at, first, n in rows)


def _after(event: str, points: Points) -> Points:
    return [
        (index, at[bisect_right(at, position)], n)
        for index, position, n in points
        if (at := index.get(event)) and at[-1] > position
    ]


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
