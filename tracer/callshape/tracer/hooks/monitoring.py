"""The hook for Python 3.12 and later.

Only starts and exceptions are watched everywhere, and the start of outside code is switched
off when it is first seen. Returns, yields and calls are switched on for each traced function.
"""

import sys
from collections.abc import Callable
from types import CodeType, FrameType

from callshape.tracer.hooks import Hook, callees
from callshape.tracer.program import bytecode
from callshape.tracer.program.codes import Code
from callshape.tracer.recorder import Recorder

assert sys.version_info >= (3, 12)

_TOOL = "callshape"
_UNRESERVED_IDS = (4, 3)
_EVENTS = sys.monitoring.events
_EVERYWHERE = _EVENTS.PY_START | _EVENTS.PY_RESUME | _EVENTS.PY_THROW | _EVENTS.PY_UNWIND
_LOCAL = {"traced": _EVENTS.PY_RETURN | _EVENTS.PY_YIELD | _EVENTS.CALL, "inline": _EVENTS.CALL}
_DISABLE = sys.monitoring.DISABLE

_frame = sys._getframe


def free_tool() -> int | None:
    return next((tool for tool in _UNRESERVED_IDS if sys.monitoring.get_tool(tool) is None), None)


def watch_throws(callback: Callable[[FrameType], None]) -> Callable[[], None]:
    """Report each throw into a generator, until the returned function is called."""
    if (tool := free_tool()) is None:
        return lambda: None
    sys.monitoring.use_tool_id(tool, _TOOL)
    sys.monitoring.register_callback(tool, _EVENTS.PY_THROW, lambda *_: callback(_frame(1)))
    sys.monitoring.set_events(tool, _EVENTS.PY_THROW)

    def stop() -> None:
        sys.monitoring.set_events(tool, 0)
        sys.monitoring.register_callback(tool, _EVENTS.PY_THROW, None)
        sys.monitoring.free_tool_id(tool)

    return stop


class MonitoringHook(Hook):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self._tool: int | None = None
        self._known = recorder.codes.by_id
        self._outside = recorder.scope.outside
        self._calls = callees.Callees(recorder)
        self._armed: dict[int, CodeType] = {}

    def install(self) -> None:
        self.remove()
        self._tool = tool = free_tool()
        if tool is None:
            return
        sys.monitoring.use_tool_id(tool, _TOOL)
        for event, callback in self._callbacks().items():
            sys.monitoring.register_callback(tool, event, callback)
        sys.monitoring.restart_events()  # an earlier recording may have switched off what we need
        sys.monitoring.set_events(tool, _EVERYWHERE)
        for code in list(self._armed.values()):
            sys.monitoring.set_local_events(tool, code, _LOCAL[self._known[id(code)].role])
        for frame in self.recorder.running():
            self._discover(frame.f_code, frame)

    def remove(self) -> None:
        tool, self._tool = self._tool, None
        if tool is None or sys.monitoring.get_tool(tool) not in (_TOOL, None):
            return
        if sys.monitoring.get_tool(tool) is None:  # freeing an id leaves its callbacks in place
            sys.monitoring.use_tool_id(tool, _TOOL)
        sys.monitoring.set_events(tool, 0)
        for code in list(self._armed.values()):
            sys.monitoring.set_local_events(tool, code, 0)
        for event in self._callbacks():
            sys.monitoring.register_callback(tool, event, None)
        sys.monitoring.free_tool_id(tool)

    def is_installed(self) -> bool:
        return (
            self._tool is not None
            and sys.monitoring.get_tool(self._tool) == _TOOL
            and sys.monitoring.get_events(self._tool) == _EVERYWHERE
        )

    def _callbacks(self) -> dict[int, Callable[..., object]]:
        return {
            _EVENTS.PY_START: self.recorder.enter,
            _EVENTS.PY_RETURN: self.recorder.leave,
            _EVENTS.PY_YIELD: self._on_yield,
            _EVENTS.PY_RESUME: self._on_resume,
            _EVENTS.PY_THROW: self._on_throw,
            _EVENTS.PY_UNWIND: self._on_unwind,
            _EVENTS.CALL: self._calls.on_call,
            _EVENTS.C_RAISE: self._calls.on_raise,
        }

    def _discover(self, python: CodeType, frame: FrameType) -> Code | None:
        """Switch on the events of code in the traced packages. None for code in other files."""
        if frame.f_code is not python or python.co_filename in self._outside:
            return None  # compiled extensions can send events too, but have no frame
        code = self.recorder.codes.of(python, frame.f_globals)
        if code.role in _LOCAL and id(python) not in self._armed and self._tool is not None:
            sys.monitoring.set_local_events(self._tool, python, _LOCAL[code.role])
            self._armed[id(python)] = python
            code.is_watched = code.role == "traced"
        return code

    def meet(self, python: CodeType, frame: FrameType) -> object:
        code = self._discover(python, frame)
        if code and code.role == "traced":
            return self.recorder.enter(python, 0, frame) if code.is_watched else None
        if code and code.role == "maker":
            self.made(frame)
        elif not (callees.MISSES_STAR_CALLS and self._look_for_star_call(frame)):
            return _DISABLE
        return None

    def _look_for_star_call(self, frame: FrameType) -> bool:
        """Record the call if it was missed, and tell whether later ones could be."""
        code = self.recorder.codes.of(frame.f_code, frame.f_globals)
        if code.target and self.recorder.local.thread.top[1] and (caller := frame.f_back):
            call = bytecode.call_behind(caller.f_code, caller.f_lasti)
            if bytecode.is_star_call(caller.f_code, call):
                self.outside_call(code, frame)
        return code.target is not None

    def _on_yield(self, python: CodeType, offset: int, value: object) -> None:
        try:
            self.recorder.suspend(_frame(1))
        except Exception as error:
            self.recorder.fault(error)

    def _on_resume(self, python: CodeType, offset: int) -> object:
        try:
            code, frame = self._known.get(id(python)), _frame(1)
            if code is None or not code.is_watched:
                code = self._discover(python, frame)
            if code is None or code.role != "traced":
                return _DISABLE
            self.resumed(code, frame, thrown=False)
        except Exception as error:
            self.recorder.fault(error)
        return None

    def _on_throw(self, python: CodeType, offset: int, thrown: BaseException) -> None:
        try:
            code = self._discover(python, frame := _frame(1))
            if code and code.role == "traced":
                self.resumed(code, frame, thrown=True)
        except Exception as error:
            self.recorder.fault(error)

    def _on_unwind(self, python: CodeType, offset: int, raised: BaseException) -> None:
        try:
            if self.recorder.local.thread.top[1] is None:
                return
            code = self._known.get(id(python))
            if code and code.role == "traced":
                self.recorder.unwind(_frame(1), type(raised))
            elif _frame(1).f_code is python:
                self.left_outside(_frame(1))
        except Exception as error:
            self.recorder.fault(error)
