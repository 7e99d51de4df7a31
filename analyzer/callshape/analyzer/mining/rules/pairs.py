"""Rules of length 2 that always hold, and those that only a few traces break.

With events as bits, one pass over a trace in each direction strikes out the consequences that
do not follow the last occurrence of a premise, or precede its first.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import chain, islice
from math import ceil
from operator import or_

from callshape.analyzer.core.rules import Kind, Rule
from callshape.analyzer.core.traces import Events, TraceSet

MOST_EXCEPTIONS = 10  # distinct traces that may break a rule which is still of interest
FIRST_BATCH = 64  # traces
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
        self._everything = (1 << len(self._events)) - 1
        least = least_support(traces, support)
        self._misses: dict[Kind, dict[str, _Misses]] = {
            kind: {event: _Misses() for event in self._events if self.support[event] >= least}
            for kind in ("future", "past")
        }
        self._scan()

    def _scan(self) -> None:
        """Most candidates fall early. Later traces matter only for the events that are left."""
        watched = {
            kind: {
                event: self._everything ^ bit if event in misses else 0
                for event, bit in self._bit.items()
            }
            for kind, misses in self._misses.items()
        }
        traces, size = iter(self.traces.counts), FIRST_BATCH
        while (left := self._involved(watched.values())) and (batch := list(islice(traces, size))):
            harmless, narrowed = set[Events](), len(left) < len(self._bit)
            for trace in batch:
                events = tuple(filter(left.__contains__, trace)) if narrowed else trace
                if events not in harmless and not (
                    self._strike(trace, reversed(events), watched["future"], self._misses["future"])
                    | self._strike(trace, events, watched["past"], self._misses["past"])
                ):
                    harmless.add(events)
            size *= 2

    def _involved(self, watched: Iterable[dict[str, int]]) -> set[str]:
        masks = (self._bit[pre] | posts for each in watched for pre, posts in each.items() if posts)
        return set(self._members(reduce(or_, masks, 0)))

    def _strike(
        self,
        trace: Events,
        events: Iterable[str],
        watched: dict[str, int],
        misses: dict[str, _Misses],
    ) -> bool:
        """Note the watched consequences that do not come before their premise, if there are any."""
        bit, absent, struck = self._bit, self._everything, False
        for event in dict.fromkeys(events):
            if watched[event] & absent:
                watched[event] ^= misses[event].add(watched[event] & absent, trace)
                struck = True
            absent ^= bit[event]
        return struck

    def holding(self) -> list[Rule]:
        """The rules with full confidence, sorted."""
        rules = []
        for kind, misses in self._misses.items():
            posts = {
                e: self._everything & ~(self._bit[e] | m.at_least[0]) for e, m in misses.items()
            }
            for first, second in self.traces.concurrent:
                for pre, post in (first, second), (second, first):
                    if pre in posts:
                        posts[pre] &= ~self._bit.get(post, 0)
            if 2 * sum(mask.bit_count() for mask in posts.values()) > MOST_RULES:
                posts = self._without_implied(posts)
            for pre, mask in sorted(posts.items()):
                rules += [self._rule(kind, pre, post) for post in self._members(mask)]
        return rules

    def nearly_holding(self, share: float) -> Iterator[tuple[Rule, list[Events]]]:
        """Rules that a few distinct traces break, at most this share of all, with those traces.

        Of the rules with one premise that the same traces break, it gives the one whose two
        events occur most nearly equally often.
        """
        counts, total = self.traces.counts, self.traces.total
        for kind, misses in self._misses.items():
            for pre, missed in misses.items():
                most = share * min(self.support[pre], total)
                for posts, culprits in missed.few() if most >= 1 and missed.log else ():
                    if sum(map(counts.__getitem__, culprits)) <= most:
                        post = min(self._members(posts), key=partial(self.imbalance, pre))
                        yield self._rule(kind, pre, post), culprits

    def imbalance(self, pre: str, post: str) -> int:
        return abs(self.support[pre] - self.support[post])

    def _rule(self, kind: Kind, pre: str, post: str) -> Rule:
        return Rule(kind, (pre,), (post,), self.support[pre])

    def _members(self, mask: int) -> Iterator[str]:
        while mask:
            lowest = mask & -mask
            yield self._events[lowest.bit_length() - 1]
            mask ^= lowest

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

    def few(self) -> list[tuple[int, list[Events]]]:
        """Those that were missed only a few times, grouped by the traces that missed them."""
        groups = [(self.at_least[0] & ~self.at_least[-1], list[Events]())]
        for missed, trace in self.log:
            halves = (((m & missed, [*ts, trace]), (m & ~missed, ts)) for m, ts in groups)
            groups = [group for group in chain.from_iterable(halves) if group[0]]
        return groups
