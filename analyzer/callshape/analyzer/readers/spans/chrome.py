"""Chrome's trace events, which viztracer also writes.

Each thread is one run, and so is each tree of asynchronous events. The events name no parents:
a span lies inside the one that was open when it began.
"""

import heapq
import math
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import PureWindowsPath
from typing import Annotated, Any

from msgspec import Meta, Struct

from callshape.analyzer.core.calls import Function, Run
from callshape.analyzer.core.names import counted
from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.json_stream import Record
from callshape.analyzer.readers.spans import NEVER, Span, function_of, values_of
from callshape.analyzer.readers.spans.trees import run_of
from callshape.analyzer.readers.streams import Input

_BEGIN, _END, _COMPLETE, _METADATA = ("B", "b", "S"), ("E", "e", "F"), "X", "M"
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


class _Slice(Struct, gc=False):
    event: _Event
    start: int  # nanoseconds
    end: int
    # For a pair of begin and end, their places among all such marks, which settle ties in time.
    opened: int | None = None
    closed: int = NEVER


def recognises(record: dict[str, Any]) -> bool:
    return "traceEvents" in record or ("ph" in record and not {"ts", "pid"}.isdisjoint(record))


def read(source: Input, records: Iterable[Record]) -> Iterator[Run]:
    tracks, processes = _tracks(source, records)
    if not tracks:
        raise source.error("there are no spans in it: no events of the phases B, X or b")
    strays = 0
    for track in list(tracks):
        slices, stray = _slices(tracks.pop(track))
        strays += stray
        complete = not stray and all(piece.end != NEVER for piece in slices)
        roots = _nested(source, slices, processes)
        yield run_of(source, f"{source.name}:{clean(track)}", roots, complete)
    if strays:
        source.notice(f"left out {counted(strays, 'end')} without a beginning")


def _tracks(
    source: Input, records: Iterable[Record]
) -> tuple[dict[str, list[_Event]], dict[Any, str]]:
    """The events of each thread or asynchronous tree, and the name of each process."""
    tracks, processes, others = defaultdict(list), {}, 0
    for line, event in _events(source, records):
        if event.ph in (*_BEGIN, *_END, _COMPLETE):
            if event.ts is None:
                raise source.error(f"an event of phase {event.ph} has no `ts`", line)
            event.name = event.name and source.names[event.name]
            event.args = event.args if source.options.values else None
            tracks[_track(event)].append(event)
        elif event.ph != _METADATA:
            others += 1
        elif event.name == "process_name" and isinstance(event.args, dict):
            processes[event.pid] = str(event.args.get("name") or "")
    if others and tracks:
        source.notice(f"left out {counted(others, 'event')} without duration, such as counters")
    return tracks, processes


def _events(source: Input, records: Iterable[Record]) -> Iterator[tuple[int, _Event]]:
    for line, record in records:
        batch = record.get("traceEvents", [record]) if isinstance(record, dict) else record
        for event in source.typed(batch, list[Any], line):
            if event:  # writers end with {} to be rid of the last comma
                yield line, source.typed(event, _Event, line)


def _track(event: _Event) -> str:
    if event.ph in ("B", "E", _COMPLETE):
        return f"{event.pid}/{event.tid}"
    ids = event.id2 if isinstance(event.id2, dict) else {"local": event.id}
    process = "" if "global" in ids else event.pid
    parts = process, event.cat, event.scope, ids.get("global", ids.get("local"))
    return "/".join(str(part) for part in ("async", *parts) if part not in (None, ""))


def _nanoseconds(microseconds: float | None) -> int:
    return round((microseconds or 0) * 1000)


def _slices(events: list[_Event]) -> tuple[deque[_Slice], int]:
    paired, stray = _paired(event for event in events if event.ph != _COMPLETE)
    whole = sorted((_complete(e) for e in events if e.ph == _COMPLETE), key=_outer_first)
    return deque(heapq.merge(paired, whole, key=_outer_first)), stray


def _complete(event: _Event) -> _Slice:
    start, length = _nanoseconds(event.ts), event.tdur if event.dur is None else event.dur
    unfinished = length is None or length < 0
    return _Slice(event, start, NEVER if unfinished else start + _nanoseconds(length))


def _paired(marks: Iterable[_Event]) -> tuple[list[_Slice], int]:
    """The slices in order of beginning, and how many ends had no beginning."""
    slices, stray = [], 0
    unended: dict[str | None, list[_Slice]] = defaultdict(list)
    for place, mark in enumerate(sorted(marks, key=lambda mark: mark.ts or 0)):
        # A thread's end closes whatever began last; an asynchronous one goes by name.
        stack = unended[None if mark.ph in ("B", "E") else mark.name]
        if mark.ph in _BEGIN:
            slices.append(_Slice(mark, _nanoseconds(mark.ts), NEVER, place))
            stack.append(slices[-1])
        elif stack:
            _close(stack.pop(), mark, place)
        else:
            stray += 1
    return slices, stray


def _close(piece: _Slice, end: _Event, place: int) -> None:
    piece.end, piece.closed = _nanoseconds(end.ts), place
    if isinstance(end.args, dict):
        begun = piece.event.args
        piece.event.args = (begun if isinstance(begun, dict) else {}) | end.args


def _outer_first(piece: _Slice) -> tuple[int, int]:
    return piece.start, -piece.end


def _nested(source: Input, slices: deque[_Slice], processes: dict[Any, str]) -> list[Span]:
    """Uses the slices up, so that their memory goes to the spans."""
    roots: list[Span] = []
    stack: list[tuple[_Slice, Span]] = []
    for rank in range(count := len(slices)):
        piece = slices.popleft()
        while stack and not _holds(stack[-1][0], piece):
            stack.pop()
        event = piece.event
        # A coarse clock gives many spans one time. Their rank keeps their order.
        start = piece.start * count + rank
        span = Span(
            _function(event.name, event.cat, processes.get(event.pid)),
            start,
            max(start, (piece.end - _rounding(piece)) * count),
            "unfinished" if piece.end == NEVER else "returned",
            values_of(source, event.args.items() if isinstance(event.args, dict) else ()),
        )
        (stack[-1][1].children if stack else roots).append(span)
        stack.append((piece, span))
    return roots


def _holds(outer: _Slice, inner: _Slice) -> bool:
    if outer.opened is not None and inner.opened is not None:
        return inner.closed <= outer.closed
    return inner.start < outer.end and inner.end <= outer.end + _rounding(inner)


def _rounding(piece: _Slice) -> int:
    """By how many nanoseconds a sum of fractional times may be off."""
    time = piece.event.ts
    return 1 + round(4000 * math.ulp(time)) if isinstance(time, float) else 0


@lru_cache(maxsize=2**16)
def _function(name: str | None, category: str | None, process: str | None) -> Function:
    if (category or "").lower() != "fee":
        return function_of(process, name)
    # viztracer's calls: the module is the service, since lines, folders and processes change.
    if not (place := _PLACE.fullmatch(name or "")):
        return function_of("native", name)
    file = PureWindowsPath(place[2])  # which takes either kind of slash
    return function_of(file.parent.name if file.stem == "__init__" else file.stem, place[1])
