"""OTLP in JSON: one export request, or one a line as the collector's file exporter writes."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from callshape.analyzer.core.names import counted
from callshape.analyzer.readers.cleaning import plain_values
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.json_stream import Record, typed
from callshape.analyzer.readers.spans import NEVER, Span, function_of

_SPANS = ("resourceSpans", "resource_spans", "batches")  # the last is Tempo's
_OTHER_SIGNALS = ("resourceLogs", "resourceMetrics", "resourceProfiles")
_ENVELOPES = ("result", "trace")  # of the query APIs of Jaeger and Tempo
_ERROR = (2, "2", "STATUS_CODE_ERROR")


class _Value(Struct, rename="camel", gc=False):
    string_value: str | None = None
    bool_value: bool | None = None
    int_value: int | None = None
    double_value: float | None = None

    def plain(self) -> Any:
        scalars = self.string_value, self.bool_value, self.int_value, self.double_value
        return next((value for value in scalars if value is not None), None)


class _Attribute(Struct, gc=False):
    key: str = ""
    value: _Value | None = None


class _Status(Struct, gc=False):
    code: int | str | None = None


class _Span(Struct, rename="camel", gc=False):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    name: str | None = None
    start_time_unix_nano: int | None = None
    end_time_unix_nano: int | None = None
    attributes: list[_Attribute] | None = None
    status: _Status | None = None


class _Scope(Struct, gc=False):
    spans: list[_Span] | None = None


class _Resource(Struct, gc=False):
    attributes: list[_Attribute] | None = None


class _Batch(Struct, rename="camel", gc=False):
    resource: _Resource | None = None
    scope_spans: list[_Scope] | None = None
    instrumentation_library_spans: list[_Scope] | None = None  # its name in early versions


_REQUEST, _BATCHES = dict[str, Any], list[_Batch]  # built once, as each record needs them


def recognises(record: dict[str, Any]) -> bool:
    return not _opened(record).keys().isdisjoint(_SPANS + _OTHER_SIGNALS)


def read(source: Input, records: Iterable[Record]) -> Iterator[Span]:
    others = 0
    for line, record in records:
        request = _opened(typed(source, record, _REQUEST, line))
        key = next((key for key in _SPANS if key in request), None)
        others += key is None and bool(request)
        batches = _camel(request[key]) if key == "resource_spans" else request.get(key or "")
        for batch in typed(source, batches or [], _BATCHES, line):
            yield from _spans(source, batch)
    if others:
        source.notice(f"left out {counted(others, 'record')} without spans")


def _opened(record: dict[str, Any]) -> dict[str, Any]:
    return next((record[key] for key in _ENVELOPES if isinstance(record.get(key), dict)), record)


def _camel(value: Any) -> Any:
    """Protobuf's own field names, which its libraries write on request, as OTLP spells them."""
    todo = [value]
    for item in todo:
        if isinstance(item, dict):
            for key in [key for key in item if "_" in key]:
                item[re.sub("_(.)", lambda match: match[1].upper(), key)] = item.pop(key)
        if isinstance(item, dict | list):
            todo += item.values() if isinstance(item, dict) else item
    return value


def _spans(source: Input, batch: _Batch) -> Iterator[Span]:
    resource = dict(_pairs(batch.resource.attributes)) if batch.resource else {}
    service, valued = str(resource.get("service.name") or ""), source.options.values
    for scope in batch.scope_spans or batch.instrumentation_library_spans or ():
        for span in scope.spans or ():
            yield Span(
                function_of(service, span.name),
                span.start_time_unix_nano or 0,
                span.end_time_unix_nano or NEVER,
                "raised" if span.status and span.status.code in _ERROR else "returned",
                plain_values(_pairs(span.attributes)) if valued else None,
                span.trace_id,
                span.span_id,
                span.parent_span_id,
            )


def _pairs(attributes: list[_Attribute] | None) -> Iterator[tuple[str, Any]]:
    for attribute in attributes or ():
        if attribute.value and (value := attribute.value.plain()) is not None:
            yield attribute.key, value
