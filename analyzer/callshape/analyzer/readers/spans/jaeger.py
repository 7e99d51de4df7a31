"""Jaeger's JSON, from its query API or downloaded from its UI."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from callshape.analyzer.readers.json_stream import Record
from callshape.analyzer.readers.spans import Span, function_of, hex_id, values_of
from callshape.analyzer.readers.streams import Input


class _Tag(Struct):
    key: str
    value: Any = None


class _Process(Struct, rename="camel"):
    service_name: str | None = None


class _Reference(Struct):
    kind: str = field(name="refType")
    span: str = field(name="spanID")
    trace: str | None = field(name="traceID", default=None)


class _Span(Struct, rename="camel"):
    trace: str = field(name="traceID")
    id: str = field(name="spanID")
    start_time: int  # microseconds
    operation_name: str | None = None
    duration: int = 0
    references: list[_Reference] | None = None
    parent: str | None = field(name="parentSpanID", default=None)  # before `references`
    tags: list[_Tag] | None = None
    process: _Process | None = None
    process_id: str | None = field(name="processID", default=None)


class _Trace(Struct):
    spans: list[_Span]
    processes: dict[str, _Process] | None = None


def recognises(record: dict[str, Any]) -> bool:
    if "data" in record and not record["data"]:  # a search without results
        return "total" in record or len(record) == 1
    first = next(iter(_traces(record)))
    return isinstance(first, dict) and isinstance(first.get("spans"), list)


def read(source: Input, records: Iterable[Record]) -> Iterator[Span]:
    for line, record in records:
        for trace in source.typed(_traces(record), list[_Trace], line):
            yield from (_span(source, span, trace.processes or {}) for span in trace.spans)


def _traces(record: Any) -> list[Any]:
    """`data` is a list of traces, one trace, or absent around a trace or a single span."""
    if isinstance(record, dict) and "spanID" in record:
        return [{"spans": [record]}]
    data = record.get("data", record) if isinstance(record, dict) else record
    return data if isinstance(data, list) else [data] * (data is not None)


def _span(source: Input, span: _Span, processes: dict[str, _Process]) -> Span:
    process = span.process or processes.get(span.process_id or "")
    tags = {tag.key: tag.value for tag in span.tags or ()}
    failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
    return Span(
        function_of(process.service_name if process else None, span.operation_name),
        span.start_time * 1000,
        (span.start_time + span.duration) * 1000,
        "raised" if failed else "returned",
        values_of(source, tags.items()),
        hex_id(span.trace),
        hex_id(span.id),
        _parent(span),
        server=tags.get("span.kind") == "server",
    )


def _parent(span: _Span) -> str:
    """The span that this is a child of, or else one that it follows from, in the same trace."""
    trace = hex_id(span.trace).lstrip("0")
    near = [r for r in span.references or () if hex_id(r.trace or trace).lstrip("0") == trace]
    best = min(near, key=lambda reference: reference.kind != "CHILD_OF", default=None)
    return hex_id(best.span if best else span.parent)
