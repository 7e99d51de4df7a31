"""The wrapper that reports one function's calls to the recorder, as a hook would."""

import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator
from functools import partial
from types import CodeType, FrameType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from callshape.tracer.program import bytecode
from callshape.tracer.program.codes import Code
from callshape.tracer.recorder import Recorder
from callshape.tracer.session import active

# `warnings` and `logging` pass over the frames of the import system when they count `stacklevel`.
_HIDDEN = "<callshape wrapper, to be skipped like importlib._bootstrap>"
_AWAITABLE = 0x100
_CALLS_PER_LOAN = 8


def _hidden(function: Any) -> Any:
    function.__code__ = function.__code__.replace(co_filename=_HIDDEN)
    return function


class _Call:
    """Stands in for the frame of the wrapped function, which a wrapper never sees."""

    def __init__(
        self, recorder: Recorder, code: Code, twin: CodeType, arguments: dict[str, object]
    ) -> None:
        self.twin = twin
        self.recorder = recorder
        self.code = code
        self.f_locals: dict[str, object] | None = arguments
        self.f_back: FrameType | None = None

    def tell(self, event: Callable[..., None], *details: Any) -> None:
        try:
            event(self, *details)
        except Exception as error:
            self.recorder.fault(error)

    def leave(self, value: object) -> None:
        self.recorder.leave(None, 0, value, self)

    def run(self) -> None:
        """Report its start, or later its resumption."""
        frame: Any = self
        try:
            if self.f_locals is None:
                self.recorder.resume(self.code, frame)
                return
            self.f_back = sys._getframe(1)
            while self.f_back and self.f_back.f_code.co_filename == _HIDDEN:
                self.f_back = self.f_back.f_back
            self.recorder.enter(self.twin, 0, frame)
        except Exception as error:
            self.recorder.fault(error)
        finally:
            self.f_locals = self.f_back = None


