"""Sequences in JSON. A record is a whole trace, or one event of a trace:

["open", "close"]
{"id": "t1", "events": ["open", {"event": "write", "size": 3}]}
{"trace": "t1", "event": "open", "time": "2024-05-01T10:00:00Z"}
"""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from callshape.analyzer.core.traces import Subject, Trace, Value
from callshape.analyzer.readers.cleaning import clean, plain_values
from callshape.analyzer.readers.json_stream import Record
from callshape.analyzer.readers.streams import Input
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
    for line, record in _unwrapped(source, records):
        if isinstance(record, list):
            yield _trace(source, line, {"events": record})
        elif not isinstance(record, dict):
            raise source.error("expected an array of events, or an object", line)
        elif isinstance(record.get("events"), list):
            yield _trace(source, line, record)
        else:
            fields = plain_values(record.items())
            roles = roles or columns.choose(source, fields, "key", line)
            cases.add(line, roles, fields)
    yield from cases.traces()


def _unwrapped(source: Input, records: Iterable[Record]) -> Iterator[Record]:
    for line, record in records:
        if isinstance(record, dict) and isinstance(record.get("models"), list):
            raise source.error("this is a model, where traces are expected")
        if isinstance(record, dict) and isinstance(record.get("traces"), list):
            yield from ((line, trace) for trace in record["traces"])
        else:
            yield line, record


def _trace(source: Input, line: int, record: dict[str, Any]) -> Trace:
    whole, names = source.typed(record, _Whole, line), source.names
    steps = [_step(source, line, event) for event in whole.events]
    if whole.values is not None and len(whole.values) != len(steps):
        raise source.error("`values` and `events` differ in length", line)
    values = [plain_values(given.items()) for given in whole.values or ()] or [v for _, v in steps]
    pairs = [(names[a], names[b]) for a, b in whole.concurrent]
    given_id = next((record[key] for key in record if columns.role_of(key) == "trace"), whole.id)
    return Trace(
        clean("" if given_id is None else str(given_id)) or f"{source.name}:{line}",
        tuple(name for name, _ in steps),
        Subject(names[whole.subject]),
        whole.positive,
        tuple(values) if source.options.values and any(values) else None,
        concurrent=frozenset((min(pair), max(pair)) for pair in pairs),
    )


def _step(
    source: Input, line: int, event: str | int | dict[str, Any]
) -> tuple[str, dict[str, Value]]:
    values = plain_values(event.items()) if isinstance(event, dict) else {}
    key = columns.of_events(source, values, "key", line) if isinstance(event, dict) else None
    return source.event(event if key is None else values.pop(key), line), values
