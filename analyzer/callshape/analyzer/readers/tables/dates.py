"""Reads one date, time of day or both, as people and programs spell them.

Most times in a file are distinct, but their parts are not. So each part is read only once: the
layout, which is the text with every digit as 0, then the date with its zone, and the minute.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import lru_cache
from operator import itemgetter
from typing import Any, get_args
lazy from fractions import Fraction

from callshape.analyzer.readers.options import DateOrder

LONGEST = 100  # characters
_SECOND = 10**9
_MINUTE = 60 * _SECOND
_LONGEST_MINUTE = 61 * _SECOND
DAY = 86_400 * _SECOND

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_TIME_OF_DAY = re.compile(r"(?:^|[\st]|(?<=\d{4}):)(\d\d?:\d\d)(?::(\d\d))?(?:[.,:](\d{1,18}))?")
_AFTER_TIME = re.compile(
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<utc>z|utc|gmt)?"
    r"\s*(?:(?P<sign>[-+])(?P<oh>\d\d?):?(?P<om>\d\d)?)?(?:\s*\(?(?P<zone>[a-z]{2,5})\b\)?)?"
    r"(?P<rest>(?s:.*))"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)[t_ -]?(\d\d)(\d\d)(\d\d)")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_LEAP_YEAR = "2000"  # for logs that leave the year out
_EPOCH = date(1970, 1, 1).toordinal()  # so that most moments fit in 64 bits
_AS_ZEROS = bytes.maketrans(b"123456789", b"000000000")

Moment = Any  # an int, or a Fraction if it is finer than a nanosecond
Frame = tuple[int, str]  # the number of fields in the date, and the zone


def looks_like_date(text: str) -> bool:
    for order in get_args(DateOrder):
        with suppress(ValueError):
            return bool(moment(text, order)) and bool(re.search(r"\d{4}|:", text))
    return False


def moment(text: str, order: str) -> tuple[Moment, Frame]:
    """Nanoseconds, and what they count from: only times in one frame can be compared."""
    if len(text) > LONGEST:
        raise ValueError
    before, minute, second, part, after = _parts(text.lower().strip("[]"))
    midnight, frame, half = _midnight(before, after, order)
    within: Moment = int(second + part.ljust(9, "0"))
    if len(part) > 9:
        within = Fraction(within, 10 ** (len(part) - 9))
    if within >= _LONGEST_MINUTE:
        raise ValueError
    return midnight + _since_midnight(minute, half) + within, frame


def _parts(text: str) -> tuple[str, ...]:
    """What stands before the time of day, its `10:30`, seconds and fraction, and what follows."""
    return _cutter(text.encode().translate(_AS_ZEROS))(text)


@lru_cache(maxsize=2**12)
def _cutter(layout: bytes) -> Callable[[str], tuple[str, ...]]:
    if not (sample := layout.decode()).strip():
        raise ValueError
    if _COMPACT.match(sample):
        return lambda text: _parts(_COMPACT.sub(_spaced_out, text, 1))
    if not (time := _TIME_OF_DAY.search(sample, sample.find(":") - len("t00"))):
        return lambda text: (text, "", "", "", "")
    spans = (0, time.start()), *map(time.span, (1, 2, 3)), (time.end(), None)
    return itemgetter(*(slice(*span) for span in spans))


def _spaced_out(compact: re.Match[str]) -> str:
    return "{}-{}-{} {}:{}:{}".format(*compact.groups())


@lru_cache(maxsize=2**14)
def _midnight(before: str, after: str, order: str) -> tuple[int, Frame, str]:
    """When the day starts, from the text around its time. Also its `a` or `p`, if any."""
    half, utc, sign, hours, minutes, zone, rest = _AFTER_TIME.findall(after)[0]
    offset = (int(hours or 0) * 60 + int(minutes or 0)) * (1 if sign == "-" else -1)
    day, fields = _day(text, order) if (text := f"{before} {rest}".strip()) else (0, 0)
    return day * DAY + offset * _MINUTE, (fields, "utc" if utc or sign else zone), half


@lru_cache(maxsize=2**12)
def _since_midnight(text: str, half: str) -> int:
    hour, minute = map(int, (text or "0:0").split(":"))
    if hour > (12 if half else 24) or minute > 59:
        raise ValueError
    if half:
        hour = hour % 12 + 12 * (half == "p")
    return (hour * 60 + minute) * _MINUTE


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
    return date(century + int(year), number, int(day)).toordinal() - _EPOCH, len(words)
