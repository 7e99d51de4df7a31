"""From spans in any order, which name their trace and parent by id, to a tree for each trace."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from callshape.analyzer.core.calls import Run
from callshape.analyzer.core.names import counted
from callshape.analyzer.readers import arrays
from callshape.analyzer.readers.arrays import Places
from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.spans import Id, Span, hex_id, id_of
from callshape.analyzer.readers.spans.overlap import run_of
from callshape.analyzer.readers.spans.table import SpanTable
from callshape.analyzer.readers.spans.tree import NONE


class _Trace(Struct, gc=False):
    source: Input
    name: str
    places: Places


class Forest:
    """The spans of some files, by trace. No trace is whole before the last span is read."""

    def __init__(self) -> None:
        self._spans = SpanTable()
        self._traces: list[_Trace] = []
        self._latest: dict[Id, _Trace] = {}

    def add(self, source: Input, spans: Iterable[Span]) -> None:
        traces, roots = self._store(source, spans), self._spans.roots
        if not traces:
            raise source.error("there are no spans in it")
        if 0 in traces:
            name = self._spans.functions[traces[0].places[0]].name
            raise source.error(f"the span {name!r} has no trace id")
        for key, trace in traces.items():
            earlier = self._latest.get(key)
            # Two files that each hold the whole trace are two runs.
            if earlier is None or not roots(earlier.places).isdisjoint(roots(trace.places)):
                self._traces.append(trace)
                self._latest[key] = trace
            else:
                earlier.places += trace.places

    def _store(self, source: Input, spans: Iterable[Span]) -> dict[Id, _Trace]:
        traces: dict[Id, _Trace] = {}
        first, moved, text = len(self._spans), dict[int, int](), None
        for batch in arrays.batches(spans):
            for place, span in enumerate(batch, len(self._spans)):
                if span.trace != text:
                    if (key := id_of(text := span.trace)) not in traces:
                        traces[key] = _Trace(source, hex_id(text), arrays.places())
                    places = traces[key].places
                places.append(place)
                if span.replaces:
                    moved |= {first + number: place for number in span.replaces}
            self._spans.extend(batch)
        for trace in traces.values() if moved else ():
            trace.places = arrays.places({moved.get(place, place): None for place in trace.places})
        return traces

    def runs(self) -> Iterator[Run]:
        spans, repeats, orphans = self._spans, Counter[Input](), Counter[Input]()
        for trace in self._traces:
            places, parents = spans.link(trace.places)
            repeats[trace.source] += len(trace.places) - len(places)
            tree, name = spans.tree(places, parents), clean(trace.name)
            if tree.has_loop():
                raise trace.source.error(f"the parents of the spans in trace {name} form a loop")
            roots = [places[root] for root in tree.children(NONE)]
            lost = sum(spans.parents[root] not in (0, spans.ids[root]) for root in roots)
            orphans[trace.source] += lost
            # One service's own export has a single root, whose parent lies in its caller.
            yield run_of(trace.source, name, tree, not lost or len(roots) == 1)
        for source, count in (+repeats).items():
            source.notice(f"left out {counted(count, 'span')} that stood twice")
        for source, count in (+orphans).items():
            source.notice(f"the parent of {counted(count, 'span')} is not in the input")
