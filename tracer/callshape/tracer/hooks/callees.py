"""What traced code calls, as `sys.monitoring` shows it: resources and callbacks are picked out."""

import builtins
import sys
from functools import partial
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any
from weakref import ref

from callshape.tracer.program import bytecode, objects
from callshape.tracer.program.codes import FORWARDED, Target
from callshape.tracer.program.resources import CALLED_NAMES
from callshape.tracer.recorder import Recorder

assert sys.version_info >= (3, 12)

MISSES_STAR_CALLS = sys.version_info < (3, 12, 3)  # no CALL event for `f(*args)` into Python

_DISABLE = sys.monitoring.DISABLE
_UNSEEN = None, None

_frame = sys._getframe


class Callees:
    """One place can call many things, so it stays watched unless it calls a name."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._codes = recorder.codes
        self._bound = recorder.codes.bound
        self._known = recorder.codes.by_id
        self._dull: dict[int, object] = {}  # the addresses of callees that are never events
        self._methods: dict[object, tuple[type, Target | None]] = {}  # in C, on the last class

    def on_call(self, python: CodeType, offset: int, callee: Any, first: object) -> object:
        try:
            kind = type(callee)
            if kind is MethodType:
                kind = type(callee := callee.__func__)
            if kind is MethodDescriptorType:
                owner, target = self._methods.get(callee, _UNSEEN)
                if owner is not type(first):
                    target = self._method(callee, first)
                if target is not None:
                    self._recorder.leaf(target, _frame(1))
                return None
            if id(callee) in self._dull or kind is MethodWrapperType:
                return None
            function = None if kind is BuiltinFunctionType else objects.function_behind(callee)
            latest, target = self._known[id(python)].functions.get(offset, _UNSEEN)
            if function is None or function.__code__ is not latest:
                target = self._python(python, offset, function) if function else self._bound(callee)
                if target is None:
                    return self._pass_over(python, offset, callee)
            if target is not None:
                self._recorder.leaf(target, _frame(1))
        except Exception as error:
            self._recorder.fault(error)
        return None

    def on_raise(self, python: CodeType, offset: int, callee: Any, first: object) -> None:
        """A callee that is not written in Python has raised."""
        try:
            is_method = type(callee) is MethodDescriptorType
            if target := self._method(callee, first) if is_method else self._bound(callee):
                self._recorder.leaf(target, _frame(1), raised=True)
        except Exception as error:
            self._recorder.fault(error)

    def _method(self, method: MethodDescriptorType, owner: object) -> Target | None:
        target = self._codes.builtin(owner, method.__name__)
        if objects.is_built_in(type(owner)):
            self._methods[method] = type(owner), target
        return target

    def _python(self, python: CodeType, offset: int, function: FunctionType) -> Target | None:
        caller = self._known[id(python)]
        code = self._codes.of(called := function.__code__, function.__globals__)
        if MISSES_STAR_CALLS and bytecode.is_star_call(python, offset):
            target = None
        elif code.forwards and (cells := function.__closure__):
            return self._bound(cells[called.co_freevars.index(FORWARDED)].cell_contents)
        elif (
            code.role == "traced"
            or (code.is_callback and caller.global_called(python, offset))
            or (code.suspends and not bytecode.is_awaited(python, offset))
        ):
            target = None
        else:
            target = code.target
        caller.functions[offset] = called, target
        return target

    def _pass_over(self, caller: CodeType, offset: int, callee: Any) -> object:
        """See less of a callee that is no event, or of a place where it is called by its name."""
        kind = type(callee)
        if kind is FunctionType or kind is WrapperDescriptorType:
            name, is_built_in = callee.__qualname__, kind is WrapperDescriptorType
        elif kind is BuiltinFunctionType:  # its qualified name would ask the class of its object
            name, is_built_in = callee.__name__, False
        elif issubclass(kind, type):
            name, is_built_in = objects.qualname_of(callee), objects.is_built_in(callee)
        else:
            return None
        may_be_fake = name in CALLED_NAMES and not is_built_in  # of a resource, for a while
        is_lookup = callee is super and not bytecode.is_call(caller, offset)  # in `super().name`
        if is_lookup or (
            "." not in name
            and not may_be_fake
            and name == self._known[id(caller)].global_called(caller, offset)
        ):
            return _DISABLE
        if kind is FunctionType and "<" not in callee.__code__.co_qualname:  # no closure
            code = self._known[id(callee.__code__)]
            if code.target is None or code.role == "traced":
                self._dull[id(callee)] = ref(callee, partial(self._dull.pop, id(callee)))
        elif (is_built_in and (kind is type or kind is WrapperDescriptorType)) or (
            kind is BuiltinFunctionType and _is_in_module(callee)
        ):
            self._dull[id(callee)] = callee
        return None


def _is_in_module(function: BuiltinFunctionType) -> bool:
    """Such as `math.sqrt`. Those of `builtins` are mostly called by name, which is cheaper yet."""
    return type(function.__self__) is ModuleType and function.__self__ is not builtins
