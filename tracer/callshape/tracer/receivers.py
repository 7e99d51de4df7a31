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
        self._append = out.events.append
        self._scope = scope
        self._lock = RLock()
        self._slots = count(1)
        self._serials = count(1)
        self._events: dict[int, tuple[object, bytes]] = {}  # by the address of a type

    def slot(self, receiver: object, is_init: bool, callers_slot: bytes | None) -> bytes:
        """An `__init__` that is called from a method of the same object begins no new one."""
        address, kind = id(receiver), id(type(receiver))
        entry = self.announced.get(address)
        if entry and entry[0] is _unknown and entry[2] == kind and not is_init:
            return entry[1]
        with self._lock:
            entry = self.announced.get(address) or self._earlier.pop(address, None)
            if entry is None:
                entry = self._new(receiver, log.word(next(self._slots)), kind)
            elif entry[0] is not _unknown:
                if entry[0]() is not receiver:
                    entry = self._new(receiver, entry[1], kind)
            elif entry[2] != kind or (is_init and entry[1] is not callers_slot):
                entry = self._new(receiver, entry[1], kind)
            self._append(
                (self._events.get(kind) or self._define(receiver))[1] + entry[1] + entry[3]
            )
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

    def _new(self, receiver: object, slot: bytes, kind: int) -> Entry:
        get = ref(receiver) if objects.weak_offset_of(type(receiver)) else _unknown
        return get, slot, kind, log.word(next(self._serials) & 0xFFFFFFFF)

    def _define(self, receiver: object) -> tuple[object, bytes]:
        kind = type(receiver)
        name = f"{self._scope.spell(objects.module_of(kind))}:{objects.qualname_of(kind)}"
        weak = ref(kind, partial(self._events.pop, id(kind)))
        self._events[id(kind)] = weak, log.event(log.OBJECT, self._log.number_of(name))
        return self._events[id(kind)]


def _unknown() -> None:
    return None
