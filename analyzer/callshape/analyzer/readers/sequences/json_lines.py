"""Sequences in JSON. A record is a whole trace, or one event of a trace:

["open", "close"]
{"id": "t1", "events": ["open", {"event": "write", "size": 3}]}
{"trace": "t1", "event": "open", "time": "2024-05-01T10:00:00Z"}
"""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from msgspec import Struct

from callshape.analyzer.core.traces import Events, Subject, Trace, Value
from callshape.analyzer.readers.cleaning import clean, plain_values
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.json_stream import Record, typed
from callshape.analyzer.readers.tables import columns
from callshape.analyzer.readers.tables.cases import Cases


class _Whole(Struct):
    """As `analyze traces --format json` writes a trace."""

    events: list[str | int | dict[str, Any]]
    id: str | int | None = None
    subject: str = Subject().name
    positive: bool = True
    values: list[dict[str, Any]] | None = None
    concurrent: list[tuple[str, str]] = []


def read(source: Input, records: Iterable[Record]) -> Iterator[Trace]:
    cases, roles = Cases(source), None
    for names, alike in groupby(_flattened(source, records), itemgetter(0)):
        if names is None:
            yield from (_trace(source, line, record) for _, line, record in alike)
            continue
        first = next(alike)
        roles = roles or columns.choose(source, names, "key", first[1])
        texts = [key for key in (roles.event, roles.trace, roles.time) if key]
        rows = ((line, _cells(fields, texts)) for _, line, fields in chain([first], alike))
        cases.add(roles, [*names, *[key for key in texts if key not in names]], rows)
    yield from cases.traces()


def _flattened(
    source: Input, records: Iterable[Record]
) -> Iterator[tuple[tuple[str, ...] | None, int, dict[str, Any]]]:
    """Each record with its line, and before that the names of its fields if it is one event."""
    for line, record in _unwrapped(source, records):
        if isinstance(record, list):
            yield None, line, {"events": record}
        elif not isinstance(record, dict):
            raise source.error("expected an array of events, or an object", line)
        elif isinstance(record.get("events"), list):
            yield None, line, record
        else:
            yield tuple(fields := plain_values(record.items())), line, fields


def _cells(fields: dict[str, Value], texts: list[str]) -> list[Value]:
    """The values, with some made text, and added at the end if they are missing."""
    for key in texts:
        fields[key] = "" if (value := fields.get(key)) is None else str(value)
    return list(fields.values())


def _unwrapped(source: Input, records: Iterable[Record]) -> Iterator[Record]:
    for line, record in records:
        if isinstance(record, dict) and isinstance(record.get("models"), list):
            raise source.error("this is a model, where traces are expected")
        if isinstance(record, dict) and isinstance(record.get("traces"), list):
            yield from ((line, trace) for trace in record["traces"])
        else:
            yield line, record


def _trace(source: Input, line: int, record: dict[str, Any]) -> Trace:
    whole, names = typed(source, record, _Whole, line), source.names
    events, inline = _steps(source, line, whole.events)
    if whole.values is not None and len(whole.values) != len(events):
        raise source.error("`values` and `events` differ in length", line)
    values = []
    if source.options.values:
        given = [plain_values(each.items()) for each in whole.values or ()]
        values = given or [inline.get(place, {}) for place in range(len(events))]
    pairs = [(names[a], names[b]) for a, b in whole.concurrent]
    given_id = next((record[key] for key in record if columns.role_of(key) == "trace"), whole.id)
    return Trace(
        clean("" if given_id is None else str(given_id)) or f"{source.name}:{line}",
        events,
        Subject(names[whole.subject]),
        whole.positive,
        tuple(values) if any(values) else None,
        concurrent=frozenset((min(pair), max(pair)) for pair in pairs),
    )


def _steps(
    source: Input, line: int, given: list[Any]
) -> tuple[Events, dict[int, dict[str, Value]]]:
    """The names of the events, and by place the values of those that are objects."""
    values = {}
    for place, event in enumerate(given):
        if type(event) is not str:
            if isinstance(event, dict):
                fields = values[place] = plain_values(event.items())
                event = fields.pop(columns.of_events(source, fields, "key", line))
            given[place] = source.event(event, line)
    return source.events(given, line), values
