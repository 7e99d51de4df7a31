"""Chrome's trace events, which viztracer also writes.

Each thread is one run, and so is each tree of asynchronous events.
"""

import heapq
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Annotated, Any

from msgspec import Meta, Struct

from callshape.analyzer.core.calls import Function, Run
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.traces import Values
from callshape.analyzer.readers import arrays
from callshape.analyzer.readers.arrays import Column, Places, extended
from callshape.analyzer.readers.cleaning import clean, plain_values
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.json_stream import Record, typed
from callshape.analyzer.readers.spans import NEVER, function_of
from callshape.analyzer.readers.spans.nesting import Nesting, Slice, outer_first
from callshape.analyzer.readers.spans.overlap import run_of
from callshape.analyzer.readers.spans.tree import Tree

_BEGIN, _END, _COMPLETE, _METADATA = ("B", "b", "S"), ("E", "e", "F"), "X", "M"
_TIMED = frozenset([*_BEGIN, *_END, _COMPLETE])
_Microseconds = int | Annotated[float, Meta(ge=-1e20, le=1e20)]
_PLACE = re.compile(r"(.*) \((.+):\d+\)")  # viztracer's `Cart.add (shop/cart.py:12)`


class _Event(Struct, gc=False):
    ph: str
    name: str | None = None
    ts: _Microseconds | None = None
    dur: _Microseconds | None = None
    tdur: _Microseconds | None = None
    pid: int | str | None = None
    tid: int | str | None = None
    cat: str | None = None
    id: Any = None
    id2: Any = None
    scope: Any = None
    args: Any = None


class _Label(Struct, eq=False, gc=False):
    """What many events have in common."""

    phase: str
    name: str | None
    category: str | None
    process: int | str | None


def recognises(record: dict[str, Any]) -> bool:
    return "traceEvents" in record or ("ph" in record and not {"ts", "pid"}.isdisjoint(record))


def read(source: Input, records: Iterable[Record]) -> Iterator[Run]:
    events = _Events(source)
    for batch in arrays.batches(_timed(source, records, events.processes)):
        events.extend(batch)
    if not events.tracks:
        raise source.error("there are no spans in it: no events of the phases B, X or b")
    strays = 0
    for track, places in events.tracks.items():
        tree, stray = events.tree(places)
        strays += stray
        complete = not stray and "unfinished" not in tree.outcomes
        yield run_of(source, f"{source.name}:{clean(track)}", tree, complete)
    if strays:
        source.notice(f"left out {counted(strays, 'end')} without a beginning")


def _timed(source: Input, records: Iterable[Record], processes: dict[Any, str]) -> Iterator[_Event]:
    """The events that begin or end something. `processes` collects the name of each process."""
    others, found = 0, False
    for line, record in records:
        batch = record.get("traceEvents", [record]) if isinstance(record, dict) else record
        items = batch if isinstance(batch, list) else typed(source, batch, list[Any], line)
        for item in filter(None, items):  # writers end with {} to be rid of the last comma
            if (event := typed(source, item, _Event, line)).ph in _TIMED:
                if event.ts is None:
                    raise source.error(f"an event of phase {event.ph} has no `ts`", line)
                found = True
                yield event
            elif event.ph != _METADATA:
                others += 1
            elif event.name == "process_name" and isinstance(event.args, dict):
                processes[event.pid] = str(event.args.get("name") or "")
    if others and found:
        source.notice(f"left out {counted(others, 'event')} without duration, such as counters")


