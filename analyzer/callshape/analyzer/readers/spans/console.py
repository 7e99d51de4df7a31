"""What the console exporter of OpenTelemetry's Python SDK prints: one object after another."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.json_stream import Record, typed
from callshape.analyzer.readers.spans import NEVER, Span, function_of, values_of

_EPOCH = datetime.fromtimestamp(0, UTC)
_Time = Annotated[datetime, Meta(tz=True)]


class _Context(Struct, gc=False):
    trace_id: str
    span_id: str


class _Resource(Struct, gc=False):
    attributes: dict[str, Any] = {}
    service: Any = field(name="service.name", default=None)  # early versions have no `attributes`


class _Span(Struct, gc=False):
    name: str
    context: _Context
    start_time: _Time
    end_time: _Time | None = None
    parent_id: str | None = None
    status: dict[str, Any] = {}
    attributes: dict[str, Any] | None = None
    resource: _Resource = field(default_factory=_Resource)


def recognises(record: dict[str, Any]) -> bool:
    context = record.get("context")
    return isinstance(context, dict) and "span_id" in context and "start_time" in record


def read(source: Input, records: Iterable[Record]) -> Iterator[Span]:
    for line, record in records:
        span = typed(source, record, _Span, line)
        service = span.resource.attributes.get("service.name", span.resource.service)
        yield Span(
            function_of(str(service or ""), span.name),
            _nanoseconds(span.start_time),
            _nanoseconds(span.end_time) if span.end_time else NEVER,
            "raised" if span.status.get("status_code") == "ERROR" else "returned",
            values_of(source, span.attributes or {}),
            span.context.trace_id,
            span.context.span_id,
            span.parent_id,
        )


def _nanoseconds(time: datetime) -> int:
    since = time - _EPOCH  # dividing it by a microsecond takes several times as long
    return (since.days * 86_400 + since.seconds) * 10**9 + since.microseconds * 1000
