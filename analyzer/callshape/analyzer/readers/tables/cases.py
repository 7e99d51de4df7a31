"""Gathers events, which come one at a time and mixed, into traces."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from callshape.analyzer.core.traces import Subject, Trace, Value
from callshape.analyzer.readers import marks
from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.streams import Input
from callshape.analyzer.readers.tables import times
from callshape.analyzer.readers.tables.columns import Roles
from callshape.analyzer.readers.tables.numbers import give_types


class _Case(Struct):
    subject: Subject
    positive: bool
    events: list[str] = []
    times: list[str] = []
    values: list[dict[str, Value]] = []


class Cases:
    def __init__(self, source: Input, decimal_comma: bool | None = None) -> None:
        """With `decimal_comma` either way, the fields are text that is still to be typed."""
        self._source, self._decimal_comma = source, decimal_comma
        self._cases: dict[str, _Case] = {}
        self._times: dict[str, int] = {}  # the first line of each

    def add(self, line: int, roles: Roles, fields: Mapping[str, Value]) -> None:
        if not self._cases and not roles.time:
            self._mention_dates(marks.values(fields, roles))
        name = self._text(line, fields, roles.trace) if roles.trace else self._source.name
        if (case := self._cases.get(name)) is None:
            case = self._cases[name] = _Case(*marks.details(fields))
        if marks.EMPTY in str(fields.get(marks.MARKS)):
            return
        case.events.append(self._source.names[self._text(line, fields, roles.event)])
        if roles.time:
            time = str(fields.get(roles.time, "")).strip()
            if roles.date and roles.date in fields and ":" in time[:3]:
                time = f"{fields[roles.date]} {time}"
            case.times.append(time)
            self._times.setdefault(time, line)
        if self._source.options.values:
            case.values.append(marks.values(fields, roles))

    def traces(self) -> Iterator[Trace]:
        cases = self._cases.values()
        if self._decimal_comma is not None:
            rows = (row for case in cases for row in case.values)
            for key, cell in give_types(rows, self._decimal_comma).items():
                self._source.notice(f"{cell!r} in {key!r} is not a number, so it is read as text")
        self._mention_spellings()
        valued = any(row for case in cases for row in case.values)
        clock = times.Clock(self._source, self._times, bool(self._decimal_comma))
        for name, case in self._cases.items():
            order = clock.order(case.times) if case.times else range(len(case.events))
            values = tuple(case.values[i] for i in order) if valued else None
            events = tuple(case.events[i] for i in order)
            yield Trace(name, events, case.subject, case.positive, values)

    def _text(self, line: int, fields: Mapping[str, Value], key: str) -> str:
        value = fields.get(key)
        if value is None or not (text := clean(str(value))):
            raise self._source.error(f"{key!r} is empty or missing", line)
        return text

    def _mention_spellings(self) -> None:
        spellings: dict[str, str] = {}
        for name in self._source.names.values():
            if (other := spellings.setdefault(name.casefold(), name)) != name:
                self._source.notice(f"{other!r} and {name!r} are read as different events")
                return

    def _mention_dates(self, fields: Mapping[str, Value]) -> None:
        if self._source.options.time_column or self._source.options.pattern:
            return
        dated = [key for key, value in fields.items() if times.looks_like_date(str(value))]
        if dated:
            self._source.notice(
                f"events are taken in the order of the file; to order them by {dated[0]!r}, "
                "name it with --time-column, or else give `none`"
            )
