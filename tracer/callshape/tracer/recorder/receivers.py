"""Telling objects apart, although addresses are reused and nothing may be kept alive."""

from _thread import RLock
from collections.abc import Callable
from functools import partial
from itertools import count
from struct import Struct
from weakref import ref

from callshape.tracer.program import objects
from callshape.tracer.program.scope import Scope
from callshape.tracer.storage import log

# A way to get the object, its slot, its class, and its serial number.
Entry = tuple[Callable[[], object], bytes, "_Class | None", int]

_announcement = Struct("<I4sI").pack


class _Class:
    __slots__ = ("event", "is_weak", "weak")

    def __init__(self, kind: type, event: int, on_death: Callable[[object], object]) -> None:
        self.weak = ref(kind, on_death)
        self.event = event  # the first word of an announcement
        self.is_weak = bool(objects.weak_offset_of(kind))  # whether its objects can be referred to


class Receivers:
    """Each address has a slot, and an OBJECT event says which object is in it.

    A weak reference shows whether the object is still the same. One that refuses weak
    references is new if it has another type, or if its `__init__` begins.
    """

    def __init__(self, out: log.Log, scope: Scope) -> None:
        self._announced: dict[int, Entry] = {}  # by address, in the current Run
        self._earlier: dict[int, Entry] = {}
        self._log = out
        self._append = out.events.append
        self._scope = scope
        self._lock = RLock()
        self._slots = count(1)
        self._serials = count(1)
        self._classes: dict[int, _Class] = {}  # by address

    def find(self, receiver: object, is_init: bool, callers_event: bytes) -> Entry:
        """An `__init__` that is called from a method of the same object begins no new one."""
        address = id(receiver)
        if entry := self._announced.get(address):
            if entry[0] is not _unknown:
                if entry[0]() is receiver:
                    return entry
            elif not is_init and entry[2] and entry[2].weak() is type(receiver):
                return entry
        kind = self._classes.get(id(type(receiver))) or self._define(type(receiver))
        with self._lock:
            entry = self._announced.get(address) or self._earlier.pop(address, None)
            if entry is None or (
                entry[0]() is not receiver
                if kind.is_weak
                else entry[2] is not kind or (is_init and entry[1] != callers_event[4:])
            ):
                slot = entry[1] if entry else log.word(next(self._slots))
                get = ref(receiver) if kind.is_weak else _unknown
                entry = get, slot, kind, next(self._serials) & 0xFFFFFFFF
            self._append(_announcement(kind.event, entry[1], entry[3]))
            self._announced[address] = entry
            return entry

    def renew(self, receiver: object) -> None:
        """Note that an `__init__` that is not recorded has begun."""
        for table in self._announced, self._earlier:
            if (entry := table.get(id(receiver))) and entry[0] is _unknown:
                table[id(receiver)] = _unknown, entry[1], None, entry[3]

    def announce_again(self) -> None:
        """Have each object announced when next used, so that a Run can be read by itself."""
        with self._lock:
            self._earlier |= self._announced
            self._announced.clear()

    def _define(self, kind: type) -> _Class:
        name = f"{self._scope.spell(objects.module_of(kind))}:{objects.qualname_of(kind)}"
        event = self._log.number_of(name) << log.TYPE_BITS | log.OBJECT
        forget = partial(self._classes.pop, id(kind))
        return self._classes.setdefault(id(kind), _Class(kind, event, forget))


def _unknown() -> object:
    """Stands in for a weak reference, and gives what no receiver can be."""
    return _unknown
