"""Chrome's trace events, which viztracer also writes.

Each thread is one run, and so is each tree of asynchronous events. The events name no parents:
a span lies inside the one that was open when it began.
"""

import heapq
import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableSequence
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Annotated, Any

from msgspec import Meta, Struct

from callshape.analyzer.core.calls import Function, Outcome, Run
from callshape.analyzer.core.names import counted
from callshape.analyzer.core.traces import Values
from callshape.analyzer.readers.cleaning import clean, plain_values
from callshape.analyzer.readers.json_stream import Record, typed
from callshape.analyzer.readers.spans import NEVER, columns, function_of
from callshape.analyzer.readers.spans.columns import Places, extended
from callshape.analyzer.readers.spans.overlap import run_of
from callshape.analyzer.readers.spans.tree import NONE, Tree
from callshape.analyzer.readers.streams import Input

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


class _Slice(Struct, gc=False):
    place: int  # of its first event
    start: int  # nanoseconds
    end: int
    # For a pair of begin and end, the end's place among all such marks, which settles ties in time.
    closed: int | None = None


def recognises(record: dict[str, Any]) -> bool:
    return "traceEvents" in record or ("ph" in record and not {"ts", "pid"}.isdisjoint(record))


def read(source: Input, records: Iterable[Record]) -> Iterator[Run]:
    events = _Events(source, records)
    if not events.tracks:
        raise source.error("there are no spans in it: no events of the phases B, X or b")
    strays = 0
    for track, places in events.tracks.items():
        paired, stray = events.paired(places)
        strays += stray
        tree = events.tree(heapq.merge(paired, events.whole(places), key=_outer_first), len(places))
        complete = not stray and "unfinished" not in tree.outcomes
        yield run_of(source, f"{source.name}:{clean(track)}", tree, complete)
    if strays:
        source.notice(f"left out {counted(strays, 'end')} without a beginning")