class _Events:
    """The events in columns, with times in nanoseconds."""

    def __init__(self, source: Input) -> None:
        self.tracks: dict[str, Places] = defaultdict(arrays.places)
        self.processes: dict[Any, str] = {}
        self._source = source
        self._known: dict[tuple[Any, ...], _Label] = {}
        self._labels: list[_Label] = []
        self._starts: Column = array("q")
        self._lengths: Column = array("q")  # negative for none
        self._roundings = array("I")  # by how much a sum of fractional times may be off
        self._args: dict[int, dict[str, Any]] = {}

    def extend(self, events: list[_Event]) -> None:
        known, valued = self._known, self._source.options.values
        for place, event in enumerate(events, len(self._labels)):
            self.tracks[_track(event)].append(place)
            if (label := known.get(key := (event.ph, event.name, event.cat, event.pid))) is None:
                name = event.name and self._source.names[event.name]
                label = known[key] = _Label(event.ph, name, event.cat, event.pid)
            self._labels.append(label)
            if valued and isinstance(event.args, dict):
                self._args[place] = event.args
        self._extend_times(events)

    def _extend_times(self, events: list[_Event]) -> None:
        times = [event.ts or 0 for event in events]
        given = (event.tdur if event.dur is None else event.dur for event in events)
        lengths = [-1 if length is None or length < 0 else round(1000 * length) for length in given]
        self._starts = extended(self._starts, [round(1000 * time) for time in times])
        self._lengths = extended(self._lengths, lengths)
        self._roundings.fromlist(
            [1 + round(4000 * math.ulp(time)) if type(time) is float else 0 for time in times]
        )

    def tree(self, track: Places) -> tuple[Tree, int]:
        """The spans of a track, and how many ends had no beginning."""
        paired, stray = self._paired(track)
        nested = Nesting(heapq.merge(paired, self._whole(track), key=outer_first), len(track))
        places, spans = nested.places, range(len(nested.places))
        functions, values = self._functions(places), self._values(places)
        tree = Tree(functions, nested.outcomes, values, nested.parents, spans, nested.ends, spans)
        return tree, stray

    def _whole(self, track: Places) -> Iterator[Slice]:
        """The complete events, each before those that lie inside it."""
        labels, starts, lengths = self._labels, self._starts, self._lengths
        found: Places = sorted(
            (place for place in track if labels[place].phase == _COMPLETE),
            key=lambda place: NEVER if lengths[place] < 0 else lengths[place],
            reverse=True,
        )
        found = arrays.places(sorted(found, key=starts.__getitem__))
        for place in found:
            start, length = starts[place], lengths[place]
            yield Slice(
                place, start, NEVER if length < 0 else start + length, self._roundings[place]
            )

    def _paired(self, track: Places) -> tuple[list[Slice], int]:
        """The slices in order of beginning, and how many ends had no beginning."""
        slices, stray, labels = [], 0, self._labels
        unended: dict[str | None, list[Slice]] = defaultdict(list)
        marks = (place for place in track if labels[place].phase != _COMPLETE)
        for rank, place in enumerate(arrays.places(sorted(marks, key=self._starts.__getitem__))):
            mark = labels[place]
            # A thread's end closes whatever began last; an asynchronous one goes by name.
            stack = unended[None if mark.phase in ("B", "E") else mark.name]
            if mark.phase in _BEGIN:
                slices.append(
                    Slice(place, self._starts[place], NEVER, self._roundings[place], NEVER)
                )
                stack.append(slices[-1])
            elif stack:
                self._close(stack.pop(), place, rank)
            else:
                stray += 1
        return slices, stray

    def _close(self, piece: Slice, end: int, rank: int) -> None:
        piece.end, piece.closed = self._starts[end], rank
        if end in self._args:
            self._args[piece.place] = self._args.get(piece.place, {}) | self._args.pop(end)

    def _functions(self, places: Places) -> list[Function]:
        labels = [self._labels[place] for place in places]
        functions = {
            label: _function(label.name, label.category, self.processes.get(label.process))
            for label in set(labels)
        }
        return [functions[label] for label in labels]

    def _values(self, places: Places) -> dict[int, Values]:
        spans = enumerate(places) if self._source.options.values else ()
        return {span: plain_values(self._args.pop(place, {}).items()) for span, place in spans}


def _track(event: _Event) -> str:
    if event.ph in ("B", "E", _COMPLETE):
        return f"{event.pid}/{event.tid}"
    ids = event.id2 if isinstance(event.id2, dict) else {"local": event.id}
    process = "" if "global" in ids else event.pid
    parts = process, event.cat, event.scope, ids.get("global", ids.get("local"))
    return "/".join(str(part) for part in ("async", *parts) if part not in (None, ""))


@lru_cache(maxsize=2**16)
def _function(name: str | None, category: str | None, process: str | None) -> Function:
    if (category or "").lower() != "fee":
        return function_of(process, name)
    # viztracer's calls: the module is the service, since lines, folders and processes change.
    if not (place := _PLACE.fullmatch(name or "")):
        return function_of("native", name)
    file = PureWindowsPath(place[2])  # which takes either kind of slash
    return function_of(file.parent.name if file.stem == "__init__" else file.stem, place[1])
