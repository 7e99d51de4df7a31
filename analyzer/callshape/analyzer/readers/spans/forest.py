"""From spans in any order, which name their trace and parent by id, to a tree for each trace."""

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from callshape.analyzer.core.calls import Function, Run
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.traces import Values
from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.spans import Id, Span, columns, hex_id, id_of
from callshape.analyzer.readers.spans.columns import Column, Places, extended
from callshape.analyzer.readers.spans.overlap import run_of
from callshape.analyzer.readers.spans.tree import NONE, Tree


class _Trace(Struct, gc=False):
    source: Input
    name: str
    places: Places


class _Spans:
    def __init__(self) -> None:
        self.functions: list[Function] = []
        self.starts: Column = array("q")
        self.ends: Column = array("q")
        self.ids: Column = array("Q")
        self.parents: Column = array("Q")
        self.servers = bytearray()
        self.raised = bytearray()
        self.values: dict[int, Values] = {}

    def extend(self, spans: list[Span]) -> None:
        parents = {text: id_of(text) for text in {span.parent for span in spans}}
        numbered = enumerate(spans, len(self.functions))
        self.values |= {place: span.values for place, span in numbered if span.values is not None}
        self.functions += [span.function for span in spans]
        self.starts = extended(self.starts, [span.start for span in spans])
        self.ends = extended(self.ends, [span.end for span in spans])
        self.ids = extended(self.ids, [id_of(span.id) for span in spans])
        self.parents = extended(self.parents, [parents[span.parent] for span in spans])
        self.servers.extend([span.server for span in spans])
        self.raised.extend([span.outcome == "raised" for span in spans])

    def roots(self, places: Places) -> set[int]:
        """For the spans without parent: whether each is a server, and so may be the half of one."""
        return {self.servers[place] for place in places if not self.parents[place]}

    def distinct(self, places: Places) -> Places:
        """Exporters send a batch again when they get no answer."""
        if len(set(map(self.ids.__getitem__, places))) == len(places):
            return places
        fields = self.ids, self.parents, self.functions, self.starts, self.ends, self.servers
        rows = zip(*(map(field.__getitem__, places) for field in fields), strict=True)
        return list(dict(zip(rows, places, strict=True)).values())

    def tree(self, places: Places) -> Tree:
        parents, starts, ends = _parents(self, places), self.starts, self.ends
        # In one tick of the clock, instants come first, and overlap only each other.
        begins = [2 * (start := starts[place]) + (ends[place] > start) for place in places]
        numbered = enumerate(places) if self.values else ()
        return Tree(
            [self.functions[place] for place in places],
            ["raised" if self.raised[place] else "returned" for place in places],
            {span: self.values[place] for span, place in numbered if place in self.values},
            parents,
            begins,
            [2 * ends[p] if b & 1 else b + 1 for p, b in zip(places, begins, strict=True)],
            sorted(range(len(places)), key=begins.__getitem__),
        )


class Forest:
    """The spans of some files, by trace. No trace is whole before the last span is read."""

    def __init__(self) -> None:
        self._spans = _Spans()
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
        first, moved, text = len(self._spans.functions), dict[int, int](), None
        for batch in columns.batches(spans):
            for place, span in enumerate(batch, len(self._spans.functions)):
                if span.trace != text:
                    if (key := id_of(text := span.trace)) not in traces:
                        traces[key] = _Trace(source, hex_id(text), columns.places())
                    places = traces[key].places
                places.append(place)
                if span.replaces:
                    moved |= {first + number: place for number in span.replaces}
            self._spans.extend(batch)
        for trace in traces.values() if moved else ():
            trace.places = columns.places({moved.get(place, place): None for place in trace.places})
        return traces

    def runs(self) -> Iterator[Run]:
        spans, repeats, orphans = self._spans, Counter[Input](), Counter[Input]()
        for trace in self._traces:
            places = spans.distinct(trace.places)
            repeats[trace.source] += len(trace.places) - len(places)
            tree, name = spans.tree(places), clean(trace.name)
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


def _parents(spans: _Spans, places: Places) -> list[int]:
    """For each span of a trace, the number of its parent among them."""
    ids = [spans.ids[place] for place in places]
    numbers = dict(zip(ids, range(len(ids)), strict=True))
    shared = len(numbers) < len(ids)
    numbers[0] = NONE
    parents = [
        NONE if (above := spans.parents[place]) == own else numbers.get(above, NONE)
        for place, own in zip(places, ids, strict=True)
    ]
    return _Namesakes(spans, places, ids).settle(parents) if shared else parents


class _Namesakes:
    """The spans of a trace that share their id with another, as the two halves of a call can.

    The server then lies inside the client, and takes the children that ran in its own service.
    """

    def __init__(self, spans: _Spans, places: Places, ids: Sequence[Id]) -> None:
        self._spans, self._places, self._ids = spans, places, ids
        self._clients: dict[Id, list[int]] = defaultdict(list)
        self._servers: dict[tuple[Id, str | None], list[int]] = defaultdict(list)
        uses = Counter(ids)
        shared = (number for number, own in enumerate(ids) if own and uses[own] > 1)
        for number in sorted(shared, key=self._start):
            if spans.servers[places[number]]:
                self._servers[ids[number], self._service(number)].append(number)
                self._servers[ids[number], None].append(number)
            else:
                self._clients[ids[number]].append(number)

    def settle(self, parents: list[int]) -> list[int]:
        """Of several spans that may be the parent, it is the last to have begun by then."""
        for number, parent in enumerate(parents):
            if found := self._candidates(number, parent):
                begun = bisect_right(found, self._start(number), key=self._start)
                parents[number] = found[max(0, begun - 1)]
        return parents

    def _candidates(self, number: int, parent: int) -> list[int] | None:
        if self._spans.servers[self._places[number]] and self._ids[number] in self._clients:
            return self._clients[self._ids[number]]
        above = 0 if parent == NONE else self._ids[parent]
        return (
            self._servers.get((above, self._service(number)))
            or self._clients.get(above)
            or self._servers.get((above, None))
        )

    def _start(self, number: int) -> int:
        return int(self._spans.starts[self._places[number]])

    def _service(self, number: int) -> str:
        return self._spans.functions[self._places[number]].component