class _Events:
    """The events that begin or end something, in columns."""

    def __init__(self, source: Input, records: Iterable[Record]) -> None:
        self.source = source
        self.tracks: dict[str, Places] = defaultdict(columns.places)
        self.processes: dict[Any, str] = {}  # their names
        self.labels: list[_Label] = []
        self.starts: MutableSequence[int] = array("q")
        self.lengths: MutableSequence[int] = array("q")  # negative for none
        self.roundings = array("I")
        self.args: dict[int, dict[str, Any]] = {}
        known: dict[tuple[Any, ...], _Label] = {}
        for batch in columns.batches(self._timed(records)):
            self._extend(batch, known)

    def _timed(self, records: Iterable[Record]) -> Iterator[_Event]:
        source, others, timed = self.source, 0, False
        for line, record in records:
            batch = record.get("traceEvents", [record]) if isinstance(record, dict) else record
            for item in batch if isinstance(batch, list) else typed(source, batch, list[Any], line):
                if not item:  # writers end with {} to be rid of the last comma
                    continue
                if (event := typed(source, item, _Event, line)).ph in _TIMED:
                    if event.ts is None:
                        raise source.error(f"an event of phase {event.ph} has no `ts`", line)
                    timed = True
                    yield event
                elif event.ph != _METADATA:
                    others += 1
                elif event.name == "process_name" and isinstance(event.args, dict):
                    self.processes[event.pid] = str(event.args.get("name") or "")
        if others and timed:
            source.notice(f"left out {counted(others, 'event')} without duration, such as counters")

    def _extend(self, events: list[_Event], known: dict[tuple[Any, ...], _Label]) -> None:
        wanted = self.source.options.values
        for place, event in enumerate(events, len(self.labels)):
            self.tracks[_track(event)].append(place)
            if (label := known.get(key := (event.ph, event.name, event.cat, event.pid))) is None:
                name = event.name and self.source.names[event.name]
                label = known[key] = _Label(event.ph, name, event.cat, event.pid)
            self.labels.append(label)
            if wanted and isinstance(event.args, dict):
                self.args[place] = event.args
        times = [event.ts or 0 for event in events]
        lengths = [event.tdur if event.dur is None else event.dur for event in events]
        self.starts = extended(self.starts, [round(1000 * time) for time in times])
        self.lengths = extended(
            self.lengths, [-1 if n is None or n < 0 else round(1000 * n) for n in lengths]
        )
        # By how many nanoseconds a sum of fractional times may be off.
        self.roundings.fromlist(
            [1 + round(4000 * math.ulp(time)) if type(time) is float else 0 for time in times]
        )

    def whole(self, places: Places) -> Iterator[_Slice]:
        """The complete events, each before those that lie inside it."""
        labels, starts, lengths = self.labels, self.starts, self.lengths
        found = [place for place in places if labels[place].phase == _COMPLETE]
        found.sort(key=lambda place: NEVER if (n := lengths[place]) < 0 else n, reverse=True)
        found.sort(key=starts.__getitem__)
        ordered = array("I", found)
        del found
        for place in ordered:
            start, length = starts[place], lengths[place]
            yield _Slice(place, start, NEVER if length < 0 else start + length)

    def paired(self, places: Places) -> tuple[list[_Slice], int]:
        """The slices in order of beginning, and how many ends had no beginning."""
        slices, stray, labels = [], 0, self.labels
        unended: dict[str | None, list[_Slice]] = defaultdict(list)
        marks = [place for place in places if labels[place].phase != _COMPLETE]
        for rank, place in enumerate(sorted(marks, key=self.starts.__getitem__)):
            mark = labels[place]
            # A thread's end closes whatever began last; an asynchronous one goes by name.
            stack = unended[None if mark.phase in ("B", "E") else mark.name]
            if mark.phase in _BEGIN:
                slices.append(_Slice(place, self.starts[place], NEVER, NEVER))
                stack.append(slices[-1])
            elif stack:
                piece = stack.pop()
                piece.end, piece.closed = self.starts[place], rank
                if place in self.args:
                    self.args[piece.place] = self.args.get(piece.place, {}) | self.args[place]
            else:
                stray += 1
        return slices, stray

    def tree(self, slices: Iterable[_Slice], most: int) -> Tree:
        """A coarse clock gives many spans one time, so the tree's clock counts beginnings."""
        places, parents, ends = columns.places(), array("i"), array("i", [most]) * most
        outcomes: list[Outcome] = []
        stack: list[tuple[int, _Slice]] = []
        running: list[tuple[int, int]] = []
        for span, piece in enumerate(slices):
            rounding = self.roundings[piece.place]
            while stack and not _holds(stack[-1][1], piece, rounding):
                stack.pop()
            while running and running[0][0] <= piece.start:
                ends[heapq.heappop(running)[1]] = span
            places.append(piece.place)
            parents.append(stack[-1][0] if stack else NONE)
            outcomes.append("unfinished" if piece.end == NEVER else "returned")
            stack.append((span, piece))
            heapq.heappush(running, (piece.end - rounding, span))
        spans, values = range(len(places)), self._values(places)
        return Tree(self._functions(places), outcomes, values, parents, spans, ends, spans)

    def _functions(self, places: Places) -> list[Function]:
        functions = {
            label: _function(label.name, label.category, self.processes.get(label.process))
            for label in set(map(self.labels.__getitem__, places))
        }
        return [functions[self.labels[place]] for place in places]

    def _values(self, places: Places) -> list[Values | None]:
        if not self.source.options.values:
            return [None] * len(places)
        return [plain_values(self.args.pop(place, {}).items()) for place in places]


def _track(event: _Event) -> str:
    if event.ph in ("B", "E", _COMPLETE):
        return f"{event.pid}/{event.tid}"
    ids = event.id2 if isinstance(event.id2, dict) else {"local": event.id}
    process = "" if "global" in ids else event.pid
    parts = process, event.cat, event.scope, ids.get("global", ids.get("local"))
    return "/".join(str(part) for part in ("async", *parts) if part not in (None, ""))


def _outer_first(piece: _Slice) -> tuple[int, int]:
    return piece.start, -piece.end


def _holds(outer: _Slice, inner: _Slice, rounding: int) -> bool:
    if outer.closed is not None and inner.closed is not None:
        return inner.closed <= outer.closed
    return inner.start < outer.end and inner.end <= outer.end + rounding


@lru_cache(maxsize=2**16)
def _function(name: str | None, category: str | None, process: str | None) -> Function:
    if (category or "").lower() != "fee":
        return function_of(process, name)
    # viztracer's calls: the module is the service, since lines, folders and processes change.
    if not (place := _PLACE.fullmatch(name or "")):
        return function_of("native", name)
    file = PureWindowsPath(place[2])  # which takes either kind of slash
    return function_of(file.parent.name if file.stem == "__init__" else file.stem, place[1])
