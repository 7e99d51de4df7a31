"""Knowing when the garbage collector runs, since its finalizers interrupt unrelated calls.

The callbacks are written in C. One in Python would be where a signal's handler runs if the
signal came during a collection, and the collector would swallow the KeyboardInterrupt.
"""

import gc
from contextlib import suppress
from functools import partial

from callshape.tracer.recorder.threads import Local


class _Phases:
    __slots__ = ("start", "stop")

    def __init__(self, stop: object) -> None:
        self.stop = stop


class Collector:
    """The collector calls back with a phase, "start" or "stop", and a new dict of details.

    So no thread is collecting if `latest` is `stops.stop`, and this one is if `latest` is the
    `start` in its local storage.
    """

    __slots__ = ("_callbacks", "_local", "latest", "stops")

    def __init__(self, local: Local) -> None:
        self._local = local
        self.latest = object()
        self.stops = _Phases(self.latest)
        self._callbacks = [partial(setattr, holder) for holder in (self, self.stops, local)]

    def is_finalizing(self) -> bool:
        """Whether the collector is what runs code now, and not a call that it has started."""
        collection = self.latest
        if collection is self.stops.stop or collection is not self._local.start:
            return False
        thread = self._local.thread
        if thread.collection[0] is not collection:
            thread.collection = collection, id(thread.top)
        return thread.collection[1] == id(thread.top)

    def watch(self) -> None:
        gc.callbacks.extend(self._callbacks)

    def leave(self) -> None:
        for callback in self._callbacks:
            with suppress(ValueError):
                gc.callbacks.remove(callback)


for _phase in "start", "stop":
    setattr(Collector, _phase, vars(Collector)["latest"])
