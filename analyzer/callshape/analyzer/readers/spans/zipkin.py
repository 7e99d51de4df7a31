"""Zipkin's JSON, version 2: an array of spans, or an array of traces."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from callshape.analyzer.readers import json_stream
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.json_stream import Record, typed
from callshape.analyzer.readers.spans import NEVER, Span, function_of, values_of


class _Endpoint(Struct, rename="camel", gc=False):
    service_name: str | None = None


class _Span(Struct, rename="camel", eq=False, gc=False):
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


_SPANS = list[_Span]  # built once, as each record needs it


def recognises(record: dict[str, Any]) -> bool:
    return "traceId" in record and "id" in record and "event" not in record


def read(source: Input, records: Iterable[Record]) -> Iterator[Span]:
    """A report without a timestamp is late data about a span, and is added to that span.

    Such reports are rare, so the file is read again for their spans instead of keeping them all.
    """
    late: dict[tuple[str, str], dict[_Span, int]] = {}
    for span in _reports(source, records):
        if not span.timestamp:
            late[span.trace_id, span.id] = {}
        yield _span(source, span)
    for number, span in enumerate(_reports(source, json_stream.records(source)) if late else ()):
        if (reports := late.get((span.trace_id, span.id))) is not None:
            reports[span] = number
    for reports in late.values():
        yield from (_span(source, span, numbers) for span, numbers in _joined(reports).items())


def _reports(source: Input, records: Iterable[Record]) -> Iterator[_Span]:
    for line, record in records:
        for span in typed(source, record if isinstance(record, list) else [record], _SPANS, line):
            if span.binary_annotations is not None:
                raise source.error("this is Zipkin's version 1; export from /api/v2", line)
            yield span


def _joined(reports: dict[_Span, int]) -> dict[_Span, list[int]]:
    """The spans that some numbered reports with one id make up, each with its reports' numbers."""
    spans = {span: [number] for span, number in reports.items() if span.timestamp}
    hosts = {(span.service, span.server): span for span in spans}
    for late in (span for span in reports if not span.timestamp):
        anonymous = None if late.service else next(iter(spans), None)
        span = hosts.get((late.service, late.server)) or anonymous
        if span is None and not late.kind:
            span = hosts.get((late.service, True))
        span = span or hosts.setdefault((late.service, late.server), late)
        span.name, span.parent_id = span.name or late.name, span.parent_id or late.parent_id
        span.duration = span.duration or late.duration
        span.tags = (span.tags or {}) | (late.tags or {})
        spans.setdefault(span, []).append(reports[late])
    return spans


def _span(source: Input, span: _Span, replaces: Sequence[int] = ()) -> Span:
    start, tags = (span.timestamp or 0) * 1000, span.tags or {}
    return Span(
        function_of(span.service, span.name),
        start,
        start + (span.duration or 0) * 1000 if start else NEVER,
        "raised" if "error" in tags else "returned",
        values_of(source, tags),
        span.trace_id,
        span.id,
        span.parent_id,
        span.server,
        replaces,
    )
