"""Recorded calls as OpenTelemetry spans, sent through any exporter of the SDK."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

from callshape.analyzer.core.calls import Call, Run
from callshape.analyzer.core.errors import CallshapeError

BATCH = 512

_SCOPE = InstrumentationScope("callshape")


def export_spans(runs: Iterable[Run], exporter: SpanExporter, service: str = "callshape") -> int:
    """Export each run as a trace, with a span for the run and one for each call; count them."""
    resource = Resource({"service.name": service})
    ids = random.Random()  # the global generator is the program's
    spans = (span for run in runs for span in _Trace(run, resource, ids).spans())
    count = 0
    while batch := list(islice(spans, BATCH)):
        if exporter.export(batch) is not SpanExportResult.SUCCESS:
            raise CallshapeError(f"the exporter refused spans after taking {count:,}")
        count += len(batch)
    return count


class _Trace:
    def __init__(self, run: Run, resource: Resource, ids: random.Random) -> None:
        self._run = run
        self._resource = resource
        self._ids = ids
        self._id = ids.randrange(1, 1 << 128)
        self._open: dict[Call | None, SpanContext] = {None: self._new_context()}
        self._last_end: dict[Call | None, int] = {}  # among the calls that each one made

    def spans(self) -> Iterator[ReadableSpan]:
        starts: list[int] = []
        for call in self._run.calls:
            if not call.started:
                raise CallshapeError("the calls have no times; record them with --times")
            if call.outcome is None:
                self._open[call] = self._new_context()
                starts = [min([*starts, call.started])]
            else:
                yield self._span(call)
        for start in starts:
            yield ReadableSpan(
                self._run.id or "outside tests",
                self._open[None],
                resource=self._resource,
                start_time=start,
                end_time=self._last_end[None],
                instrumentation_scope=_SCOPE,
            )

    def _span(self, call: Call) -> ReadableSpan:
        below = self._last_end.pop(call, 0)
        end = max(call.ended, below) if call.function.kind == "callback" else call.ended
        self._last_end[call.caller] = max(self._last_end.get(call.caller, 0), end, below)
        return ReadableSpan(
            call.function.name,
            self._open.pop(call),
            self._open[call.caller],
            self._resource,
            _attributes(call),
            status=Status(StatusCode.ERROR if call.outcome == "raised" else StatusCode.UNSET),
            start_time=call.started,
            end_time=end,
            instrumentation_scope=_SCOPE,
        )

    def _new_context(self) -> SpanContext:
        sampled = TraceFlags(TraceFlags.SAMPLED)
        return SpanContext(self._id, self._ids.randrange(1, 1 << 64), False, sampled)


def _attributes(call: Call) -> dict[str, bool | int | float | str]:
    site = call.function.site
    attributes = {
        "code.function.name": call.function.name.replace(":", "."),
        "code.file.path": site and site.file,
        "code.line.number": site and site.line,
        "error.type": call.error or None,
        "callshape.kind": call.function.kind,
        "callshape.outcome": call.outcome,
        **{f"callshape.value.{name}": value for name, value in (call.values or {}).items()},
    }
    return {name: value for name, value in attributes.items() if value is not None}
