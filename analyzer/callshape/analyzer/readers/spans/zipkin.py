"""Zipkin's JSON, version 2: an array of spans, or an array of traces."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from callshape.analyzer.readers.json_stream import Record
from callshape.analyzer.readers.spans import NEVER, Span, function_of, hex_id, values_of
from callshape.analyzer.readers.streams import Input


class _Endpoint(Struct, rename="camel"):
    service_name: str | None = None


class _Span(Struct, rename="camel"):
    trace_id: str
    id: str
    parent_id: str | None = None
    name: str | None = None
    kind: str | None = None
    shared: bool | None = None
    timestamp: int | None = None  # microseconds
    duration: int | None = None
    local_endpoint: _Endpoint | None = None
    tags: dict[str, Any] | None = None
    binary_annotations: Any = None  # only version 1 has them

    @property
    def service(self) -> str | None:
        return self.local_endpoint.service_name if self.local_endpoint else None

    @property
    def server(self) -> bool:
        return bool(self.shared) or self.kind == "SERVER"


def recognises(record: dict[str, Any]) -> bool:
    return "traceId" in record and "id" in record and "event" not in record


def read(source: Input, records: Iterable[Record]) -> Iterator[Span]:
    by_id: dict[tuple[str, str], list[_Span]] = {}
    for line, record in records:
        for span in source.typed(
            record if isinstance(record, list) else [record], list[_Span], line
        ):
            if span.binary_annotations is not None:
                raise source.error("this is Zipkin's version 1; export from /api/v2", line)
            if not source.options.values:
                span.tags = {"error": ""} if "error" in (span.tags or ()) else None
            by_id.setdefault((span.trace_id, span.id), []).append(span)
    for reports in by_id.values():
        yield from (_span(source, span) for span in _joined(reports))


def _joined(reports: list[_Span]) -> list[_Span]:
    """A report without a timestamp is late data about a span, and is added to that span."""
    spans = [span for span in reports if span.timestamp]
    hosts = {(span.service, span.server): span for span in spans}
    for late in (span for span in reports if not span.timestamp):
        anonymous = spans[0] if spans and not late.service else None
        span = hosts.get((late.service, late.server)) or anonymous
        if span is None and not late.kind:
            span = hosts.get((late.service, True))
        if span is None:
            spans.append(hosts.setdefault((late.service, late.server), late))
        else:
            span.name, span.parent_id = span.name or late.name, span.parent_id or late.parent_id
            span.duration = span.duration or late.duration
            span.tags = (span.tags or {}) | (late.tags or {})
    return spans


def _span(source: Input, span: _Span) -> Span:
    start, tags = (span.timestamp or 0) * 1000, span.tags or {}
    return Span(
        function_of(span.service, span.name),
        start,
        start + (span.duration or 0) * 1000 if start else NEVER,
        "raised" if "error" in tags else "returned",
        values_of(source, tags.items()),
        hex_id(span.trace_id),
        hex_id(span.id),
        hex_id(span.parent_id),
        span.server,
    )
