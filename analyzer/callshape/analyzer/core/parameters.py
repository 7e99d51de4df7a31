"""The values that an event most often came with, kept for suggestions."""

from msgspec import Struct

from callshape.analyzer.core.traces import Value


class Parameters(Struct, frozen=True, array_like=True):
    source: int  # the state in which the event happened
    event: str
    values: dict[str, Value]
    count: int
