"""The recorder, which every hook feeds: it turns frames that start and stop into events.

Each thread has a stack of the recorded calls that are running in it. The reader rebuilds the
same stacks, so an event need not name its caller. A generator or coroutine leaves the stack
when it is suspended, and returns by the number of its slot.

Calls on resources and callbacks are leaves: only their start is recorded, so that code outside
the traced packages needs no instrumenting.
"""

from __future__ import annotations

from _thread import _local
from collections.abc import Mapping
from itertools import count
from types import FrameType
from typing import Any

from callshape.tracer import bytecode, log, objects
from callshape.tracer.codes import Code, Codes, Target
from callshape.tracer.collector import Collector
from callshape.tracer.folder import Plan
from callshape.tracer.log import DETACHED, DIRECT, FALSE, INDIRECT, NONE, RETURNED, TRUE
from callshape.tracer.receivers import Receivers
from callshape.tracer.scope import Scope

# A running call: its frame, its Code, the slot of its receiver, and the entry below.
Entry = tuple[Any, Any, bytes | None, Any]
BOTTOM: Entry = (object(), None, None, None)

_RELATION_SHIFT = 30
_NO_SLOT = log.event(log.RESUME, 0)


class Thread:
    __slots__ = ("collection", "ends", "tag", "top", "wrappers")

    def __init__(self, number: int) -> None:
        number %= 1 << 32 - log.TYPE_BITS - log.OUTCOME_BITS
        self.top = BOTTOM
        self.collection: tuple[object, int] = None, 0  # the latest, and the entry that it met
        self.wrappers = 0  # how many are running
        self.tag = log.event(log.THREAD, number) if number else b""
        self.ends = [log.event(log.END, number << log.OUTCOME_BITS | end) for end in range(7)]


class _Local(_local):
    def __init__(self, numbers: count[int]) -> None:
        self.thread = Thread(next(numbers))
        self.start = None  # set by the Collector


