"""Orders events by times as people and programs spell them.

`01/02/2024` has two readings. Every reading that suits the whole column is kept, and the user
is asked only if they put the events of some trace in different orders.
"""

import marshal
import re
import zlib
from array import array
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice, pairwise
from operator import indexOf
from typing import get_args

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.readers.arrays import Column, column_of
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.options import DateOrder
from callshape.analyzer.readers.tables.dates import DAY, LONGEST, Frame, Moment, moment
from callshape.analyzer.readers.tables.numbers import plain_numbers

_YEAR = re.compile(r"\d{4}")
_COUNTER = re.compile(r"\d+(?:\.\d+)?")  # also 001, which as a value would be a code
_PERIODS = {0: DAY, 2: 366 * DAY}  # by the number of fields in the date
_RECENT = 2**16
_OR_FILE_ORDER = "with --time-column none, events keep the order of the file"


class Times:
    """The times of a file as it spells them, numbered. One that comes again soon keeps its number.

    Most are seen only once, so the older ones are packed into a fraction of the memory.
    """

    def __init__(self) -> None:
        self.lines = array("Q")  # on which each first stands
        self._recent: dict[str, int] = {}
        self._packed: list[bytes] = []

    def number(self, text: str, line: int) -> int:
        if (number := self._recent.get(text)) is None:
            if len(self._recent) == _RECENT:
                self._packed.append(zlib.compress(marshal.dumps(list(self._recent)), 1))
                self._recent.clear()
            number = self._recent[text] = len(self.lines)
            self.lines.append(line)
        return number

    def __iter__(self) -> Iterator[str]:
        older = map(marshal.loads, map(zlib.decompress, self._packed))
        return chain(chain.from_iterable(older), self._recent)

    def text(self, number: int) -> str:
        return next(islice(self, number, None))


class Clock:
    def __init__(self, source: Input, times: Times, decimal_comma: bool) -> None:
        self._source, self._times = source, times
        self._readings: dict[str, Column] = {}  # a moment for each of the times
        self._period = 0  # after which the times start over, if they lack a date or a year
        if not all(times):
            raise self._error(f"there is no time; {_OR_FILE_ORDER}", indexOf(times, ""))
        counters = all(map(_COUNTER.fullmatch, times))
        if numbers := times if counters else plain_numbers(times, decimal_comma):
            self._readings["number"] = column_of(map(_exact, numbers))
        else:
            self._read_dates()

    def order(self, times: Sequence[int]) -> list[int]:
        """The indices from earliest to latest. Equal times keep their order."""
        orders = [
            sorted(range(len(times)), key=[moments[time] for time in times].__getitem__)
            for moments in self._readings.values()
        ]
        for other in orders[1:]:
            if other != orders[0]:
                time = next(times[a] for a, b in zip(orders[0], other, strict=True) if a != b)
                choices = " or ".join(self._readings)
                cause = f"the order of events depends on how {self._times.text(time)!r} is read"
                raise self._error(f"{cause}; give --date-order {choices}", time)
        if self._period:
            self._refuse_starting_over(times)
        return orders[0]

    def _refuse_starting_over(self, times: Sequence[int]) -> None:
        """From 23:59 to 00:01 is more likely two minutes on than a row out of order."""
        moments, text = next(iter(self._readings.values())), self._times.text
        for earlier, later in pairwise(times):
            if moments[earlier] - moments[later] > 0.8 * self._period:
                doubt = f"{text(later)!r} may come before or after {text(earlier)!r}"
                raise self._error(f"{doubt}, as their dates are partial; {_OR_FILE_ORDER}", later)

    def _read_dates(self) -> None:
        wanted, failures = self._source.options.date_order, []
        for order in [wanted] if wanted else get_args(DateOrder):
            try:
                self._readings[order] = column_of(self._read_as(order))
            except ValueError as failure:
                failures.append(failure.args)
            else:
                if all(map(_YEAR.match, self._times)):
                    return  # with the year first, all readings agree
        if not self._readings:
            time, cause = max(failures)
            raise self._error(f"{cause}; {_OR_FILE_ORDER}", time)

    def _read_as(self, order: str) -> Iterator[Moment]:
        """Raises ValueError with the number of a time and what is wrong with it."""
        first: Frame | None = None
        for time, text in enumerate(self._times):
            try:
                when, frame = moment(text, order)
            except ValueError:
                raise ValueError(time, f"cannot read {text[:LONGEST]!r} as a time") from None
            if frame != (first := first or frame):
                cause = f"cannot compare the times {self._times.text(0)!r} and {text!r}"
                raise ValueError(time, cause)
            yield when
        self._period = _PERIODS.get(first[0], 0) if first else 0

    def _error(self, cause: str, time: int) -> CallshapeError:
        return self._source.error(cause, self._times.lines[time])


def _exact(number: str) -> int | Decimal:
    return int(number) if len(number) < LONGEST and number.isdigit() else Decimal(number)
