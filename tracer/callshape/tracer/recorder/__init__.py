"""The recorder, which every hook feeds: it turns frames that start and stop into events.

Each thread has a stack of the recorded calls that are running in it. The reader rebuilds the
same stacks, so an event need not name its caller. A generator or coroutine leaves the stack
when it is suspended, and returns by the number of its slot.

Calls on resources and callbacks are leaves: only their start is recorded, so that code outside
the traced packages needs no instrumenting.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from itertools import count
from types import CodeType, FrameType
from typing import Any

from callshape.tracer.program import objects
from callshape.tracer.program.codes import NO_EDGE, Code, Codes, Target
from callshape.tracer.program.scope import Scope
from callshape.tracer.recorder.collector import Collector
from callshape.tracer.recorder.edges import Edges
from callshape.tracer.recorder.receivers import Receivers
from callshape.tracer.recorder.threads import BOTTOM, Local
from callshape.tracer.storage import log
from callshape.tracer.storage.folder import Plan

_frame = sys._getframe
_NO_LEAF = None, b""
_NO_SLOT = log.event(log.RESUME, 0)


class Recorder:
    """`enter` and `leave` are most of what recording costs, so `sys.monitoring` calls them itself.

    That is why they take a code object and an offset, find the frame unless they are given it,
    spell out `Tape.append`, and let no error escape.
    """

    def __init__(self, out: log.Log, plan: Plan) -> None:
        self.log = out
        self.scope = Scope(plan, lambda package: out.note("matched", package))
        self.codes = Codes(self.scope)
        self.receivers = Receivers(out, self.scope)
        self.local = Local(count())
        self.collector = Collector(self.local)
        self.meet: Callable[[CodeType, FrameType], object] = lambda python, frame: None
        self.overflowed = False
        self.problems: list[str] = []
        self.interrupted: set[int] = set()  # generators that were thrown into at a `yield`
        self._run = object()
        self._run_problems: set[str] = set()
        self._tape = out.events
        self._append = out.events.append
        self._edges = Edges(out, self.codes, self.collector)
        self._known = self.codes.by_id
        # Thread-local storage is slow. If a frame is on top of this one, it is the right one.
        self._last_thread = self.local.thread
        self._slots: dict[int, bytes] = {}  # by the address of a generator's frame
        self._slot_numbers = count(1)

    def enter(self, python: CodeType, offset: int, frame: Any = None) -> object:
        """A frame starts. If no hook watches for its end, it is left to `meet`.

        A place mostly calls what it called last, and often on the same object.
        """
        try:
            if frame is None:
                frame = _frame(1)
            thread = self._last_thread
            top = thread.top
            back = frame.f_back
            if back is top[0]:
                edge = top[1].callees[back.f_lasti]
            else:
                thread = self._last_thread = self.local.thread
                top, (caller, callees) = thread.top, thread.outermost
                is_known = top is BOTTOM and back is not None and back.f_code is caller
                edge = callees.get(back.f_lasti, NO_EDGE) if is_known else NO_EDGE
            if edge.python is not python or self.collector.latest is not self.collector.stops.stop:
                code = self._known.get(id(python))
                if code is None or not code.is_watched:
                    return self.meet(python, frame)
                edge = self._edges.find(code, python, frame, thread)
            code = edge.code
            if code.receiver:
                variables = objects.copy_locals(frame) if code.needs_copy else frame.f_locals
                receiver = variables[code.receiver]
                get, run, data = edge.latest
                if get() is not receiver or run is not self._run or receiver is None:
                    found = self.receivers.find(receiver, code.is_init, top[2], self._run)
                    get, slot, _, _, run = found
                    data = edge.event + slot
                    edge.latest = get, run, data
            else:
                data = edge.event
            entry = frame, code, data, top
            if code.is_special:
                data = self._elaborate(code, frame, data)
            if thread.tag:
                data = thread.tag + data
            thread.top = entry
            try:
                self._tape.write(data)
            except ValueError as error:
                thread.top = top
                self._tape.retry(error, data, thread, entry)
        except Exception as error:
            self.fault(error)
        return None

    def leave(self, python: object, offset: int, value: object, frame: Any = None) -> None:
        try:
            if frame is None:
                frame = _frame(1)
            thread = self._last_thread
            top = thread.top
            if top[0] is not frame:
                thread = self._last_thread = self.local.thread
                if not (top := self._catch_up(frame)):
                    return
            if value is None:
                data = thread.none
            elif value is True:
                data = thread.true
            elif value is False:
                data = thread.false
            else:
                data = thread.other
            if top[1].values:
                data = log.json_event(log.VALUES, objects.describe([("return", value)])) + data
            thread.top = top[3]
            try:
                self._tape.write(data)
            except ValueError as error:
                thread.top = top
                self._tape.retry(error, data, thread, top[3])
        except Exception as error:
            self.fault(error)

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
        self._append(data, thread, top[3])

    def suspend(self, frame: FrameType) -> None:
        thread = self._last_thread
        if (top := thread.top)[0] is not frame:
            thread = self._last_thread = self.local.thread
            if not (top := self._catch_up(frame)):
                return
        self._append(thread.ends[log.SUSPENDED], thread, top[3])

    def resume(self, code: Code, frame: FrameType) -> None:
        thread = self._last_thread = self.local.thread
        self.collector.is_finalizing()  # so a generator that it closes keeps its calls
        data = thread.tag + self._slots.get(id(frame), _NO_SLOT)
        self._append(data, thread, (frame, code, b"", thread.top))

    def interrupt(self, frame: FrameType, interrupted: bool) -> None:
        """Say whether a generator that is resumed at a `yield` was thrown into."""
        (self.interrupted.add if interrupted else self.interrupted.discard)(id(frame))

    def leaf(self, target: Target, frame: FrameType, raised: bool = False) -> None:
        """Traced code in `frame` calls a resource or callback, or that call has raised."""
        thread = self._last_thread
        if frame is (top := thread.top)[0]:
            latest, data = top[1].leaves.get(frame.f_lasti, _NO_LEAF)
            if latest is not target:
                data = self._edges.leaf(target, frame, top)
        else:
            thread = self.local.thread
            if not (data := self._edges.leaf(target, frame, thread.top)):
                return
        if raised:
            data = bytes([data[0] - log.LEAF + log.LEAF_RAISED]) + data[1:]
        if thread.tag:
            data = thread.tag + data
        try:
            self._tape.write(data)
        except ValueError as error:
            self._tape.retry(error, data, thread, thread.top)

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
            self._append(thread.ends[log.UNFINISHED], thread, thread.top[3])

    def mark(self, run: str) -> None:
        self._run_problems.clear()
        self.log.mark(run)
        self._run = object()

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
            is_ours = module.name.startswith("callshape.tracer")
            if not is_ours and module.place not in ("standard", "scheduler"):
                raise error
        self.report(f"the tracer failed with {objects.qualname_of(type(error))}")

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

    def _catch_up(self, frame: FrameType) -> Any:
        """The entry of a frame, ending any above it. None if the frame began unseen."""
        thread = self.local.thread
        entry = thread.top
        while entry[0] is not frame:
            if (entry := entry[3]) is None:
                if self._is_known_generator(frame):
                    self.report("a generator ran unseen, as after a signal's handler raised")
                return None
        while thread.top is not entry:
            self._append(thread.ends[log.UNFINISHED], thread, thread.top[3])
            self.report("calls did not end in order, as happens with greenlets")
        return entry

    def _is_known_generator(self, frame: FrameType) -> bool:
        """Its slot could be that of an earlier frame, if it has not begun or is no generator."""
        code = self._known.get(id(frame.f_code)) if type(frame) is FrameType else None
        return (
            bool(code and code.suspends and frame.f_lasti > code.start) and id(frame) in self._slots
        )


def _arguments(code: Code, variables: Mapping[str, object]) -> bytes:
    names = (name for name in code.parameters if name != code.receiver and name in variables)
    return log.json_event(log.VALUES, objects.describe((name, variables[name]) for name in names))
