"""Telling objects apart, although addresses are reused and nothing may be kept alive."""

from _thread import RLock
from collections.abc import Callable
from functools import partial
from itertools import count
from weakref import ref

from callshape.tracer import log, objects
from callshape.tracer.scope import Scope

# A way to get the object, its slot, the address of its type, and its serial number.
Entry = tuple[Callable[[], object], bytes, int, bytes]


class Receivers:
    """Each address has a slot, and an OBJECT event says which object is in it.

    A weak reference shows whether the object is still the same. One that refuses weak
    references is new if it has another type, or if its `__init__` begins.
    """

    def __init__(self, out: log.Log, scope: Scope) -> None:
        self.announced: dict[int, Entry] = {}  # by address, in the current Run
        self._earlier: dict[int, Entry] = {}
        self._log = out
        self._scope = scope
        self._lock = RLock()
        self._slots = count(1)
        self._serials = count(1)
        self._events: dict[int, tuple[object, bytes]] = {}

    def slot(self, receiver: object, is_new: bool) -> bytes:
        address, kind = id(receiver), type(receiver)
        with self._lock:
            entry = self.announced.get(address) or self._earlier.pop(address, None)
            if entry is None or not _holds(entry, receiver, is_new):
                slot = entry[1] if entry else log.word(next(self._slots))
                entry = _getter(receiver), slot, id(kind), log.word(next(self._serials) % 2**32)
            elif address in self.announced:
                return entry[1]
            self._log.append(self._event(kind) + entry[1] + entry[3])
            self.announced[address] = entry
            return entry[1]

    def renew(self, receiver: object) -> None:
        """Note that an `__init__` that is not recorded has begun."""
        for table in self.announced, self._earlier:
            if (entry := table.get(id(receiver))) and entry[0] is _unknown:
                table[id(receiver)] = _unknown, entry[1], 0, entry[3]

    def announce_again(self) -> None:
        """Have each object announced when next used, so that a Run can be read by itself."""
        with self._lock:
            self._earlier |= self.announced
            self.announced.clear()

    def _event(self, kind: type) -> bytes:
        if (known := self._events.get(id(kind))) is None:
            name = f"{self._scope.spell(objects.module_of(kind))}:{objects.qualname_of(kind)}"
            weak = ref(kind, partial(self._events.pop, id(kind)))
            known = self._events[id(kind)] = weak, log.event(log.OBJECT, self._log.number_of(name))
        return known[1]


def _holds(entry: Entry, receiver: object, is_new: bool) -> bool:
    if entry[0] is _unknown:
        return entry[2] == id(type(receiver)) and not is_new
    return entry[0]() is receiver


def _getter(receiver: object) -> Callable[[], object]:
    try:
        return ref(receiver)
    except TypeError:
        return _unknown


def _unknown() -> object:
    return _unknown
