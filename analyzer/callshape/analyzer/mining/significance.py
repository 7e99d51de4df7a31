"""Tells the rules that say something from those that hold by accident.

A rule is significant if random walks on an automaton break it so often that the traces could
hardly all have kept it by chance, had they come from that automaton (Fisher's exact test).
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from math import lgamma, log
from random import Random

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.rules import Rule
from callshape.analyzer.core.traces import Events

WALKS = 8  # for each trace
WALKED_EVENTS = 30_000
LEVEL = 1.0  # how many of all conceivable rules may pass by chance


def significant(
    rules: Sequence[Rule], automaton: Automaton, traces: Collection[Events]
) -> list[Rule]:
    """Those of the rules that pass. The traces must keep them all."""
    needed = log(2 * len(automaton.events) ** 2 / LEVEL)
    kept = Counter(event for trace in traces for event in set(trace))
    rules = [r for r in rules if _surprise(kept[r.pre[-1]], *[WALKS * len(traces)] * 2) > needed]
    if not rules:
        return []
    walks: dict[str, list[Events]] = defaultdict(list)
    for walk in _walks(automaton, WALKS * len(traces)):
        for event in set(walk):
            walks[event].append(walk)

    def passes(rule: Rule) -> bool:
        trigger = rule.pre[-1] if rule.kind == "future" else rule.pre[0]
        broken = sum(rule.broken_at(walk) is not None for walk in walks[trigger])
        return _surprise(kept[trigger], len(walks[trigger]), broken) > needed

    return list(filter(passes, rules))


def _surprise(traces: int, walks: int, broken: int) -> float:
    """Minus the logarithm of the chance that all which break a rule are among the walks."""
    both = traces + walks
    return (
        lgamma(both + 1)
        - lgamma(both - broken + 1)
        - lgamma(walks + 1)
        + lgamma(walks - broken + 1)
    )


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
