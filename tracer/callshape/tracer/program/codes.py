"""What is known about each code object, worked out when it is first seen."""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from types import BuiltinFunctionType, CodeType, ModuleType
from typing import Any, Literal
from weakref import ref

from callshape.tracer.program import bytecode, objects, resources
from callshape.tracer.program.resources import FUNCTION_NAMES, Known
from callshape.tracer.program.scope import Module, Scope

Role = Literal[
    "traced",
    "inline",  # a comprehension or generator expression: part of whichever call runs it
    "maker",  # a generated `__init__`: no call, but it shows that its receiver is new
    "scheduler",
    "outside",
]

Details = tuple[tuple[str, int] | None, bool, str]  # its site, has a receiver, how it suspends

_INLINE = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_EXPLICIT = ("__call__", "__init__", "__exit__", "__aexit__")  # others are called by operators
_TYPE_SCOPES = ("<generic parameters of ", "__annotate__")


# A named temporary file passes each method on through this closure and its variable.
_FORWARDER, FORWARDED = "_TemporaryFileWrapper.__getattr__.<locals>.func_wrapper", "func"


class Target:
    """Something that can be called: a traced function, a resource or a callback."""

    __slots__ = ("details", "events", "known", "number")

    def __init__(self, known: Known, details: Details = (None, False, "")) -> None:
        self.known = known
        self.details = details
        self.number = 0  # in the log, once it is there
        self.events: dict[int, bytes] = {}  # of a resource or callback, for each calling place


class Edge:
    """A traced function, as called from one place. It keeps the function's code alive."""

    __slots__ = ("code", "event", "latest", "python")

    def __init__(self, code: Any, python: CodeType | None, event: bytes) -> None:
        self.code: Code = code
        self.python = python
        self.event = event
        # A way to get the last receiver, the Run that announced it, and the event with its slot.
        self.latest: tuple[Callable[[], object], object, bytes] = object, None, event


NO_EDGE = Edge(None, None, b"")


class Code:
    """A code object, or for a wrapper the function that it wraps."""

    __slots__ = (
        *("weak", "module", "key", "role", "target", "suspends", "start", "forwards", "wraps"),
        *("is_watched", "is_callback", "edges", "_globals_called", "_calls"),
        *("callees", "outermost", "leaves", "functions"),
        *("parameters", "receiver", "is_init", "values", "is_special", "needs_copy"),
    )

    def __init__(self, code: CodeType, module: Module, key: int) -> None:
        self.weak: object = None
        self.module = module
        self.key = key  # added to an offset, it stands for a place in the program
        self.role = _role(code, module)
        self.target: Target | None = None  # also for a resource or callback
        self.suspends = bytecode.suspends_as(code)
        self.start = bytecode.start_of(code) if self.suspends else 0
        self.forwards = code.co_qualname == _FORWARDER and FORWARDED in code.co_freevars
        self.wraps: CodeType | None = None  # for a wrapper, the code of the frame beneath it
        self.is_watched = self.is_callback = self.values = False
        self.edges: dict[int, Edge] = {}  # into it, by the key of the calling place
        # What it last called at each offset.
        size = len(code.co_code) if self.role == "traced" else 0
        self.callees = [NO_EDGE] * size  # traced functions, as the running call; a list is quickest
        self.outermost: dict[int, Edge] = {}  # traced functions, with no call running
        self.leaves: dict[int, tuple[Target, bytes]] = {}  # resources and callbacks
        self.functions: dict[int, tuple[CodeType, Target | None]] = {}  # any in Python
        self._calls: dict[int, tuple[str, str]] = {}
        self._globals_called: dict[int, str] | None = None

    def trace(self, code: CodeType, first: object, scope: Scope, binding: str = "") -> Target:
        """Make it a traced function, given the first argument of some call."""
        module = self.module
        binding = (binding or objects.binding(code, first)) if code.co_argcount else "function"
        owner = code.co_qualname.partition(".<locals>")[0].rpartition(".")[0]
        name = f"{module.name}:{code.co_qualname}"
        kind = "property" if binding == "property" else "function"
        known = Known(name, kind, f"{module.name}:{owner}" if owner else module.name)
        stars = (code.co_flags & (bytecode.STAR | bytecode.STAR_STAR)).bit_count()
        self.parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + stars]
        self.receiver = "" if binding == "function" else self.parameters[0]
        self.is_init = code.co_name == "__init__"
        self.values = self.values or scope.wants_values(name)
        self.is_special = self.values or bool(self.suspends)
        self.needs_copy = sys.version_info < (3, 13) and bytecode.rebinds_variables(
            code, len(self.parameters)
        )
        site = module.file, code.co_firstlineno
        self.target = Target(known, (site, bool(self.receiver), self.suspends))
        return self.target

    def unwatch(self) -> None:
        """Have the hook meet it again, and whatever it calls."""
        self.outermost.clear()
        if self.role == "traced":
            self.is_watched = False
            self.callees = [NO_EDGE] * len(self.callees)

    def call_at(self, code: CodeType, offset: int) -> tuple[str, str]:
        """Whether a frame here is in a "call", the "await" of one, or not; and of what global."""
        if (found := self._calls.get(offset)) is None:
            call = bytecode.call_behind(code, offset)
            form = "call" if call == bytecode.instruction_at(code, offset) else "await"
            found = (
                (form, self.global_called(code, call)) if bytecode.is_call(code, call) else ("", "")
            )
            self._calls[offset] = found
        return found

    def global_called(self, code: CodeType, offset: int) -> str:
        if self._globals_called is None:
            self._globals_called = bytecode.globals_called(code)
        return self._globals_called.get(offset, "")