class Recorder:
    def __init__(self, out: log.Log, plan: Plan) -> None:
        self.log = out
        self.scope = Scope(plan, lambda package: out.note("matched", package))
        self.codes = Codes(self.scope)
        self.receivers = Receivers(out, self.scope)
        self.local = _Local(count())
        self.collector = Collector(self.local)
        self.overflowed = False
        self.problems: list[str] = []
        self._run_problems: set[str] = set()
        self._tape = out.events
        self._append = out.events.append
        # Thread-local storage is slow. If a frame is on top of this one, it is the right one.
        self._last_thread = self.local.thread
        self._known_codes = self.codes.by_id
        self._known_receivers = self.receivers.announced
        self._slots: dict[int, bytes] = {}  # by the address of a generator's frame
        self._slot_numbers = count(1)
        self.interrupted: set[int] = set()  # generators that were thrown into at a `yield`

    def enter(self, code: Code, frame: FrameType) -> None:
        """A traced function starts. This and `leave` are most of what recording costs."""
        thread, back = self._last_thread, frame.f_back
        top = thread.top
        if back is top[0] and self.collector.latest is self.collector.stops.stop:
            key = top[1].key + back.f_lasti
        else:
            thread = self._last_thread = self.local.thread
            top = thread.top
            if self.collector.latest is not self.collector.stops.stop and self.is_finalizing():
                back = None
            back, key = self._find_caller(top, back)
        try:
            data = code.edges[key]
        except KeyError:
            data = self._define_call(code, frame, key, back)
        slot = None
        if code.receiver:
            receiver = (objects.copy_locals(frame) if code.needs_copy else frame.f_locals)[
                code.receiver
            ]
            known = self._known_receivers.get(id(receiver))
            if known is not None and known[0]() is receiver:
                slot = known[1]
            else:
                slot = self.receivers.slot(receiver, code.is_init, top[2])
            data += slot
        if code.is_special:
            data = self._elaborate(code, frame, data)
        if thread.tag:
            data = thread.tag + data
        try:
            self._tape.write(data)
        except ValueError:
            self._tape.append(data)
        thread.top = frame, code, slot, top

    def leave(self, frame: FrameType, value: object) -> None:
        thread = self._last_thread
        top = thread.top
        if top[0] is not frame:
            thread = self._last_thread = self.local.thread
            if not (top := self._catch_up(frame)):
                return
        if value is None:
            data = thread.ends[NONE]
        else:
            data = thread.ends[TRUE if value is True else FALSE if value is False else RETURNED]
        if top[1].values:
            data = log.json_event(log.VALUES, objects.describe([("return", value)])) + data
        try:
            self._tape.write(data)
        except ValueError:
            self._tape.append(data)
        thread.top = top[3]

    def unwind(self, frame: FrameType, error: type | None) -> None:
        """An exception ends the call. If it was thrown in at a `yield`, that is no raise."""
        if not (top := self._catch_up(frame)):
            return
        thread = self.local.thread
        if top[1].suspends and id(frame) in self.interrupted:
            self.interrupted.remove(id(frame))
            data = thread.ends[log.UNFINISHED]
        else:
            data = thread.ends[log.RAISED]
            if error is not None:
                data = log.event(log.ERROR, self.log.number_of(objects.qualname_of(error))) + data
        self._append(data)
        thread.top = top[3]

    def suspend(self, frame: FrameType) -> None:
        thread = self._last_thread
        if (top := thread.top)[0] is not frame:
            thread = self._last_thread = self.local.thread
            if not (top := self._catch_up(frame)):
                return
        self._append(thread.ends[log.SUSPENDED])
        thread.top = top[3]

    def resume(self, code: Code, frame: FrameType) -> None:
        thread = self._last_thread = self.local.thread
        if self.collector.latest is not self.collector.stops.stop:
            self.is_finalizing()  # so that a generator which the collector closes keeps its calls
        self._append(thread.tag + self._slots.get(id(frame), _NO_SLOT))
        thread.top = frame, code, None, thread.top

    def interrupt(self, frame: FrameType, interrupted: bool) -> None:
        """Say whether a generator that is resumed at a `yield` was thrown into."""
        (self.interrupted.add if interrupted else self.interrupted.discard)(id(frame))

    def leaf(self, target: Target, frame: FrameType, raised: bool = False) -> None:
        """Traced code in `frame` calls a resource or callback, or that call has raised."""
        thread = self._last_thread
        if frame is (top := thread.top)[0]:
            key = top[1].key + frame.f_lasti
        else:
            thread = self.local.thread
            site, key = self._find_caller(thread.top, frame)
            if site is not frame or key >> _RELATION_SHIFT & 3 == DETACHED:
                return
            key &= ~(3 << _RELATION_SHIFT)
        data = target.edges.get(key) or self._define_edge(log.LEAF, target, key, frame)
        if raised:
            data = bytes([data[0] - log.LEAF + log.LEAF_RAISED]) + data[1:]
        self._append(thread.tag + data if thread.tag else data)

    def is_finalizing(self) -> bool:
        """Whether the collector is what runs code now, and not a call that it has started."""
        collection = self.collector.latest
        if collection is self.collector.stops.stop or collection is not self.local.start:
            return False
        thread = self.local.thread
        if thread.collection[0] is not collection:
            thread.collection = collection, id(thread.top)
        return thread.collection[1] == id(thread.top)

    def adopt(self, frames: list[FrameType]) -> None:
        """Take over calls that began in the parent process, outermost first."""
        for frame in frames:
            if (code := self.codes.of(frame.f_code, frame.f_globals)).role == "traced":
                self.resume(code, frame)

    def running(self) -> list[FrameType]:
        frames, entry = [], self.local.thread.top
        while entry is not BOTTOM:
            frames += [] if entry[1].wraps else [entry[0]]
            entry = entry[3]
        return frames[::-1]

    def drop_stack(self) -> None:
        """End this thread's calls, as the hook will not report their ends."""
        thread = self.local.thread
        while thread.top is not BOTTOM:
            self._append(thread.ends[log.UNFINISHED])
            thread.top = thread.top[3]

    def mark(self, run: str) -> None:
        self._run_problems.clear()
        self.log.mark(run)
        self.receivers.announce_again()

    def report(self, problem: str) -> None:
        """Mark the current Run as incomplete."""
        if problem not in self._run_problems:
            self._run_problems.add(problem)
            self.log.note("problem", problem)
        if problem not in self.problems:
            self.problems.append(problem)

    def fault(self, error: Exception) -> None:
        """Keep an error of the tracer from the program, but not one of its signal handlers."""
        if type(error) is RecursionError:
            self.overflowed = True  # there is no room to do more now
            return
        trace = error.__traceback__
        while trace := trace and trace.tb_next:
            frame = trace.tb_frame
            module = self.scope.module(frame.f_code.co_filename, frame.f_globals)
            if module.place not in ("standard", "scheduler") and not module.name.startswith(
                __package__
            ):
                raise error
        self.report(f"the tracer failed with {objects.qualname_of(type(error))}")

    def _define_call(self, code: Code, frame: FrameType, key: int, site: FrameType | None) -> bytes:
        if (target := code.target) is None:
            python, variables = frame.f_code, objects.copy_locals(frame)
            first = variables[python.co_varnames[0]] if python.co_argcount else None
            target = code.trace(python, first, self.scope)
        return self._define_edge(log.CALL, target, key, site, code)

    def _elaborate(self, code: Code, frame: FrameType, data: bytes) -> bytes:
        """Add the arguments, if they are wanted, and the slot of a generator."""
        if code.values:
            variables = objects.copy_locals(frame) if code.needs_copy else frame.f_locals
            data = _arguments(code, variables) + data
        if code.suspends:
            self.interrupted.discard(address := id(frame))
            if address not in self._slots:
                self._slots[address] = log.event(log.RESUME, next(self._slot_numbers))
            data += self._slots[address]
        return data

    def _find_caller(self, top: Entry, back: FrameType | None) -> tuple[FrameType | None, int]:
        """The frame whose line made the call, and a key for that place and how it is reached."""
        if back is None:
            return None, DETACHED << _RELATION_SHIFT
        site, relation = (back, DETACHED) if top is BOTTOM else self._walk(top, back)
        code = self._known_codes.get(id(site.f_code)) or self.codes.of(site.f_code, site.f_globals)
        return site, code.key + (relation << _RELATION_SHIFT) + site.f_lasti

    def _walk(self, top: Entry, back: FrameType) -> tuple[FrameType, int]:
        """Go up to the running call. A comprehension on the way holds the more exact line."""
        inline, relation = None, DIRECT
        frame: FrameType | None = back
        while frame is not None:
            if frame is top[0] or frame.f_code is top[1].wraps:
                return inline or frame, relation
            role = self.codes.of(frame.f_code, frame.f_globals).role
            if role == "scheduler":
                break
            if role == "inline":
                inline = inline or frame
            elif inline is None:
                relation = INDIRECT
            frame = frame.f_back
        return back, DETACHED

    def _define_edge(
        self, kind: int, target: Target, key: int, site: FrameType | None, code: Code | None = None
    ) -> bytes:
        if not target.number:
            shape = (bool(code.receiver), code.suspends) if code else (False, "")
            target.number = self.log.define("function", *target.known, target.site, *shape)
        relation = (
            DETACHED if target.known.name.endswith(".__del__") else key >> _RELATION_SHIFT & 3
        )
        place, spot = None, 0
        if site is not None:
            caller = self.codes.of(site.f_code, site.f_globals)
            if caller.module.place in ("traced", "project"):
                place = caller.module.file, site.f_lineno or site.f_code.co_firstlineno
            spot = caller.key + bytecode.call_behind(site.f_code, max(site.f_lasti, 0))
        number = self.log.define("edge", target.number, place, relation, spot)
        return target.edges.setdefault(key, log.event(kind, number))

    def _catch_up(self, frame: FrameType) -> Any:
        """The entry of a frame, ending any above it. None if the frame began unseen."""
        thread = self.local.thread
        entry = thread.top
        while entry[0] is not frame:
            if (entry := entry[3]) is None:
                return None
        while thread.top is not entry:
            self._append(thread.ends[log.UNFINISHED])
            thread.top = thread.top[3]
            self.report("calls did not end in order, as happens with greenlets")
        return entry


def _arguments(code: Code, variables: Mapping[str, object]) -> bytes:
    names = (name for name in code.parameters if name != code.receiver and name in variables)
    return log.json_event(log.VALUES, objects.describe((name, variables[name]) for name in names))
