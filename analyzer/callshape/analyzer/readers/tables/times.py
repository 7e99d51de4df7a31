"""Orders events by times as people and programs spell them.

`01/02/2024` has two readings. Every reading that suits the whole column is kept, and the user
is asked only if they put the events of some trace in different orders.
"""

import marshal
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import chain, islice, pairwise
from operator import indexOf
from typing import get_args

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.options import DateOrder
from callshape.analyzer.readers.tables.numbers import plain_numbers

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_TIME_OF_DAY = re.compile(
    r"(?:^|[\st]|(?<=\d{4}):)(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d))?(?:[.,:](?P<part>\d{1,18}))?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<utc>z|utc|gmt)?"
    r"\s*(?:(?P<sign>[-+])(?P<oh>\d\d?):?(?P<om>\d\d)?)?(?:\s*\(?(?P<zone>[a-z]{2,5})\b\)?)?"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)[t_ -]?(\d\d)(\d\d)(\d\d)")
_YEAR = re.compile(r"\d{4}")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_LEAP_YEAR = "2000"  # for logs that leave the year out
_SECOND = 10**18
_LONGEST_MINUTE = 61 * _SECOND
_DAY = 86_400 * _SECOND
_PERIODS = {0: _DAY, 2: 366 * _DAY}  # by the number of fields in the date
_LONGEST = 100
_RECENT = 2**16
_OR_FILE_ORDER = "with --time-column none, events keep the order of the file"

_Frame = tuple[int, str]  # the number of fields in the date, and the zone
_Moments = Sequence[Decimal | int]  # for each of the `Times`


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
                self._packed.append(marshal.dumps(list(self._recent)))
                self._recent.clear()
            number = self._recent[text] = len(self.lines)
            self.lines.append(line)
        return number

    def __iter__(self) -> Iterator[str]:
        return chain(chain.from_iterable(map(marshal.loads, self._packed)), self._recent)

    def text(self, number: int) -> str:
        return next(islice(self, number, None))


class Clock:
    def __init__(self, source: Input, times: Times, decimal_comma: bool) -> None:
        self._source, self._times = source, times
        self._readings: dict[str, _Moments] = {}
        self._period = 0  # after which the times start over, if they lack a date or a year
        if not all(times):
            raise self._error(f"there is no time; {_OR_FILE_ORDER}", indexOf(times, ""))
        if numbers := plain_numbers(times, decimal_comma) or _padded(times):
            self._readings["number"] = list(map(_exact, numbers))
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
            moments, failure = self._read_as(order)
            if failure:
                failures.append((len(moments), failure))
            else:
                self._readings[order] = moments
                if all(map(_YEAR.match, self._times)):
                    return  # with the year first, all readings agree
        if not self._readings:
            time, cause = max(failures)
            raise self._error(f"{cause}; {_OR_FILE_ORDER}", time)

    def _read_as(self, order: str) -> tuple[_Moments, str | None]:
        """The moments as far as they can be read, and what is wrong with the next."""
        moments: list[int] = []
        first: _Frame | None = None
        for text in self._times:
            try:
                moment, frame = _moment(text, order)
            except ValueError:
                return moments, f"cannot read {text[:_LONGEST]!r} as a time"
            if frame != (first := first or frame):
                return moments, f"cannot compare the times {self._times.text(0)!r} and {text!r}"
            moments.append(moment)
        self._period = _PERIODS.get(first[0], 0) if first else 0
        return moments, None

    def _error(self, cause: str, time: int) -> CallshapeError:
        return self._source.error(cause, self._times.lines[time])


def looks_like_date(text: str) -> bool:
    for order in get_args(DateOrder):
        with suppress(ValueError):
            return bool(_moment(text, order)) and bool(re.search(r"\d{4}|:", text))
    return False


def _padded(cells: Times) -> Times | None:
    """Counters such as 001, which as values would be codes."""
    return cells if all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in cells) else None


def _exact(number: str) -> int | Decimal:
    return int(number) if len(number) < _LONGEST and number.isdigit() else Decimal(number)


def _moment(text: str, order: str) -> tuple[int, _Frame]:
    """Attoseconds, and what they count from: only times in one frame can be compared."""
    if not 0 < len(text) <= _LONGEST:
        raise ValueError
    text = text.lower().strip("[]")
    if compact := _COMPACT.match(text):
        text = "{}-{}-{} {}:{}:{}".format(*compact.groups()) + text[compact.end() :]
    if not (time := _TIME_OF_DAY.search(text, text.find(":") - len("t00"))):
        day, fields = _day(text, order)
        return day * _DAY, (fields, "")
    parts, rest = time.groups(""), f"{text[: time.start()]} {text[time.end() :]}"
    minute, frame = _minute(rest, order, parts[:2], parts[4:])
    if (within := int(parts[2] + parts[3].ljust(18, "0"))) >= _LONGEST_MINUTE:
        raise ValueError
    return minute + within, frame


@lru_cache(maxsize=2**12)
def _minute(
    rest: str, order: str, clock: tuple[str, ...], after: tuple[str, ...]
) -> tuple[int, _Frame]:
    """When a minute starts. `clock` and `after` are the groups around the seconds."""
    (hour, minute), (half, utc, sign, offset_hours, offset_minutes, zone) = map(int, clock), after
    if hour > (12 if half else 24) or minute > 59:
        raise ValueError
    if half:
        hour = hour % 12 + 12 * (half == "p")
    offset = int(offset_hours or 0) * 60 + int(offset_minutes or 0)
    minutes = hour * 60 + minute + (offset if sign == "-" else -offset)
    day, fields = _day(rest.strip(), order) if rest.strip() else (0, 0)
    return day * _DAY + minutes * 60 * _SECOND, (fields, "utc" if utc or sign else zone)


@lru_cache(maxsize=2**14)
def _day(text: str, order: str) -> tuple[int, int]:
    words = re.findall(r"\d+|[^\W\d]+", _WEEKDAY.sub("", text))
    months = [word for word in words if word[:3] in _MONTHS]
    numbers = [word for word in words if word not in months]
    if len(months) == len(numbers) == 1:
        year, month, day = _LEAP_YEAR, months[0], numbers[0]
    elif len(months) == 1:
        month, (day, year) = months[0], numbers
        year, day = (day, year) if len(day) == 4 else (year, day)
    elif words and len(words[0]) == 4:
        year, month, day = words
    else:
        fields = dict(zip(order, words, strict=True))
        year, month, day = fields["y"], fields["m"], fields["d"]
    if len(year) not in (2, 4) or len(month) > 9 or len(day) > 2:
        raise ValueError
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    number = _MONTHS.index(month[:3]) + 1 if months else int(month)
    return date(century + int(year), number, int(day)).toordinal(), len(words)
