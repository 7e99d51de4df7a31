"""Rules compiled to bit sets, so that one integer operation advances all of them.

A rule is broken by the traces that a small nondeterministic automaton accepts. Each state of
those automata is one bit. A state of a model then has two sets:

    history   the bits that some path from the start can reach there
    prospect  the bits from which some path to acceptance ends in a broken rule

No path of the model breaks a rule exactly if the two are disjoint at every state. Rules of
length 2 with the same consequence share a bit. For them, history is what a path still owes to
future rules or has not yet done, and prospect is what a path on can avoid or needs done.

A longer future rule is a chain of bits: one for each event of the premise but the last, which
can wait for ever, and one for each event of the consequence, which waits until that event
comes. A past rule is the mirror image.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from functools import reduce
from graphlib import TopologicalSorter
from operator import or_
from typing import NamedTuple, Self

from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events


class Masks(NamedTuple):
    """What one event does to the bits."""

    stay: int = -1
    advance: int = 0  # these move up by one
    opens: int = 0  # set going forwards, by the premise of a future rule
    needs: int = 0  # set going backwards, by the premise of a past rule


_IDLE = Masks()
_Bits = dict[str, int]  # for each event


class Monitor:
    """The exact check. `event_of` maps a learner's own symbols to the events of the rules."""

    def __init__(self, rules: Iterable[Rule], event_of: Mapping[str, str] | None = None) -> None:
        self.start = 0  # the history of the empty path
        self.end = 0  # the prospect of stopping
        self.triggers: list[tuple[Rule, int]] = []  # each rule, with the bit that it sets first
        self._width = 0
        clears, advance, opens, needs = (defaultdict[str, int](int) for _ in Masks._fields)
        chains: dict[object, int] = {}
        for rule in rules:
            future = rule.kind == "future"
            pre, post = (rule.pre, rule.post) if future else (rule.pre[::-1], rule.post[::-1])
            if (bit := chains.get(key := (future, pre[1:], post))) is None:
                bit = chains[key] = self._add_chain(*key, clears, advance)
            (opens if future else needs)[pre[0]] |= bit
            self.triggers.append((rule, bit))
        every = (1 << self._width) - 1  # Python is much slower with a long negative mask
        self.masks = {
            event: Masks(every ^ clears[event], advance[event], opens[event], needs[event])
            for event in clears | advance | opens | needs
        }
        self.masks |= {s: self.masks.get(event, _IDLE) for s, event in (event_of or {}).items()}

    def _add_chain(
        self, future: bool, pre: Events, post: Events, clears: _Bits, advance: _Bits
    ) -> int:
        """Lay out the bits that wait for each of these events, and return the first."""
        events = pre + post
        bits = [1 << self._width + i for i in range(len(events))][:: 1 if future else -1]
        self._width += len(events)
        for event, bit, following in zip(events, bits, bits[1:], strict=False):
            advance[event] |= min(bit, following)
        for event, bit in zip(post, bits[len(pre) :], strict=True):
            clears[event] |= bit
        unanswered = sum(bits[len(pre) :])
        self.end |= unanswered if future else 0
        self.start |= 0 if future else unanswered
        return bits[0]

    def transitive(self) -> Self:
        """The same check, in which `a -> b` and `b -> c` also give `a -> c`.

        That forbids nothing new, but makes the sets of nearby states nearly equal, so that
        little has to travel between them. The rules must hold on traces that trigger them.
        """
        closed = copy(self)
        masks = closed.masks = dict(self.masks)
        for kind, field in ("future", "opens"), ("past", "needs"):
            posts: dict[str, list[str]] = defaultdict(list)
            implied: _Bits = defaultdict(int)
            for rule, bit in self.triggers:
                if rule.kind == kind and len(rule.pre) == len(rule.post) == 1:
                    posts[rule.pre[0]] += rule.post
                    implied[rule.pre[0]] |= bit
            for pre in TopologicalSorter(posts).static_order():
                implied[pre] = reduce(or_, [implied[event] for event in (pre, *posts[pre])])
                bits = getattr(masks[pre], field) | implied[pre]
                masks[pre] = masks[pre]._replace(**{field: bits})
        return closed

    def settling(self) -> dict[str, int]:
        """For each event that completes consequences of future rules, the bits that wait for it."""
        waiting = ((e, self.end & ~m.stay & ~m.advance) for e, m in self.masks.items())
        return {event: bits for event, bits in waiting if bits}

    def forward(self, history: int, event: str) -> int:
        stay, advance, opens, _ = self.masks.get(event, _IDLE)
        return history & stay | ((history & advance) << 1 | opens if advance else opens)

    def backward(self, prospect: int, event: str) -> int:
        stay, advance, _, needs = self.masks.get(event, _IDLE)
        return prospect & stay | (prospect >> 1 & advance | needs if advance else needs)

    def forbids(self, history: int, prospect: int, history2: int, prospect2: int) -> bool:
        """Whether joining two states surely breaks a rule. For length 2 this is the whole test."""
        return bool(history & prospect2 or history2 & prospect)

    def clash(self, history: int, prospect: int) -> bool:
        return bool(history & prospect)


class ApproximateMonitor(Monitor):
    """Figure 5 of the paper, for comparison. It lets through some merges that break a rule.

    History and prospect are simply the events that can come before and after a state.
    """

    def __init__(self, rules: Iterable[Rule], event_of: Mapping[str, str] | None = None) -> None:
        super().__init__(())
        bit: dict[str, int] = defaultdict(lambda: 1 << len(bit))
        self._future: dict[int, int] = defaultdict(int)
        self._past: dict[int, int] = defaultdict(int)
        for rule in rules:
            (pre,), (post,) = rule.pre, rule.post
            (self._future if rule.kind == "future" else self._past)[bit[pre]] |= bit[post]
        symbols = bit | {symbol: bit.get(event, 0) for symbol, event in (event_of or {}).items()}
        self.masks = {symbol: Masks(opens=b, needs=b) for symbol, b in symbols.items()}

    def forbids(self, history: int, prospect: int, history2: int, prospect2: int) -> bool:
        cases = (
            (self._future, history, prospect2),
            (self._future, history2, prospect),
            (self._past, prospect, history2),
            (self._past, prospect2, history),
        )
        return any(
            pre & own and posts & ~(own | other)
            for rules, own, other in cases
            for pre, posts in rules.items()
        )

    def clash(self, history: int, prospect: int) -> bool:
        return False


MONITORS = {"exact": Monitor, "approximate": ApproximateMonitor}
