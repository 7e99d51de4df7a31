"""Spans that name their parents by id, kept in columns until their trace is whole."""

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence

from callshape.analyzer.core.calls import Function, Outcome
from callshape.analyzer.core.traces import Values
from callshape.analyzer.readers.arrays import Column, Places, extended, picker
from callshape.analyzer.readers.spans import Id, Span, id_of
from callshape.analyzer.readers.spans.tree import NONE, Tree


class SpanTable:
    def __init__(self) -> None:
        self.functions: list[Function] = []
        self.outcomes: list[Outcome] = []
        self.starts: Column = array("q")
        self.ends: Column = array("q")
        self.ids: Column = array("Q")
        self.parents: Column = array("Q")
        self.servers = bytearray()
        self.values: dict[int, Values] = {}

    def __len__(self) -> int:
        return len(self.functions)

    def extend(self, spans: list[Span]) -> None:
        parents = {text: id_of(text) for text in {span.parent for span in spans}}
        numbered = enumerate(spans, len(self))
        self.values |= {place: span.values for place, span in numbered if span.values is not None}
        self.functions += [span.function for span in spans]
        self.outcomes += [span.outcome for span in spans]
        self.starts = extended(self.starts, [span.start for span in spans])
        self.ends = extended(self.ends, [span.end for span in spans])
        self.ids = extended(self.ids, [id_of(span.id) for span in spans])
        self.parents = extended(self.parents, [parents[span.parent] for span in spans])
        self.servers.extend([span.server for span in spans])

    def roots(self, places: Places) -> set[int]:
        """For the spans without parent: whether each is a server, and so may be the half of one."""
        return {self.servers[place] for place in places if not self.parents[place]}

    def link(self, places: Places) -> tuple[Places, list[int]]:
        """The distinct spans of a trace, and for each the number of its parent among them."""
        ids = (pick := picker(places))(self.ids)
        if shared := len(set(ids)) < len(ids):
            ids = (pick := picker(places := self._distinct(places)))(self.ids)
        numbers = {own: number for number, own in enumerate(ids) if own}
        parents = [
            NONE if above == own else numbers.get(above, NONE)
            for above, own in zip(pick(self.parents), ids, strict=True)
        ]
        return places, _Namesakes(self, places, ids).settle(parents) if shared else parents

    def _distinct(self, places: Places) -> Places:
        """Exporters send a batch again when they get no answer."""
        fields = self.ids, self.parents, self.functions, self.starts, self.ends, self.servers
        rows = zip(*map(picker(places), fields), strict=True)
        return list(dict(zip(rows, places, strict=True)).values())

    def tree(self, places: Places, parents: list[int]) -> Tree:
        pick, begins, ends = picker(places), [], []
        for start, end in zip(pick(self.starts), pick(self.ends), strict=True):
            # In one tick of the clock, instants come first, and overlap only each other.
            begins.append(2 * start + 1 if end > start else 2 * start)
            ends.append(2 * end if end > start else 2 * start + 1)
        numbered = enumerate(places) if self.values else ()
        values = {span: self.values[place] for span, place in numbered if place in self.values}
        order = sorted(range(len(places)), key=begins.__getitem__)
        return Tree(pick(self.functions), pick(self.outcomes), values, parents, begins, ends, order)


class _Namesakes:
    """The spans of a trace that share their id with another, as the two halves of a call can.

    The server then lies inside the client, and takes the children that ran in its own service.
    """

    def __init__(self, spans: SpanTable, places: Places, ids: Sequence[Id]) -> None:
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
