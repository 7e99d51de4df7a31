"""Telling objects apart, although addresses are reused and nothing may be kept alive."""

from _thread import RLock
from collections.abc import Callable
from functools import partial
from itertools import count
from weakref import ref

from callshape.tracer import log, objects
from callshape.tracer.scope import Scope


class Receivers:
    """Each address has a slot, and a BIRTH event says that a new object has taken it.

    A weak reference shows whether the object is still the same. One that refuses weak
    references is new if it has another type, or if its `__init__` begins.
    """

    def __init__(self, out: log.Log, scope: Scope) -> None:
        # For each address: a way to get the object, its slot, and the address of its type.
        self.by_id: dict[int, tuple[Callable[[], object], bytes, int]] = {}
        self._log = out
        self._scope = scope
        self._lock = RLock()
        self._slots = count(1)
        self._births: dict[int, tuple[object, bytes]] = {}

    def slot(self, receiver: object, is_new: bool = False) -> bytes:
        kind = type(receiver)
        with self._lock:
            if entry := self.by_id.get(id(receiver)):
                get, slot, kind_id = entry
                if get() is receiver or (get is _unknown and kind_id == id(kind) and not is_new):
                    return slot
            else:
                slot = log.word(next(self._slots))
            try:
                get = ref(receiver)
            except TypeError:
                get = _unknown
            self._log.append(self._birth(kind) + slot)
            self.by_id[id(receiver)] = get, slot, id(kind)
            return slot

    def renew(self, receiver: object) -> None:
        """Note that an `__init__` that is not recorded has begun."""
        if (entry := self.by_id.get(id(receiver))) and entry[0] is _unknown:
            self.by_id[id(receiver)] = _unknown, entry[1], 0

    def _birth(self, kind: type) -> bytes:
        if (known := self._births.get(id(kind))) is None:
            name = f"{self._scope.spell(objects.module_of(kind))}:{objects.qualname_of(kind)}"
            weak = ref(kind, partial(self._births.pop, id(kind)))
            known = self._births[id(kind)] = weak, log.event(log.BIRTH, self._log.number_of(name))
        return known[1]


def _unknown() -> object:
    return _unknown
