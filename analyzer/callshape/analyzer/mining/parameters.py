"""Finds the values that each event most often came with, state by state."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from operator import itemgetter
from typing import Any

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.parameters import Parameters
from callshape.analyzer.core.traces import Trace, TraceSet, Value, Values

KEPT = 5

# Names, values and types, which keep 1, 1.0 and True apart. Flat, as there may be millions.
_Key = tuple[Any, ...]
_Uses = list[dict[str, list[Values]]]  # for each state and event, the values that it came with


def common_parameters(automaton: Automaton, traces: TraceSet) -> tuple[Parameters, ...]:
    uses: _Uses = [defaultdict(list) for _ in automaton.out] if traces.valued else []
    for trace in traces.valued:
        if trace.positive and trace.values:
            _note(trace, automaton, uses)
    return tuple(
        Parameters(state, event, values, count)
        for state, by_event in enumerate(uses)
        for event in sorted(by_event.keys() & automaton.out[state].keys())
        for values, count in _commonest(by_event[event])
    )


def _note(trace: Trace, automaton: Automaton, uses: _Uses) -> None:
    """A learned event's guards never overlap, and a training trace passes one of them."""
    out, states = automaton.out, {START}
    for event, values in zip(trace.events, trace.values or (), strict=True):
        sources, states = states, set()
        for state in sources:
            uses[state][event].append(values)
            for t in (offered := out[state].get(event, [])):
                if not t.guard:
                    states.add(t.target)
                elif t is offered[-1] or t.guard.holds(values):
                    states.add(t.target)
                    break


def _commonest(uses: Sequence[Values]) -> Iterator[tuple[dict[str, Value], int]]:
    counts: dict[_Key, int] = {}
    # Readers share one mapping among equal lines, and addresses are much quicker to count.
    distinct = dict(zip(map(id, uses), uses, strict=True)).values()
    for values, count in zip(distinct, Counter(map(id, uses)).values(), strict=True):
        if values:
            key: _Key = (*values, *values.values(), *map(type, values.values()))
            counts[key] = counts.get(key, 0) + count
    for key, count in nlargest(KEPT, counts.items(), key=itemgetter(1)):
        size = len(key) // 3
        yield dict(zip(key[:size], key[size:], strict=False)), count
