"""Tells the rules that say something from those that hold by accident.

A rule is significant if random walks on an automaton break it so often that the traces could
hardly all have kept it by chance, had they come from that automaton (Fisher's exact test).
The level is such that, of all rules of length 2 over the events, one may pass by chance.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate
from math import lgamma, log
from random import Random

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events

WALKS = 8  # for each trace
WALKED_EVENTS = 30_000


def significant(
    rules: Sequence[Rule],
    automaton: Automaton,
    traces: Collection[Events],
    event_of: Mapping[str, str],
) -> list[Rule]:
    """Those of the rules that pass, the most significant first. The traces must keep them all."""
    needed, wanted = log(2 * len(automaton.events) ** 2), WALKS * len(traces)
    kept = Counter(e for trace in traces for e in {event_of.get(s, s) for s in set(trace)})
    if not (rules := [r for r in rules if fisher(kept[_trigger(r)], wanted, wanted) > needed]):
        return []
    walks: dict[str, list[Events]] = defaultdict(list)
    for symbols in _walks(automaton, wanted):
        walk = tuple(map(event_of.get, symbols, symbols))
        for event in set(walk):
            walks[event].append(walk)

    def surprise(rule: Rule) -> float:
        tested = walks[_trigger(rule)]
        broken = sum(rule.broken_at(walk) is not None for walk in tested)
        return fisher(kept[_trigger(rule)], len(tested), broken)

    return [rule for score, rule in sorted((-surprise(r), r) for r in rules) if -score > needed]


def _trigger(rule: Rule) -> str:
    return rule.pre[-1 if rule.kind == "future" else 0]


def fisher(some: int, others: int, marked: int) -> float:
    """Minus the logarithm of the chance that all marked items fall among the others."""
    both = some + others
    ways = lgamma(both + 1) - lgamma(both - marked + 1)
    return ways - lgamma(others + 1) + lgamma(others - marked + 1)


def _walks(automaton: Automaton, wanted: int) -> Iterator[Events]:
    options = [[t for (t,) in out.values()] for out in automaton.out]
    weights = [
        list(accumulate([*(t.count for t in transitions), automaton.accepting.get(state, 0)]))
        for state, transitions in enumerate(options)
    ]
    random, room = Random(0).random, WALKED_EVENTS
    for _ in range(wanted):
        state, walk = START, list[str]()
        while (pick := bisect(weights[state], random() * weights[state][-1])) < len(options[state]):
            walk.append(options[state][pick].event)
            state = options[state][pick].target
            if (room := room - 1) < 0:
                return
        yield tuple(walk)
