"""Finds the values that each event most often came with, state by state."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from callshape.analyzer.core.automaton import START, Automaton
from callshape.analyzer.core.parameters import Parameters
from callshape.analyzer.core.traces import Trace, TraceSet, Value, Values

KEPT = 5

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
    out, states = automaton.out, {START}
    for event, values in zip(trace.events, trace.values or (), strict=True):
        sources, states = states, set()
        for state in sources:
            uses[state][event].append(values)
            for t in out[state].get(event, ()):
                if not t.guard or t.guard.holds(values):
                    states.add(t.target)


def _commonest(uses: Iterable[Values]) -> Iterator[tuple[dict[str, Value], int]]:
    # The types keep `1`, `1.0` and `True` apart.
    keys = Counter((tuple(v.items()), tuple(map(type, v.values()))) for v in uses if v)
    return ((dict(items), count) for (items, _), count in keys.most_common(KEPT))
