"""Orders events by times as people and programs spell them.

`01/02/2024` has two readings. Every reading that suits the whole column is kept, and the user
is asked only if they put the events of some trace in different orders.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import get_args

from callshape.analyzer.readers.options import DateOrder
from callshape.analyzer.readers.streams import Input
from callshape.analyzer.readers.tables.numbers import plain_numbers

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_TIME_OF_DAY = re.compile(
    r"(?:^|[\st]|(?<=\d{4}):)(?P<h>\d\d?):(?P<m>\d\d)(?::(?P<s>\d\d))?(?:[.,:](?P<part>\d{1,18}))?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<utc>z|utc|gmt)?"
    r"\s*(?:(?P<sign>[-+])(?P<oh>\d\d?):?(?P<om>\d\d)?)?(?:\s*\(?(?P<zone>[a-z]{2,5})\b\)?)?"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)[t_ -]?(\d\d)(\d\d)(\d\d)")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_LEAP_YEAR = "2000"  # for logs that leave the year out
_SECOND = 10**18
_DAY = 86_400 * _SECOND
_PERIODS = {0: _DAY, 2: 366 * _DAY}  # by the number of fields in the date
_LONGEST = 100
_OR_FILE_ORDER = "with --time-column none, events keep the order of the file"

_Frame = tuple[int, str]  # the number of fields in the date, and the zone
_Moments = Mapping[str, Decimal | int]


class Clock:
    def __init__(self, source: Input, lines: Mapping[str, int], decimal_comma: bool) -> None:
        """`lines` has each distinct time, with the line on which it first stands."""
        self._source, self._lines = source, lines
        self._readings: dict[str, _Moments] = {}
        self._period = 0  # after which the times start over, if they lack a date or a year
        if "" in lines:
            raise source.error(f"there is no time; {_OR_FILE_ORDER}", lines[""])
        if (numbers := plain_numbers(lines, decimal_comma) or _padded(lines)) is not None:
            self._readings["number"] = {text: Decimal(plain) for text, plain in numbers.items()}
        else:
            self._read_dates()

    def order(self, times: Sequence[str]) -> list[int]:
        """The indices from earliest to latest. Equal times keep their order."""
        orders = [
            sorted(range(len(times)), key=[moments[time] for time in times].__getitem__)
            for moments in self._readings.values()
        ]
        for other in orders[1:]:
            if other != orders[0]:
                time = next(times[a] for a, b in zip(orders[0], other, strict=True) if a != b)
                choices = " or ".join(self._readings)
                cause = f"the order of events depends on how {time!r} is read"
                raise self._source.error(f"{cause}; give --date-order {choices}", self._lines[time])
        if self._period:
            self._refuse_starting_over(times)
        return orders[0]

    def _refuse_starting_over(self, times: Sequence[str]) -> None:
        """From 23:59 to 00:01 is more likely two minutes on than a row out of order."""
        moments = next(iter(self._readings.values()))
        for earlier, later in pairwise(times):
            if moments[earlier] - moments[later] > 0.8 * self._period:
                cause = (
                    f"{later!r} may come before or after {earlier!r}, as their dates are partial"
                )
                raise self._source.error(f"{cause}; {_OR_FILE_ORDER}", self._lines[later])

    def _read_dates(self) -> None:
        wanted, failures = self._source.options.date_order, []
        for order in [wanted] if wanted else get_args(DateOrder):
            moments, failure = self._read_as(order)
            if failure:
                failures.append(failure)
            else:
                self._readings[order] = moments
                if all(re.match(r"\d{4}", time) for time in self._lines):
                    return  # with the year first, all readings agree
        if not self._readings:
            line, cause = max(failures)
            raise self._source.error(f"{cause}; {_OR_FILE_ORDER}", line)

    def _read_as(self, order: str) -> tuple[_Moments, tuple[int, str] | None]:
        moments: dict[str, Decimal | int] = {}
        first: tuple[str, _Frame] | None = None
        for text, line in self._lines.items():
            try:
                moments[text], frame = _moment(text, order)
            except ValueError:
                return {}, (line, f"cannot read {text[:_LONGEST]!r} as a time")
            first = first or (text, frame)
            if frame != first[1]:
                return {}, (line, f"cannot compare the times {first[0]!r} and {text!r}")
        self._period = _PERIODS.get(first[1][0], 0) if first else 0
        return moments, None


def looks_like_date(text: str) -> bool:
    for order in get_args(DateOrder):
        with suppress(ValueError):
            return bool(_moment(text, order)) and bool(re.search(r"\d{4}|:", text))
    return False


def _padded(cells: Mapping[str, int]) -> dict[str, str] | None:
    """Counters such as 001, which as values would be codes."""
    return {c: c for c in cells} if all(re.fullmatch(r"\d+(\.\d+)?", c) for c in cells) else None


def _moment(text: str, order: str) -> tuple[int, _Frame]:
    """Attoseconds, and what they count from: only times in one frame can be compared."""
    if not 0 < len(text) <= _LONGEST:
        raise ValueError
    text = text.lower().strip("[]")
    if compact := _COMPACT.match(text):
        text = compact.expand(r"\1-\2-\3 \4:\5:\6") + text[compact.end() :]
    time = _TIME_OF_DAY.search(text)
    rest = f"{text[: time.start()]} {text[time.end() :]}".strip() if time else text
    day, fields = _day(rest, order) if rest or not time else (0, 0)
    seconds, zone = _seconds(time) if time else (0, "")
    part = int((time["part"] or "" if time else "").ljust(18, "0"))
    return day * _DAY + seconds * _SECOND + part, (fields, zone)


def _seconds(time: re.Match[str]) -> tuple[int, str]:
    hour, minute, second = (int(time[field] or 0) for field in "hms")
    if hour > (12 if time["half"] else 24) or minute > 59 or second > 60:
        raise ValueError
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "p")
    offset = int(time["oh"] or 0) * 60 + int(time["om"] or 0)
    minutes = hour * 60 + minute + (offset if time["sign"] == "-" else -offset)
    return minutes * 60 + second, "utc" if time["utc"] or time["sign"] else time["zone"] or ""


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
