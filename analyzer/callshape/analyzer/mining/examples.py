"""Chooses the training traces that a model keeps, to show where its transitions come from."""

from heapq import nlargest

from callshape.analyzer.core.automaton import Automaton
from callshape.analyzer.core.model import Example
from callshape.analyzer.core.traces import TraceSet

COMMONEST = 20
CONSIDERED = 2_000
KEPT_EVENTS = 20_000


def choose(traces: TraceSet, automaton: Automaton) -> tuple[Example, ...]:
    """The commonest traces, and then those that take a step which no earlier one took."""
    examples, room = list[Example](), KEPT_EVENTS
    taken: set[tuple[frozenset[int], str]] = set()
    for trace in nlargest(CONSIDERED, traces.counts, key=traces.counts.__getitem__):
        if len(trace) > room:
            continue
        known, position = len(taken), automaton.position()
        for event in trace:
            taken.add((position.states, event))
            position = position[event]
        if len(examples) < COMMONEST or len(taken) > known:
            room -= len(trace)
            origins, sites = traces.origins.get(trace, ()), traces.sites.get(trace, ())
            examples.append(Example(trace, traces.counts[trace], origins, sites))
    return tuple(examples)
