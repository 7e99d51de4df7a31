"""Rules of length 2 that always hold, and those that only a few traces break.

With events as bits, one pass over a trace in each direction strikes out the consequences that
do not follow the last occurrence of a premise, or precede its first.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from math import ceil

from callshape.analyzer.core.rules import Kind, Rule
from callshape.analyzer.core.traces import Events, TraceSet

MOST_EXCEPTIONS = 10  # distinct traces that may break a rule which is still of interest
MOST_RULES = 50_000  # past this, rules that follow from others by transitivity are left out


def least_support(traces: TraceSet, share: float) -> int:
    return max(1, ceil(round(share * traces.total, 9)))


def occurrences(traces: TraceSet) -> Counter[str]:
    by_weight: dict[int, list[Events]] = defaultdict(list)
    for trace, weight in traces.counts.items():
        by_weight[weight].append(trace)
    total = Counter[str]()
    for weight, alike in by_weight.items():
        for event, times in Counter(chain.from_iterable(alike)).items():
            total[event] += weight * times
    return total


class PairRules:
    def __init__(self, traces: TraceSet, support: float) -> None:
        self.traces = traces
        self.support = occurrences(traces)
        self._events = sorted(self.support)
        self._bit = {event: 1 << index for index, event in enumerate(self._events)}
        self._least = least_support(traces, support)
        self._misses: dict[Kind, dict[str, _Misses]] = {
            "future": self._scan(backwards=True),
            "past": self._scan(backwards=False),
        }

    def _scan(self, backwards: bool) -> dict[str, "_Misses"]:
        bit, everything = self._bit, (1 << len(self._events)) - 1
        misses = {e: _Misses() for e in self._events if self.support[e] >= self._least}
        watched = {e: everything ^ bit[e] if e in misses else 0 for e in self._events}
        for trace in self.traces.counts:
            absent = everything
            for event in dict.fromkeys(reversed(trace) if backwards else trace):
                if watched[event] & absent:
                    watched[event] ^= misses[event].add(watched[event] & absent, trace)
                absent ^= bit[event]
        return misses

    def holding(self) -> list[Rule]:
        """The rules with full confidence, sorted."""
        everything, rules = (1 << len(self._events)) - 1, []
        for kind, misses in self._misses.items():
            posts = {e: everything & ~self._bit[e] & ~m.at_least[0] for e, m in misses.items()}
            for first, second in self.traces.concurrent:
                for pre, post in (first, second), (second, first):
                    if pre in posts:
                        posts[pre] &= ~self._bit.get(post, 0)
            if 2 * sum(mask.bit_count() for mask in posts.values()) > MOST_RULES:
                posts = self._without_implied(posts)
            for pre, mask in sorted(posts.items()):
                rules += [self._rule(kind, pre, post) for post in self._members(mask)]
        return rules

    def nearly_holding(self) -> Iterator[tuple[Rule, list[Events]]]:
        """Rules that a few distinct traces break, each with those traces."""
        for kind, misses in self._misses.items():
            for pre, missed in misses.items():
                if self.support[pre] < 2 * MOST_EXCEPTIONS:
                    continue
                for post in self._members(missed.at_least[0] & ~missed.at_least[-1]):
                    bit = self._bit[post]
                    yield self._rule(kind, pre, post), [t for m, t in missed.log if m & bit]

    def _rule(self, kind: Kind, pre: str, post: str) -> Rule:
        return Rule(kind, (pre,), (post,), self.support[pre])

    def _members(self, mask: int) -> Iterable[str]:
        return compress(self._events, map("1".__eq__, reversed(f"{mask:b}")))

    def _without_implied(self, posts: dict[str, int]) -> dict[str, int]:
        """The transitive reduction. A premise has more consequences than any of those has."""
        order = sorted(self._events, key=lambda event: -posts.get(event, 0).bit_count())
        masks = [(self._bit[event], posts.get(event, 0)) for event in order]
        return {
            pre: _uncovered(posts[pre], masks, index + 1)
            for index, pre in enumerate(order)
            if pre in posts
        }


def _uncovered(wanted: int, masks: Sequence[tuple[int, int]], first: int) -> int:
    direct = 0
    for index in range(first, len(masks)):
        if not wanted:
            break
        bit, implied = masks[index]
        if wanted & bit:
            direct |= bit
            wanted &= ~(bit | implied)
    return direct


class _Misses:
    """The consequences that a premise went without, counted up to a few distinct traces."""

    __slots__ = ("at_least", "log")

    def __init__(self) -> None:
        self.at_least = [0] * (MOST_EXCEPTIONS + 1)  # missed once, twice, ...
        self.log: list[tuple[int, Events]] = []

    def add(self, missed: int, trace: Events) -> int:
        """Count them, and return those that have now been missed too often."""
        self.log.append((missed, trace))
        for times, before in enumerate(self.at_least):
            self.at_least[times] = before | missed
            if times == MOST_EXCEPTIONS:
                return missed
            if not (missed := missed & before):
                break
        return 0
