"""Feeds the spans of an application that uses OpenTelemetry into a recording."""

from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor
from opentelemetry.trace import StatusCode

from callshape.tracer.session import active


class RecordingSpanProcessor(SpanProcessor):
    """Add it to a `TracerProvider`. It keeps names, parents and times, but no attributes."""

    def on_end(self, span: ReadableSpan) -> None:
        for process in active[-1:]:
            try:
                process.log.note("span", *_fields(span))
            except Exception as error:
                process.recorder.fault(error)


def _fields(span: ReadableSpan) -> tuple[object, ...]:
    context = span.get_span_context()
    assert context is not None
    names = span.resource.attributes.get("service.name", ""), span.name
    return (
        f"{context.trace_id:032x}",
        f"{context.span_id:016x}",
        f"{span.parent.span_id:016x}" if span.parent else "",
        *(str(name).encode(errors="replace").decode() for name in names),
        int(span.start_time or 0),
        int(span.end_time or 0),
        span.status.status_code is StatusCode.ERROR,
    )
