"""Values as small integers, so that numpy can work on strings and on integers of any size."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from callshape.analyzer.core.guards import NUMBERS, is_number
from callshape.analyzer.core.traces import Value, Values

MANY = 100  # names; further ones count if one in so many rows has them

Ints = NDArray[np.integer[Any]]


class Column[Level: Value]:
    """One value for each row, held as its index among the distinct values, the levels.

    The levels are in order: numbers from the least, then strings, then None.
    """

    def __init__(self, levels: Sequence[Level], codes: Ints) -> None:
        # The smaller the type, the faster numpy sorts.
        self.levels, self.codes = levels, codes.astype(np.min_scalar_type(len(levels)))

    @classmethod
    def of(cls, values: Sequence[Any]) -> Self:
        mixed = len({bool, int, float}.intersection(map(type, values))) > 1
        # Which of 1, 1.0 and True stands for all three must not depend on the order of the rows.
        distinct = dict.fromkeys(sorted(values, key=_type_name) if mixed else values)
        present = [value for value in distinct if value is not None and value == value]
        levels: list[Any] = sorted(v for v in present if isinstance(v, NUMBERS))
        if len(levels) < len(present):
            levels += sorted((v for v in present if not isinstance(v, NUMBERS)), key=str)
        codes = map(dict(zip(levels, count())).get, values, repeat(len(levels)))
        missing = [None] * (len(present) < len(distinct))
        return cls(levels + missing, np.fromiter(codes, np.intp, len(values)))

    def __getitem__(self, row: int) -> Level:
        return self.levels[int(self.codes[row])]

    def part(self, rows: Ints) -> Self:
        """A column of some of the rows, with only their levels."""
        kept, codes = np.unique(self.codes[rows], return_inverse=True)
        return type(self)(self.values(kept), codes)

    def values(self, codes: Ints) -> list[Level]:
        return list(map(self.levels.__getitem__, codes.tolist()))

    @cached_property
    def numbers(self) -> int:
        """How many of the levels are numbers."""
        return bisect_left(self.levels, True, key=lambda level: not is_number(level))

    def nameable(self, rows: Ints) -> Ints:
        """The rows whose value a set may name. Numbers, other than True and False, have limits."""
        named: Ints = rows[self._nameable[self.codes[rows]]]
        return named

    @cached_property
    def _nameable(self) -> NDArray[np.bool_]:
        return np.array(
            [
                level is True or level is False or code >= self.numbers
                for code, level in enumerate(self.levels)
            ]
        )


def _type_name(value: Value) -> str:
    return type(value).__name__


def columns_of(rows: Sequence[Values]) -> dict[str, Column[Value]]:
    """A column for each name. Of very many, the rare ones go: each takes room in every row."""
    uses = Counter(chain.from_iterable(rows))
    ranked = enumerate(sorted(uses, key=lambda name: (-uses[name], name)))
    names = sorted(n for rank, n in ranked if rank < MANY or uses[n] * MANY >= len(rows))
    return {name: Column.of([row.get(name) for row in rows]) for name in names}


def groups(codes: Ints) -> list[Ints]:
    """For each code from 0 to the greatest, the places that hold it."""
    return np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
