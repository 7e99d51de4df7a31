"""The hook for Python 3.11, on `sys.setprofile`.

It reports a resumption as a call, and a yield or an exception as a return. The instruction at
which the frame stands tells them apart.
"""

import sys
import threading
from collections.abc import Callable
from functools import partial
from types import CodeType, CoroutineType, FrameType, MethodType
from typing import Any
from weakref import ref

from callshape.tracer.hooks import LOST, Hook
from callshape.tracer.program import bytecode
from callshape.tracer.program.codes import Code
from callshape.tracer.program.resources import FUNCTION_NAMES
from callshape.tracer.recorder import Recorder
from callshape.tracer.recorder.threads import BOTTOM

Profiler = Callable[[FrameType, str, Any], None]

_set_profile, _get_profile = sys.setprofile, sys.getprofile


class ProfileHook(Hook):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self._removed = False
        self._local = threading.local()
        self._in_builtin: set[FrameType] = set()  # frames that are in a call of a function in C
        self._thrown_at: dict[int, int] = {}
        self._stop_watching: Callable[[], None] | None = None

    def install(self) -> None:
        self._removed = False
        self._in_builtin.clear()
        if threading.getprofile() is None:
            if _get_profile() is None and len(sys._current_frames()) > 1:
                _profile_running_threads(self._on_new_thread)
            threading.setprofile(self._on_new_thread)
        if _get_profile() is None:
            _set_profile(self._profiler_of_thread())
        if sys.version_info >= (3, 13) and not self._stop_watching:
            from callshape.tracer.hooks.monitoring import watch_throws

            self._stop_watching = watch_throws(self._on_throw)

    def remove(self) -> None:
        if threading.getprofile() == self._on_new_thread:
            threading.setprofile(None)
        self._removed = True
        self.recorder.scope.outside.clear()  # so that the next call in each thread notices
        for code in list(self.recorder.codes.by_id.values()):
            code.unwatch()
        if self._stop_watching:
            self._stop_watching()
            self._stop_watching = None
        if self._has_this_thread():
            _set_profile(None)

    def is_installed(self) -> bool:
        return self._has_this_thread() and threading.getprofile() == self._on_new_thread

    def _has_this_thread(self) -> bool:
        profiler = _get_profile()
        return profiler == self._on_new_thread or profiler is getattr(self._local, "profiler", self)

    def _on_new_thread(self, frame: FrameType, event: str, argument: Any) -> None:
        _set_profile(profiler := self._profiler_of_thread())
        self._local.watch = _Watch(self._on_thread_end, profiler)
        profiler(frame, event, argument)

    def _on_thread_end(self, profiler: Profiler) -> None:
        if not self._removed and _get_profile() is not profiler:
            self.recorder.report(LOST)

    def _profiler_of_thread(self) -> Profiler:
        """The program calls this for all that it does, so it turns most events away at once."""
        thread, outside = self.recorder.local.thread, self.recorder.scope.outside
        enter, leave, suspends = self.recorder.enter, self.recorder.leave, bytecode.SUSPENDS
        in_builtin, returns = self._in_builtin, bytecode.RETURNS

        def profiler(frame: FrameType, event: str, argument: Any) -> None:
            try:
                if event == "call":
                    python = frame.f_code
                    if python.co_filename in outside:
                        if thread.top is not BOTTOM:
                            self._on_outside_call(frame)
                    elif python.co_flags & suspends:
                        self.meet(python, frame)
                    else:
                        enter(python, 0, frame)
                elif thread.top is BOTTOM:
                    if argument is _set_profile:
                        self._on_set_profile(event)
                elif event == "return":
                    if type(argument) is CoroutineType:
                        self._local.returned = ref(argument)
                    if frame is not (top := thread.top)[0]:
                        python = frame.f_code
                        if python.co_filename not in outside or (
                            argument is None
                            and not python.co_code.startswith(returns, frame.f_lasti)
                        ):
                            self._on_other_stop(frame, argument)
                    elif not top[1].suspends and (
                        argument is not None
                        or frame.f_code.co_code.startswith(returns, frame.f_lasti)
                    ):
                        leave(None, 0, argument, frame)
                    else:
                        self._on_stop(top[1], frame, argument)
                elif event == "c_return":
                    in_builtin.discard(frame)
                elif argument is _set_profile:
                    self._on_set_profile(event)
                elif frame is thread.top[0] or frame.f_code.co_filename not in outside:
                    if event == "c_call":
                        in_builtin.add(frame)
                    else:
                        in_builtin.discard(frame)
                    if argument.__name__ in FUNCTION_NAMES:
                        self._on_builtin(frame, argument, event == "c_exception")
            except Exception as error:
                self.recorder.fault(error)

        self._local.profiler = profiler
        return profiler

    def meet(self, python: CodeType, frame: FrameType) -> None:
        if self._removed:
            _hand_over(frame)
            return
        code = self.recorder.codes.of(python, frame.f_globals)
        if code.role == "traced":
            if not code.suspends or frame.f_lasti == code.start:
                code.is_watched = True
                self.recorder.enter(python, 0, frame)
            else:
                self._on_resume(code, frame)
        elif code.role == "maker":
            self.made(frame)
        elif self.recorder.local.thread.top is not BOTTOM:
            self._on_outside_call(frame)

    def _on_resume(self, code: Code, frame: FrameType) -> None:
        if frame.f_lasti < code.start:
            return
        if thrown := not bytecode.is_resumption(frame.f_code, frame.f_lasti):
            self._thrown_at[id(frame)] = frame.f_lasti
        self.resumed(code, frame, thrown)

    def _on_throw(self, frame: FrameType) -> None:
        """From 3.13, a frame stands at the same place for a throw as for a resumption."""
        if frame is self.recorder.local.thread.top[0]:
            self._thrown_at[id(frame)] = frame.f_lasti
            if bytecode.pause_at(frame.f_code, frame.f_lasti) == "yield":
                self.recorder.interrupt(frame, True)

    def _on_stop(self, code: Code, frame: FrameType, value: object) -> None:
        python, offset = frame.f_code, frame.f_lasti
        is_still_thrown = code.suspends and self._thrown_at.pop(id(frame), -1) == offset
        if python.co_code.startswith(bytecode.RETURNS, offset):
            self.recorder.leave(python, offset, value, frame)
        elif _is_unwinding(frame) or (
            is_still_thrown and value is None and bytecode.pause_at(python, offset) == "await"
        ):
            self.recorder.unwind(frame, None)
        else:  # a generator that a throw has just ended is never resumed, and so is unfinished
            self.recorder.suspend(frame)

    def _on_outside_call(self, frame: FrameType) -> None:
        caller = frame.f_back
        if caller is None or caller.f_code.co_filename in self.recorder.scope.outside:
            return
        code = self.recorder.codes.of(frame.f_code, frame.f_globals)
        if code.target is None or caller in self._in_builtin:
            return
        if not code.suspends or (frame.f_lasti == code.start and not self._was_returned(frame)):
            self.outside_call(code, frame)

    def _was_returned(self, frame: FrameType) -> bool:
        """Whether `await f()` got this coroutine from a plain function, which was the callee."""
        coroutine = getattr(self._local, "returned", lambda: None)()
        return coroutine is not None and coroutine.cr_frame is frame

    def _on_other_stop(self, frame: FrameType, value: object) -> None:
        """A frame stops that is not the running call."""
        code = self.recorder.codes.of(frame.f_code, frame.f_globals)
        if code.role == "traced":
            self._on_stop(code, frame, value)
        elif code.target and _is_unwinding(frame):
            self.left_outside(frame)

    def _on_builtin(self, frame: FrameType, callee: Any, raised: bool) -> None:
        codes = self.recorder.codes
        target = codes.builtin(callee.__self__, callee.__name__)
        if target and codes.of(frame.f_code, frame.f_globals).role in ("traced", "inline"):
            self.recorder.leaf(target, frame, raised)

    def _on_set_profile(self, event: str) -> None:
        """Another tool takes the hook, and may put it back before anyone looks."""
        if event == "c_call" and not self._removed:
            self.recorder.report(LOST)
            self.recorder.drop_stack()


class _Watch:
    """Kept in a thread's local storage, it is dropped as that thread's last act."""

    def __init__(self, on_end: Callable[[Profiler], None], profiler: Profiler) -> None:
        self._on_end = partial(on_end, profiler)
        self._thread = threading.get_ident()

    def __del__(self) -> None:
        if self._thread == threading.get_ident():
            self._on_end()


def _hand_over(frame: FrameType) -> None:
    """Give up this thread, which a later recording on 3.11 has passed over for having a hook."""
    _set_profile(None)
    successor = threading.getprofile()
    if type(successor) is MethodType and successor.__func__ is ProfileHook._on_new_thread:
        successor(frame, "call", None)


def _is_unwinding(frame: FrameType) -> bool:
    python, offset = frame.f_code, frame.f_lasti
    return not (
        python.co_code.startswith(bytecode.RETURNS, offset) or bytecode.pause_at(python, offset)
    )


def _profile_running_threads(profiler: Profiler) -> None:
    if sys.version_info >= (3, 12):
        sys._setprofileallthreads(profiler)  # type: ignore[attr-defined]
    else:
        from callshape.tracer.hooks.running_threads import share_profiler

        share_profiler(profiler)
