"""What the recorder keeps for each thread: above all, the stack of its recorded calls."""

from __future__ import annotations

from _thread import _local
from itertools import count
from types import CodeType
from typing import Any

from callshape.tracer.program.codes import Edge
from callshape.tracer.storage import log
from callshape.tracer.storage.tape import Writer

# A running call: its frame, its Code, its event, and the entry below.
Entry = tuple[Any, Any, bytes, Any]
BOTTOM: Entry = (object(), None, b"", None)


class Thread(Writer):
    __slots__ = (
        *("outermost", "collection", "wrappers"),
        *("tag", "ends", "none", "true", "false", "other"),
    )

    def __init__(self, number: int) -> None:
        number %= 1 << 32 - log.TYPE_BITS - log.OUTCOME_BITS
        super().__init__(BOTTOM)
        # The code that last made a call while the stack was empty, and its `outermost` edges.
        self.outermost: tuple[CodeType | None, dict[int, Edge]] = None, {}
        self.collection: tuple[object, int] = None, 0  # the latest, and the entry that it met
        self.wrappers = 0  # how many are running
        self.tag = log.event(log.THREAD, number) if number else b""
        self.ends = [log.event(log.END, number << log.OUTCOME_BITS | end) for end in range(7)]
        returns = (self.ends[outcome] for outcome in (log.NONE, log.TRUE, log.FALSE, log.RETURNED))
        self.none, self.true, self.false, self.other = returns


class Local(_local):
    thread = Thread(-1)  # for the hook, which can see `__init__` itself run

    def __init__(self, numbers: count[int]) -> None:
        self.thread = Thread(next(numbers))
        self.start: object = None  # set by the Collector
