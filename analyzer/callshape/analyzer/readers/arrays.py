"""Millions of spans or rows are kept as a column for each field, as an object each is too large."""

from array import array
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from functools import reduce
from itertools import batched
from operator import itemgetter
from typing import Any

Column = MutableSequence[Any]  # an array, or a list if some item fits in none
Places = MutableSequence[int]  # rows of the columns

_BATCH = 512


def places(rows: Iterable[int] = ()) -> Places:
    return array("I", rows)


def picker(rows: Places) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """What takes these rows from a column."""
    return itemgetter(*rows) if len(rows) > 1 else lambda column: [column[rows[0]]]


def batches[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    return map(list, batched(items, _BATCH, strict=False))


def column_of(numbers: Iterable[Any]) -> Column:
    column: Column = array("q")
    return reduce(extended, batches(numbers), column)


def extended(column: Column, items: list[Any]) -> Column:
    """The column with more items. An array becomes a list at the first that it cannot hold."""
    if isinstance(column, array):
        try:
            column.fromlist(items)
            return column
        except OverflowError, TypeError:
            column = column.tolist()
    column += items
    return column
