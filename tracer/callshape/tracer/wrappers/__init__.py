"""`traced` and `instrument`: recording chosen functions through wrapt, with no interpreter hook."""

import functools
import inspect
import sys
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeVar, cast, overload

import wrapt

from callshape.tracer.errors import TracerError
from callshape.tracer.program import objects
from callshape.tracer.session import active
from callshape.tracer.wrappers.relay import wrapper_for

Traceable = TypeVar("Traceable")

# Python makes class methods of these, but only if they are plain functions.
_LEFT_ALONE = ("__init_subclass__", "__class_getitem__", "__annotate__", "__annotate_func__")

_namespace_of: Callable[[ModuleType], dict[str, Any]] = vars(ModuleType)["__dict__"].__get__


class _Method(wrapt.BoundFunctionWrapper):  # type: ignore[type-arg,misc,unused-ignore]
    def __reduce_ex__(self, protocol: object) -> Any:
        method = self.__wrapped__
        owner = method.__self__ if type(method) is MethodType else self._self_owner
        return getattr, (owner, method.__name__)

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        import copy

        get, arguments = self.__reduce_ex__(4)
        return get(*copy.deepcopy(arguments, memo))


class _Function(wrapt.FunctionWrapper):  # type: ignore[type-arg,misc,unused-ignore]
    """Like a function, it is pickled by name and is its own copy."""

    __bound_function_wrapper__ = _Method

    def __reduce_ex__(self, protocol: object) -> Any:
        return self.__wrapped__.__qualname__

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self


@overload
def traced(target: Traceable, /, *, values: bool = False) -> Traceable: ...
@overload
def traced(*, values: bool = False) -> Callable[[Traceable], Traceable]: ...
def traced(target: Any = None, /, *, values: bool = False) -> Any:
    """Record the calls of a function, or of the methods of a class, during any recording.

    With `values`, its arguments and results are kept too.
    """
    if target is None:
        return functools.partial(traced, values=values)
    wrapped = _wrap(target, values, home=None)
    if wrapped is target and not _is_traceable(target):
        raise TracerError(f"traced takes a function, method or class, not {type(target).__name__}")
    return wrapped


def instrument(module: ModuleType | str, *, values: bool = False) -> None:
    """Apply `traced` to all that a module defines: now, or else when it is imported."""
    if isinstance(module, str):
        wrapt.register_post_import_hook(functools.partial(instrument, values=values), module)
        return
    namespace, replaced = vars(module), {}
    for member in list(namespace.values()):
        is_foreign = issubclass(type(member), type) and objects.module_of(member) != module.__name__
        if id(member) not in replaced and not is_foreign:
            replaced[id(member)] = member, _wrap(member, values, namespace)
    wrappers = {key: new for key, (old, new) in replaced.items() if new is not old}
    for importer in (module, *sys.modules.values()):  # some hold what `from x import f` gave
        if issubclass(type(importer), ModuleType):
            names = _namespace_of(importer)
            names.update({n: wrappers[id(v)] for n, v in list(names.items()) if id(v) in wrappers})


def _is_traceable(target: object) -> bool:
    kinds = type, FunctionType, _Function, staticmethod, classmethod, property
    return issubclass(type(target), (*kinds, functools.cached_property))


def _wrap(member: Any, values: bool, home: dict[str, Any] | None) -> Any:
    """What takes the place of `member`. Given a `home`, functions from elsewhere stay as is."""
    kind = type(member)
    if issubclass(kind, type):
        _wrap_members(member, values, home)
    elif kind is staticmethod or kind is classmethod:
        if (inner := _wrap(member.__func__, values, home)) is not member.__func__:
            return kind(inner)
    elif kind is property:
        accessors = member.fget, member.fset, member.fdel
        wrapped = [_wrap_function(accessor, values, home, "property") for accessor in accessors]
        return property(wrapped[0], wrapped[1], wrapped[2], member.__doc__)
    elif kind is functools.cached_property:
        member.func = _wrap_function(member.func, values, home, "property")
    else:
        return _wrap_function(member, values, home)
    return member


def _wrap_members(owner: type, values: bool, home: dict[str, Any] | None) -> None:
    prefix = objects.qualname_of(owner) + "."
    for name, member in list(objects.members_of(owner).items()):
        if issubclass(type(member), type) and not objects.qualname_of(member).startswith(prefix):
            continue
        if (wrapped := _wrap(member, values, home)) is not member:
            type.__setattr__(owner, name, wrapped)
            if type(wrapped) is property:
                wrapped.__set_name__(owner, name)  # type: ignore[attr-defined]


def _wrap_function(function: Any, values: bool, home: dict[str, Any] | None, kind: str = "") -> Any:
    if type(function) not in (FunctionType, functools._lru_cache_wrapper):
        return function
    source = inspect.unwrap(function)
    if type(source) is not FunctionType or source.__name__ in _LEFT_ALONE:
        return function
    is_generated = source.__code__.co_filename == "<string>" and source.__name__.startswith("__")
    if is_generated or (home is not None and source.__globals__ is not home):
        return function
    # While the list of recordings is empty, wrapt goes straight to the function.
    return _Function(
        function, wrapper_for(function, source, values, kind), enabled=cast(bool, active)
    )
