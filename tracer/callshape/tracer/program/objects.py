"""Looking at the program's objects without running any of its code.

`isinstance`, `getattr`, `==` and hashing can all reach user code, also on a class through its
metaclass. So this module compares by identity and reads classes through `type`'s own slots.
"""

import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

LONGEST_TEXT = 200

bases_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
members_of: Callable[[type], Mapping[str, Any]] = vars(type)["__dict__"].__get__
qualname_of: Callable[[type], str] = vars(type)["__qualname__"].__get__
weak_offset_of: Callable[[type], int] = vars(type)["__weakrefoffset__"].__get__
_flags_of = vars(type)["__flags__"].__get__
_IMMUTABLE = 1 << 8
_module_of = vars(type)["__module__"].__get__
_SIZED = {id(kind) for kind in (list, tuple, dict, set, frozenset, bytes, bytearray)}


def module_of(kind: type) -> str:
    try:
        module = _module_of(kind)
    except AttributeError:
        return "?"
    return module if type(module) is str else "?"


def is_built_in(kind: type) -> bool:
    """Whether it is a class in C, which cannot be patched and which lives anyway."""
    return bool(_flags_of(kind) & _IMMUTABLE)


def lookup(kind: type, name: str) -> Any:
    for base in bases_of(kind):
        if name in (members := members_of(base)):
            return members[name]
    return None


def function_behind(callee: Any) -> FunctionType | None:
    """The Python function whose frame comes first when `callee` is called."""
    kind = type(callee)
    if kind is FunctionType:
        return callee  # type: ignore[no-any-return]
    if kind is MethodType or kind is staticmethod:
        return function_behind(callee.__func__)
    if kind is partial:
        return function_behind(callee.func)
    found = None if kind is type else lookup(kind, "__call__")
    if type(found) is not FunctionType and issubclass(kind, type):
        found = lookup(callee, "__init__")
    return found if type(found) is FunctionType else None


def binding(code: CodeType, first: object) -> str:
    """Whether code is a "method", a "property" or a "function", given its first argument."""
    owner, _, name = code.co_qualname.rpartition(".")
    for base in bases_of(type(first)):
        if qualname_of(base) == owner:
            members = members_of(base)
            kind = type(members.get(name))
            if kind is staticmethod or kind is classmethod:
                return "function"
            is_attribute = lookup(kind, "__call__") is None and lookup(kind, "__get__") is not None
            return "property" if is_attribute or _is_accessor(code, members) else "method"
    return "method" if code.co_varnames[0] == "self" else "function"


def _is_accessor(code: CodeType, members: Mapping[str, Any]) -> bool:
    properties = [member for member in list(members.values()) if type(member) is property]
    return any(
        type(accessor) is FunctionType and accessor.__code__ is code
        for member in properties
        for accessor in (member.fget, member.fset, member.fdel)
    )


def describe(named: Iterable[tuple[str, Any]]) -> dict[str, object]:
    """Plain values as they are, built-in containers by their length, and nothing else."""
    values: dict[str, object] = {}
    for name, value in named:
        kind = type(value)
        if (
            value is None
            or kind is bool
            or kind is float
            or (kind is int and value.bit_length() < 64)
        ):
            values[name] = value
        elif kind is str:
            values[name] = value[:LONGEST_TEXT].encode(errors="replace").decode()
        elif id(kind) in _SIZED:
            values[f"len({name})"] = len(value)
    return values


def copy_locals(frame: FrameType) -> dict[str, Any]:
    """The variables of a frame that is just starting, leaving no trace in it.

    Before 3.13, `f_locals` is a snapshot that the frame keeps, so arguments would outlive a
    `del`. A profile hook also writes it back on return, undoing what other threads did to
    closure variables meanwhile. Writing it back at once disarms that, and lets us empty it.
    """
    if sys.version_info >= (3, 13):
        return dict(frame.f_locals)
    write_back = locals_to_fast()
    snapshot = frame.f_locals
    write_back(frame, 0)
    variables = snapshot.copy()
    snapshot.clear()
    return variables


def first_argument(frame: FrameType) -> object:
    """Of a frame that is just starting."""
    python = frame.f_code
    variables = frame.f_locals if sys.version_info >= (3, 13) else copy_locals(frame)
    return variables[python.co_varnames[0]] if python.co_argcount else None


@cache
def locals_to_fast() -> Callable[[FrameType, int], None]:
    import ctypes

    prototype = ctypes.PYFUNCTYPE(None, ctypes.py_object, ctypes.c_int)
    return prototype(("PyFrame_LocalsToFast", ctypes.pythonapi))
