"""Call trees, as streams: what recordings and span files are read into.

A run yields each call twice: when it begins, with `outcome` still None, and when it ends,
with `outcome` set. A call begins after its caller has begun and ends before its caller's
end is yielded. So a view holds only the calls that are open, however long the run is.
"""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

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


class Function(Struct, frozen=True, cache_hash=True):
    # `shop.cart:Cart.add` for traced code, `os.fsync` or `list.append` for the standard
    # library, `service: operation` for a span.
    name: str
    kind: Kind
    component: str  # `shop.cart:Cart`; the module for a plain function; a span's service
    site: Site | None = None  # where it is defined


class Receiver(Struct, eq=False):
    """One object. Calls on the same object carry the very same Receiver."""

    type: str  # `shop.cart:Cart`
    replaces: "Receiver | None" = None  # had its address, and so is gone


class Call(Struct, eq=False, gc=False):
    function: Function
    caller: "Call | None"  # the nearest recorded call above it
    site: Site | None = None  # the line in the caller that made it
    receiver: Receiver | None = None
    values: Values | None = None  # complete when the call ends
    outcome: Outcome | None = None
    error: str = ""  # the type of what it raised, where the hook can see that
    started: int = 0  # in nanoseconds since 1970, if the recording has times
    ended: int = 0


class Run(Struct):
    """A test, one execution of a program, or the spans of one trace id."""

    id: str
    calls: Iterable[Call]  # can be read once, and before the next run is asked for
    complete: bool = True  # False if calls may be missing, so that absence proves nothing
    concurrent: Pairs = frozenset()  # sorted pairs of names whose calls overlapped in time
    threaded: bool = False  # threads, processes or coroutines took part; known once it is read