class Codes:
    """Code objects by identity, since those of different files can compare equal."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.by_id: dict[int, Code] = {}
        self._numbers = count(1)
        self._leaves: dict[Known, Target] = {}
        self._methods: dict[int, tuple[object, dict[str, Target]]] = {}

    def of(self, code: CodeType, namespace: Mapping[str, Any]) -> Code:
        if (known := self.by_id.get(id(code))) is not None:
            return known
        module = self.scope.module(code.co_filename, namespace)
        known = Code(code, module, next(self._numbers) << 32)
        if known.role in ("outside", "scheduler") and (leaf := _leaf(code, module)):
            known.target = self._target(leaf)
            known.is_callback = leaf is resources.CALLBACK and not known.forwards
        known.weak = ref(code, partial(self.by_id.pop, id(code)))
        return self.by_id.setdefault(id(code), known)

    def bound(self, callee: Any) -> Target | None:
        """The target for a function or bound method in C."""
        if issubclass(type(callee), BuiltinFunctionType) and callee.__name__ in FUNCTION_NAMES:
            return self.builtin(callee.__self__, callee.__name__)
        return None

    def builtin(self, owner: object, name: str) -> Target | None:
        """The target for a function in C, given the module or object that it is bound to."""
        kind = type(owner)
        holder = owner if kind is ModuleType else kind
        if (entry := self._methods.get(id(holder))) is None:
            weak = ref(holder, partial(self._methods.pop, id(holder)))
            entry = self._methods[id(holder)] = weak, self._functions_of(holder)
        return entry[1].get(name)

    def _functions_of(self, holder: Any) -> dict[str, Target]:
        if type(holder) is ModuleType:
            owners = [vars(holder).get("__name__", "")]
        else:
            bases = reversed(objects.bases_of(holder))
            owners = [f"{objects.module_of(b)}:{objects.qualname_of(b)}" for b in bases]
        tables = (resources.BY_OWNER.get(owner, {}) for owner in owners)
        return {name: self._target(known) for table in tables for name, known in table.items()}

    def _target(self, known: Known) -> Target:
        return self._leaves.get(known) or self._leaves.setdefault(known, Target(known))


def _role(code: CodeType, module: Module) -> Role:
    if module.place == "scheduler":
        return "scheduler"
    if module.place == "generated" and code.co_name == "__init__" and code.co_argcount:
        return "maker"
    if module.place != "traced" or not code.co_flags & bytecode.IS_FUNCTION or _is_typing(code):
        return "outside"
    return "inline" if code.co_name in _INLINE else "traced"


def _is_typing(code: CodeType) -> bool:
    """Whether the compiler made it to evaluate annotations or type parameters."""
    return code.co_name.startswith(_TYPE_SCOPES) or code.co_varnames[:1] == (".format",)


def _leaf(code: CodeType, module: Module) -> Known | None:
    if code.co_flags & (bytecode.GENERATOR | bytecode.ASYNC_GENERATOR):
        return None  # calling it runs nothing, so a profile hook cannot tell who did
    if code.co_qualname == _FORWARDER:
        return resources.CALLBACK
    if module.place in ("standard", "scheduler"):
        return resources.python_function(module.name, code.co_qualname)
    name = code.co_name
    is_operator = name.startswith("__") and name.endswith("__") and name not in _EXPLICIT
    is_function = code.co_flags & bytecode.IS_FUNCTION and name not in _INLINE
    is_generated = module.file.startswith("<") and name.startswith("__")
    if module.place == "project" and not is_generated and is_function and not is_operator:
        return resources.CALLBACK
    return None
