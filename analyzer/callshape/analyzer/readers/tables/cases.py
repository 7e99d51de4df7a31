"""Gathers events, which come one at a time and mixed, into traces."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, MutableSequence, Sequence
from functools import lru_cache, partial
from typing import Any, NoReturn

from msgspec import Struct, field

from callshape.analyzer.core.traces import Subject, Trace, Value
from callshape.analyzer.readers.cleaning import clean
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.tables import marks, times
from callshape.analyzer.readers.tables.columns import Roles
from callshape.analyzer.readers.tables.dates import looks_like_date
from callshape.analyzer.readers.tables.numbers import give_types

Row = tuple[int, Sequence[Any]]  # a line and its cells


class _Case(Struct, gc=False):
    subject: Subject
    positive: bool
    events: list[str] = []
    times: MutableSequence[int] = field(default_factory=partial(array, "I"))  # as `Times` numbers
    values: list[dict[str, Value]] = []


class Cases:
    def __init__(self, source: Input, decimal_comma: bool | None = None) -> None:
        """With `decimal_comma` either way, the cells are text that is still to be typed."""
        self._source, self._decimal_comma = source, decimal_comma
        self._cases: dict[str, _Case] = {}
        self._times = times.Times()

    def add(self, roles: Roles, names: Sequence[str], rows: Iterable[Row]) -> None:
        """Each row has a cell for each name. Those of the roles are text."""
        event, trace, time, date, marked = _places((*roles, marks.MARKS), tuple(names))
        cases, known, valued = self._cases, self._source.names, self._source.options.values
        for line, cells in rows:
            key = self._source.name if trace is None else cells[trace]
            if (case := cases.get(key)) is None:
                case = self._case(line, roles, dict(zip(names, cells, strict=False)))
            if marked is not None and marks.EMPTY in str(cells[marked]):
                continue
            case.events.append(known[cells[event]] or self._refuse(line, roles.event))
            if time is not None:
                text = cells[time].strip()
                if date is not None and ":" in text[:3] and cells[date]:
                    text = f"{cells[date]} {text}"
                case.times.append(self._times.number(text, line))
            if valued:
                case.values.append(marks.values(dict(zip(names, cells, strict=False)), roles))

    def _case(self, line: int, roles: Roles, fields: Mapping[str, Value]) -> _Case:
        if not self._cases and not roles.time:
            self._mention_dates(marks.values(fields, roles))
        name = self._source.name
        if roles.trace:
            name = clean(str(fields[roles.trace])) or self._refuse(line, roles.trace)
        return self._cases.setdefault(name, _Case(*marks.details(fields)))

    def traces(self) -> Iterator[Trace]:
        cases = self._cases.values()
        if self._decimal_comma is not None:
            rows = (row for case in cases for row in case.values)
            for key, cell in give_types(rows, self._decimal_comma).items():
                self._source.notice(f"{cell!r} in {key!r} is not a number, so it is read as text")
        self._mention_spellings()
        valued = any(row for case in cases for row in case.values)
        clock = times.Clock(self._source, self._times, bool(self._decimal_comma))
        for name in list(self._cases):
            case = self._cases.pop(name)  # so that its memory goes to what is made of it
            order = clock.order(case.times) if case.times else range(len(case.events))
            values = tuple([case.values[i] for i in order]) if valued else None
            events = tuple([case.events[i] for i in order])
            yield Trace(name, events, case.subject, case.positive, values)

    def _refuse(self, line: int, key: str) -> NoReturn:
        raise self._source.error(f"{key!r} is empty or missing", line)

    def _mention_spellings(self) -> None:
        spellings: dict[str, str] = {}
        for name in self._source.names.values():
            if (other := spellings.setdefault(name.casefold(), name)) != name:
                self._source.notice(f"{other!r} and {name!r} are read as different events")
                return

    def _mention_dates(self, fields: Mapping[str, Value]) -> None:
        if self._source.options.time_column or self._source.options.pattern:
            return
        dated = [key for key, value in fields.items() if looks_like_date(str(value))]
        if dated:
            self._source.notice(
                f"events are taken in the order of the file; to order them by {dated[0]!r}, "
                "name it with --time-column, or else give `none`"
            )


@lru_cache(maxsize=1024)
def _places(wanted: tuple[str | None, ...], names: tuple[str, ...]) -> list[Any]:
    return [names.index(name) if name in names else None for name in wanted]
