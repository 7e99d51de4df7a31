"""Guards: conditions on the values of an event, held as data."""

from msgspec import Struct

from callshape.analyzer.core.traces import Values


class Guard(Struct, frozen=True):
    def holds(self, values: Values) -> bool:
        raise NotImplementedError
