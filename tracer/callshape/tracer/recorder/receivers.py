"""Telling objects apart, although addresses are reused and nothing may be kept alive."""

from collections.abc import Callable
from functools import partial
from itertools import count
from struct import Struct
from weakref import ref

from callshape.tracer.program import objects
from callshape.tracer.program.scope import Scope
from callshape.tracer.storage import log

# A way to get the object, its slot, its class, its serial number, and the Run that announced it.
Entry = tuple[Callable[[], object], bytes, "_Class", int, object]

_announcement = Struct("<I4sI").pack


class _Class:
    __slots__ = ("event", "is_weak", "weak")

    def __init__(self, kind: type, event: int, on_death: Callable[[object], object] | None) -> None:
        self.weak = ref(kind, on_death)
        self.event = event  # the first word of an announcement
        self.is_weak = bool(objects.weak_offset_of(kind))  # whether its objects can be referred to


_NO_CLASS = _Class(_Class, 0, None)


class Receivers:
    """Each address has a slot, and an OBJECT event says which object is in it.

    A weak reference shows whether the object is still the same. One that refuses weak
    references is new if it has another type, or if its `__init__` begins.

    Serial numbers count the objects of one slot. So threads that race to announce an object
    write the same event, and need no lock.
    """

    def __init__(self, out: log.Log, scope: Scope) -> None:
        self._entries: dict[int, Entry] = {}  # by address
        self._log = out
        self._append = out.events.append
        self._scope = scope
        self._slots = count(1)
        self._classes: dict[int, _Class] = {}  # by address

    def find(self, receiver: object, is_init: bool, callers_event: bytes, run: object) -> Entry:
        """Each Run announces its objects, so that it can be read by itself.

        An `__init__` that is called from a method of the same object begins no new one.
        """
        entry = self._entries.get(id(receiver)) or self._add(id(receiver))
        get, slot, kind, serial, announced = entry
        if get is not _unknown:
            is_known = get() is receiver
        else:
            is_known = kind.weak() is type(receiver) and (not is_init or slot == callers_event[4:])
        if is_known and announced is run:
            return entry
        if not is_known:
            serial = serial + 1 & 0xFFFFFFFF
        if kind.weak() is not type(receiver):
            kind = self._classes.get(id(type(receiver))) or self._define(type(receiver))
        self._append(_announcement(kind.event, slot, serial))
        get = ref(receiver) if kind.is_weak else _unknown
        entry = self._entries[id(receiver)] = get, slot, kind, serial, run
        return entry

    def renew(self, receiver: object) -> None:
        """Note that an `__init__` that is not recorded has begun."""
        if (entry := self._entries.get(id(receiver))) and entry[0] is _unknown:
            self._entries[id(receiver)] = _unknown, entry[1], _NO_CLASS, entry[3], None

    def _add(self, address: int) -> Entry:
        vacant = _unknown, log.word(next(self._slots)), _NO_CLASS, 0, None
        return self._entries.setdefault(address, vacant)

    def _define(self, kind: type) -> _Class:
        name = f"{self._scope.spell(objects.module_of(kind))}:{objects.qualname_of(kind)}"
        event = self._log.number_of(name) << log.TYPE_BITS | log.OBJECT
        forget = partial(self._classes.pop, id(kind))
        return self._classes.setdefault(id(kind), _Class(kind, event, forget))


def _unknown() -> object:
    """Stands in for a weak reference, and gives what no receiver can be."""
    return _unknown
