"""Call trees, as streams: what recordings and span files are read into.

A run yields each call twice: when it begins, with `outcome` still None, and when it ends,
with `outcome` set. A call begins after its caller has begun and ends before its caller's
end is yielded. So a view holds only the calls that are open, however long the run is.
"""

from collections.abc import Iterable
from functools import cache
from typing import ClassVar, Literal

from msgspec import Struct

from callshape.analyzer.core.names import is_private
from callshape.analyzer.core.traces import Pairs, Site, Values

Kind = Literal[
    "function",  # in the traced packages
    "property",  # the same, but a getter, setter or deleter
    "resource",  # a call on a file, socket, lock, `os` or `subprocess`
    "mutator",  # a call that changes a built-in container
    "callback",  # Python code outside the traced packages that was handed to them
    "span",
]
Outcome = Literal["returned", "True", "False", "None", "raised", "unfinished"]
Role = Literal[
    "public",
    "helper",  # private, a closure or a property: a part of whoever calls it
    "outside",  # what it does is not recorded
]

# The last event in the trace of a call that did not return.
RAISE, UNFINISHED = "raise", "unfinished"
ENDINGS: dict[str | None, tuple[str, ...]] = {"raised": (RAISE,), "unfinished": (UNFINISHED,)}


class Function(Struct, frozen=True, cache_hash=True):
    # `shop.cart:Cart.add` for traced code, `os.fsync` or `list.append` for the standard
    # library, `service: operation` for a span.
    name: str
    kind: Kind
    component: str  # `shop.cart:Cart`; the module for a plain function; a span's service
    site: Site | None = None  # where it is defined


@cache
def role_of(function: Function) -> Role:
    if function.kind == "function":
        private = any(map(is_private, function.name.partition(":")[2].split(".")))
        return "helper" if private else "public"
    if function.kind == "property":
        return "helper"
    return "public" if function.kind == "span" else "outside"


class Step(Struct, eq=False, gc=False):
    """A function as called from one line. Calls share it, so that it hashes by identity."""

    function: Function
    site: Site | None
    role: Role
    values: ClassVar[None] = None


class Receiver(Struct, eq=False):
    """One object. Calls on the same object carry the very same Receiver."""

    type: str  # `shop.cart:Cart`
    replaces: Receiver | None = None  # had its address, and so is gone


class Call(Struct, eq=False):  # with `gc=False`, freeing a long chain of callers would crash
    function: Function
    caller: Call | None  # the nearest recorded call above it
    site: Site | None = None  # the line in the caller that made it
    receiver: Receiver | None = None
    values: Values | None = None  # complete when the call ends
    step: Step | None = None  # the function and the site as one, if the reader has that
    outcome: Outcome | None = None
    error: str = ""  # the type of what it raised, where the hook can see that
    started: int = 0  # in nanoseconds since 1970, if the recording has times
    ended: int = 0
    made: list[Step | Call] | None = None  # kept by the `calls` view while the call is open


class Run(Struct):
    """A test, one execution of a program, or the spans of one trace id."""

    id: str
    calls: Iterable[Call]  # can be read once, and before the next run is asked for
    complete: bool = True  # False if calls may be missing, so that absence proves nothing
    concurrent: Pairs = frozenset()  # sorted pairs of names whose calls overlapped in time
    threaded: bool = False  # threads, processes or coroutines took part; known once it is read
