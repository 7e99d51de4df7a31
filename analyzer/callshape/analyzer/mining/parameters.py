"""Finds the values that each event most often came with, state by state."""

from collections import Counter, defaultdict

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.parameters import Parameters
from callshape.analyzer.core.traces import TraceSet, Value

KEPT = 5

# The type's name keeps `1`, `1.0` and `True` apart.
_Key = tuple[tuple[str, Value, str], ...]


def common_parameters(automaton: Automaton, traces: TraceSet) -> tuple[Parameters, ...]:
    seen: dict[tuple[int, str], Counter[_Key]] = defaultdict(Counter)
    for trace in traces.valued:
        if not trace.positive or not trace.values:
            continue
        states = frozenset([START])
        for event, values in zip(trace.events, trace.values, strict=True):
            key = tuple((name, value, type(value).__name__) for name, value in values.items())
            for state in states:
                if key and event in automaton.out[state]:
                    seen[state, event][key] += 1
            states = automaton.step(states, event, values)
    return tuple(
        Parameters(state, event, {name: value for name, value, _ in key}, count)
        for (state, event), keys in sorted(seen.items())
        for key, count in keys.most_common(KEPT)
    )