def wrapper_for(function: Any, source: FunctionType, values: bool, kind: str) -> Callable[..., Any]:
    """`source` is what the programmer wrote, and `function` that with its other decorators."""
    python = (function if type(function) is FunctionType else source).__code__
    flags = python.co_flags if type(function) is FunctionType else 0
    twin = source.__code__.replace()  # known to the recorder as traced, unlike the original
    codes: WeakKeyDictionary[Recorder, Code | None] = WeakKeyDictionary()

    def describe(recorder: Recorder, first: object) -> Code | None:
        hooked = recorder.codes.of(source.__code__, source.__globals__)
        if hooked.role == "traced":
            if values:
                hooked.values = hooked.is_special = True
            return None
        code = recorder.codes.of(twin, source.__globals__)
        code.values, code.wraps, code.is_watched = values, python, True
        code.suspends = bytecode.suspends_as(python) if flags else ""
        code.trace(source.__code__, first, recorder.scope, kind)
        code.needs_copy = False
        return code

    def prepare(args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call | None:
        for process in active[-1:]:
            recorder = process.recorder
            try:
                if recorder not in codes:
                    codes[recorder] = describe(recorder, args[0] if args else None)
                if code := codes[recorder]:
                    return _Call(recorder, code, twin, _arguments(code, source, args, kwargs))
            except Exception as error:
                recorder.fault(error)
        return None

    @_hidden
    def wrapper(wrapped: Any, instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if (call := prepare(args if instance is None else (instance, *args), kwargs)) is None:
            return wrapped(*args, **kwargs)
        if call.code.suspends:
            return _suspending(call, flags, partial(wrapped, *args, **kwargs))
        thread = call.recorder.local.thread
        loan = _borrow_depth(thread.wrappers)
        thread.wrappers += 1
        try:
            call.run()
            result = wrapped(*args, **kwargs)
            call.leave(result)
            return result
        except BaseException as error:
            call.tell(call.recorder.unwind, type(error))
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        finally:
            thread.wrappers -= 1
            if loan:
                call.tell(_return_depth, loan)

    return wrapper  # type: ignore[no-any-return]


def _borrow_depth(wrappers: int) -> int:
    """Raise the recursion limit by the frames that nested wrappers take from the program."""
    if wrappers % _CALLS_PER_LOAN != _CALLS_PER_LOAN - 1:
        return 0
    sys.setrecursionlimit(sys.getrecursionlimit() + _CALLS_PER_LOAN)
    return _CALLS_PER_LOAN


def _return_depth(call: _Call, loan: int) -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() - loan)


def _arguments(
    code: Code, source: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, object]:
    """The variables with which the function starts, as far as the recorder will read them."""
    if not code.values:
        return {code.receiver: args[0] if args else kwargs.get(code.receiver)}
    python = source.__code__
    positional = code.parameters[: python.co_argcount]
    named = code.parameters[: python.co_argcount + python.co_kwonlyargcount]
    variables = dict(zip(positional[::-1], (source.__defaults__ or ())[::-1], strict=False))
    variables |= (source.__kwdefaults__ or {}) | kwargs | dict(zip(positional, args, strict=False))
    rest: list[object] = [args[len(positional) :]] if python.co_flags & bytecode.STAR else []
    rest.append({name: None for name in kwargs if name not in named})
    return variables | dict(zip(code.parameters[len(named) :], rest, strict=False))


@_hidden
def _suspending(call: _Call, flags: int, make: Callable[[], Any]) -> Any:
    """A generator, coroutine or asynchronous generator that passes everything on to `make()`."""
    inner = make()
    if flags & bytecode.COROUTINE:
        inner.close()  # the arguments fit; a second one must not warn that it was never awaited
        outer = _relay_coroutine(call, make)
    elif flags & bytecode.ASYNC_GENERATOR:
        outer = _relay_async_generator(call, inner)
    else:
        outer = (_relay_awaitable if flags & _AWAITABLE else _relay)(call, inner, "generator")
    outer.__name__, outer.__qualname__ = inner.__name__, inner.__qualname__
    return outer


@_hidden
def _relay(call: _Call, inner: Any, kind: str) -> Generator[Any, Any, Any]:
    """For an asynchronous generator, `inner` is one "step": as far as its next `yield`."""
    recorder, advance, passing = call.recorder, inner.send, [None]
    while True:
        try:
            call.run()
            passing.append(advance(passing.pop()))
            call.tell(recorder.suspend)
        except StopIteration as stop:
            if kind == "step":
                call.tell(recorder.suspend)
            else:
                call.leave(stop.value)
            return stop.value
        except BaseException as error:
            if kind == "step" and type(error) is StopAsyncIteration:
                call.leave(None)
            else:
                call.tell(recorder.unwind, type(error))
            raise
        try:
            passing.append((yield passing.pop()))
            advance, thrown = inner.send, False
        except BaseException as error:
            passing.append(error)  # type: ignore[arg-type]
            advance, thrown = inner.throw, True
        if kind == "generator":
            call.tell(recorder.interrupt, thrown)


_relay_awaitable: Any = types.coroutine(FunctionType(_relay.__code__, globals()))


@_hidden
async def _relay_coroutine(call: _Call, make: Callable[[], Any]) -> Any:
    return await _relay_awaitable(call, make(), "coroutine")


@_hidden
async def _relay_async_generator(call: _Call, inner: Any) -> AsyncGenerator[Any, Any]:
    hooks = sys.get_asyncgen_hooks()  # the loop closes this one, which closes the inner one
    sys.set_asyncgen_hooks(None, lambda generator: None)
    step = inner.asend(None)
    sys.set_asyncgen_hooks(*hooks)
    while True:
        try:
            item = await _relay_awaitable(call, step, "step")
        except StopAsyncIteration:
            return
        try:
            step, thrown = inner.asend((yield item)), False
        except BaseException as error:
            step, thrown = inner.athrow(error), True
        call.tell(call.recorder.interrupt, thrown)
