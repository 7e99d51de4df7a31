"""Where a call comes from. An edge is something that is called, with the place that calls it.

Each edge is described in the log once, so that a call along it takes one word.
"""

from types import CodeType, FrameType

from callshape.tracer.program import bytecode, objects
from callshape.tracer.program.codes import Code, Codes, Edge, Target
from callshape.tracer.recorder.collector import Collector
from callshape.tracer.recorder.threads import BOTTOM, Entry, Thread
from callshape.tracer.storage import log
from callshape.tracer.storage.log import DETACHED, DIRECT, INDIRECT

# The key of a place is that of its Code, plus its offset, plus its relation in these bits.
_RELATION_SHIFT = 30
_NOWHERE = DETACHED << _RELATION_SHIFT


class Edges:
    """Finds the edge of a call, and leaves it where the recorder will look first next time."""

    def __init__(self, out: log.Log, codes: Codes, collector: Collector) -> None:
        self._log = out
        self._codes = codes
        self._known = codes.by_id
        self._collector = collector

    def find(self, code: Code, python: CodeType, frame: FrameType, thread: Thread) -> Edge:
        """For a frame of traced code that is just starting."""
        top, site = thread.top, None if self._collector.is_finalizing() else frame.f_back
        if site is None:
            return self._edge(code, python, frame, None, _NOWHERE)
        if site is top[0]:
            edge = self._edge(code, python, frame, site, top[1].key + site.f_lasti)
            top[1].callees[site.f_lasti] = edge
            return edge
        site, relation = (site, _NOWHERE) if top is BOTTOM else self._walk(top, site)
        caller = self._codes.of(site.f_code, site.f_globals)
        edge = self._edge(code, python, frame, site, caller.key + relation + site.f_lasti)
        if top is BOTTOM:
            caller.outermost[site.f_lasti] = edge
            thread.outermost = site.f_code, caller.outermost
        return edge

    def leaf(self, target: Target, frame: FrameType, top: Entry) -> bytes:
        """The event for a resource or callback, if `frame` is part of the running call."""
        if frame is not top[0]:
            site, relation = (None, _NOWHERE) if top is BOTTOM else self._walk(top, frame)
            if site is not frame or relation == _NOWHERE:
                return b""
        key = self._codes.of(frame.f_code, frame.f_globals).key + frame.f_lasti
        if (event := target.events.get(key)) is None:
            event = target.events[key] = self._define(log.LEAF, target, key, frame)
        if frame is top[0]:
            top[1].leaves[frame.f_lasti] = target, event
        return event

    def _edge(
        self, code: Code, python: CodeType, frame: FrameType, site: FrameType | None, key: int
    ) -> Edge:
        if (edge := code.edges.get(key)) is None:
            scope = self._codes.scope
            target = code.target or code.trace(python, objects.first_argument(frame), scope)
            edge = code.edges[key] = Edge(code, python, self._define(log.CALL, target, key, site))
        return edge

    def _define(self, kind: int, target: Target, key: int, site: FrameType | None) -> bytes:
        name, nature, component = target.known
        if not target.number:
            target.number = self._log.define_function(name, nature, component, *target.details)
        relation = DETACHED if name.endswith(".__del__") else key >> _RELATION_SHIFT & 3
        place, spot = None, 0
        if site is not None:
            python = site.f_code
            caller = self._codes.of(python, site.f_globals)
            if caller.module.place in ("traced", "project"):
                place = caller.module.file, site.f_lineno or python.co_firstlineno
            if relation != DETACHED:
                spot = caller.key + bytecode.call_behind(python, max(site.f_lasti, 0))
        return log.event(kind, self._log.define_edge(target.number, place, relation, spot))

    def _walk(self, top: Entry, back: FrameType) -> tuple[FrameType, int]:
        """Go up to the running call. A comprehension on the way holds the more exact line."""
        inline, relation = None, DIRECT
        running, wrapped = top[0], top[1].wraps
        frame: FrameType | None = back
        while frame is not None:
            if frame is running or (python := frame.f_code) is wrapped:
                return inline or frame, relation << _RELATION_SHIFT
            role = (self._known.get(id(python)) or self._codes.of(python, frame.f_globals)).role
            if role == "scheduler":
                break
            if role == "inline":
                inline = inline or frame
            elif inline is None:
                relation = INDIRECT
            frame = frame.f_back
        return back, _NOWHERE
