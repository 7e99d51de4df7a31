"""Jaeger's JSON, from its query API or downloaded from its UI."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field

from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.json_stream import Record, typed
from callshape.analyzer.readers.spans import Span, function_of, id_of, values_of


class _Tag(Struct, gc=False):
    key: str
    value: Any = None


class _Process(Struct, rename="camel", gc=False):
    service_name: str | None = None


class _Reference(Struct, gc=False):
    kind: str = field(name="refType")
    span: str = field(name="spanID")
    trace: str | None = field(name="traceID", default=None)


class _Span(Struct, rename="camel", gc=False):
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


class _Trace(Struct, gc=False):
    spans: list[_Span]
    processes: dict[str, _Process] | None = None


def recognises(record: dict[str, Any]) -> bool:
    if "data" in record and not record["data"]:  # a search without results
        return "total" in record or len(record) == 1
    first = next(iter(_traces(record)))
    return isinstance(first, dict) and isinstance(first.get("spans"), list)


def read(source: Input, records: Iterable[Record]) -> Iterator[Span]:
    for line, record in records:
        for trace in typed(source, _traces(record), list[_Trace], line):
            for span in trace.spans:
                yield _span(source, span, trace.processes or {})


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
        values_of(source, tags),
        span.trace,
        span.id,
        _parent(span),
        tags.get("span.kind") == "server",
    )


def _parent(span: _Span) -> str | None:
    """The span that this is a child of, or else one that it follows from, in the same trace."""
    followed = None
    for link in span.references or ():
        if not link.trace or link.trace == span.trace or id_of(link.trace) == id_of(span.trace):
            if link.kind == "CHILD_OF":
                return link.span
            followed = followed or link
    return followed.span if followed else span.parent
