"""What the two interpreter hooks share."""

from types import CodeType, FrameType

from callshape.tracer.program import bytecode, objects
from callshape.tracer.program.codes import FORWARDED, Code
from callshape.tracer.recorder import Recorder

LOST = "the hook was lost to another tool or to a RecursionError, so calls are missing"


class Hook:
    """As it stands, it hooks nothing: only wrappers feed the recorder."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        recorder.meet = self.meet

    def install(self) -> None:
        """Begin to report calls, if no other tool is in the way."""

    def remove(self) -> None:
        """Leave the interpreter as it was found."""

    def is_installed(self) -> bool:
        return True

    def meet(self, python: CodeType, frame: FrameType) -> object:
        """A frame starts whose code is not traced, or has not run before."""

    def made(self, frame: FrameType) -> None:
        """A generated `__init__` starts."""
        self.recorder.receivers.renew(objects.first_argument(frame))

    def resumed(self, code: Code, frame: FrameType, thrown: bool) -> None:
        if thrown or self.recorder.interrupted:
            if frame.f_lasti < code.start:  # closed before it began, which some versions report
                return
            if bytecode.pause_at(frame.f_code, frame.f_lasti) == "yield":
                self.recorder.interrupt(frame, thrown)
        self.recorder.resume(code, frame)

    def _is_explicit(self, code: Code, caller: FrameType) -> bool:
        """Whether traced code in `caller` is now in a call expression whose callee is `code`."""
        python, codes = caller.f_code, self.recorder.codes
        calling = codes.of(python, caller.f_globals)
        if calling.role not in ("traced", "inline"):
            return False
        form, name = calling.call_at(python, caller.f_lasti)
        if form != ("await" if code.suspends else "call"):
            return False
        if not name:
            return True
        # What is called by a global name was not handed in, and in `list(map(f, x))` is not `f`.
        named = objects.function_behind(caller.f_globals.get(name))
        is_named = named is not None and codes.by_id.get(id(named.__code__)) is code
        return is_named and not code.is_callback

    def left_outside(self, frame: FrameType) -> None:
        """An exception leaves code that is not traced, and so perhaps a resource or callback."""
        caller = frame.f_back
        if caller and caller.f_code.co_filename not in self.recorder.scope.outside:
            code = self.recorder.codes.of(frame.f_code, frame.f_globals)
            self.outside_call(code, frame, raised=True)

    def outside_call(self, code: Code, frame: FrameType, raised: bool = False) -> None:
        """Record the call of a resource or callback, seen from the callee's frame."""
        if self.recorder.collector.is_finalizing():
            return
        if code.target and (caller := frame.f_back) and self._is_explicit(code, caller):
            forwarded = objects.copy_locals(frame)[FORWARDED] if code.forwards else None
            if target := self.recorder.codes.bound(forwarded) if forwarded else code.target:
                self.recorder.leaf(target, caller, raised)
