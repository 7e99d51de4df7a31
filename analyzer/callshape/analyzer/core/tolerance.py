"""How unusual a trace may be before it counts as an anomaly, set from the training traces."""

from msgspec import Struct


class Tolerance(Struct, frozen=True):
    pass
