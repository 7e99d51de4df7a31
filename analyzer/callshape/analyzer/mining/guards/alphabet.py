"""Spells traces in symbols. A symbol is an event together with one cell of its values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.core.guards import values_of
from callshape.analyzer.core.habits import EDGE
from callshape.analyzer.core.traces import Events, Trace, TraceSet, Values
from callshape.analyzer.mining.guards.cells import Cells
from callshape.analyzer.mining.guards.columns import Column, Ints, groups
from callshape.analyzer.mining.guards.examples import Classify


class Alphabet:
    """The symbols of the events that have guards. Any other event is its own symbol."""

    def __init__(self, traces: TraceSet, classify: Classify) -> None:
        self.cells: dict[str, Cells] = {}
        self.cell_of: dict[str, int] = {}
        self.event_of: dict[str, str] = {}
        positives = list(_positives(traces))
        self.spelled = TraceSet(traces.subject)
        symbols = iter(self._learn(positives, classify))
        for trace in positives:
            self.spelled.add(Trace(trace.id, tuple(islice(symbols, 1, 1 + len(trace.events)))))
        self._add_negatives(traces)

    def _learn(self, traces: Sequence[Trace], classify: Classify) -> list[str]:
        """Find each event's cells. Gives the symbols of all traces, with an edge before each."""
        events, values = _joined(traces)
        symbols = np.array(events.levels, object)[events.codes]
        for event, places in _places(events):
            before, after = events.part(places - 1), events.part(places + 1)
            cells = Cells(before, values[places].tolist(), after, classify)
            if len(cells.cases) > 1:
                symbols[places] = np.array(self._add(event, cells), object)[cells.of_use]
        spelled: list[str] = symbols.tolist()
        return spelled

    def _add(self, event: str, cells: Cells) -> list[str]:
        self.cells[event] = cells
        symbols = [_symbol(event, cell) for cell in range(len(cells.cases))]
        for cell, symbol in enumerate(symbols):
            self.event_of[symbol], self.cell_of[symbol] = event, cell
        return symbols

    def _add_negatives(self, traces: TraceSet) -> None:
        """One whose values lie in no cell gets a symbol that no model has."""
        for trace in _negatives(traces):
            values = values_of(trace)
            symbols: Events = tuple(
                _symbol(event, self.cells[event].find(data)) if event in self.cells else event
                for event, data in zip(trace.events, values, strict=True)
            )
            if self.event_of and symbols in self.spelled.counts:
                raise CallshapeError(
                    f"no guard tells the negative trace {trace.id} from the positive"
                    f" {self.spelled.origins[symbols][0]}"
                )
            self.spelled.add(Trace(trace.id, symbols, positive=False))

    def allowed_after(self, symbol: str) -> frozenset[str] | None:
        if symbol not in self.event_of:
            return None
        return self.cells[self.event_of[symbol]].allowed[self.cell_of[symbol]]


def _symbol(event: str, cell: int | None) -> str:
    return f"{event}\x1f{cell}"


def _positives(traces: TraceSet) -> Iterator[Trace]:
    if valued := [trace for trace in traces.valued if trace.positive]:
        yield from valued
        bare = Counter(traces.counts) - Counter(trace.events for trace in valued)
        yield from (Trace(traces.origins[events][0], events) for events in bare.elements())


def _negatives(traces: TraceSet) -> Iterator[Trace]:
    yield from (valued := [trace for trace in traces.valued if not trace.positive])
    bare = traces.negatives.keys() - {trace.events for trace in valued}
    yield from (Trace("without values", events) for events in sorted(bare))


def _joined(traces: Sequence[Trace]) -> tuple[Column[str], NDArray[np.object_]]:
    """The events and values of all traces in a row, with an edge before and after each."""
    events, values = [EDGE], list[Values | None]([None])
    for trace in traces:
        events += *trace.events, EDGE
        values += *values_of(trace), None
    return Column.of(events), np.fromiter(values, object, len(values))


def _places(events: Column[str]) -> Iterator[tuple[str, Ints]]:
    """Each event, with the places of its uses."""
    return ((e, at) for e, at in zip(events.levels, groups(events.codes), strict=True) if e != EDGE)
