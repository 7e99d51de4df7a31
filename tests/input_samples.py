"""Small inputs in every format, and a way to read them."""

import base64
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from callshape.analyzer import api


def read(content, name="input", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(api.read(name, **options))


def events(content, name="input", **options):
    return [list(trace.events) for trace in read(content, name, **options)]


class Span(NamedTuple):
    id: int
    parent: int | None
    name: str
    start: int  # microseconds
    end: int
    service: str = "s"
    failed: bool = False
    trace: int = 0xABC


START = 1_700_000_000_000_000


def otlp(spans, spell=bytes.hex, time=str):
    def batch(span):
        record = {
            "traceId": spell(span.trace.to_bytes(16)),
            "spanId": spell(span.id.to_bytes(8)),
            "parentSpanId": spell(span.parent.to_bytes(8)) if span.parent else "",
            "name": span.name,
            "startTimeUnixNano": time((START + span.start) * 1000),
            "endTimeUnixNano": time((START + span.end) * 1000),
            "attributes": [{"key": "size", "value": {"intValue": str(2**60 + span.id)}}],
            "status": {"code": 2} if span.failed else {},
        }
        service = {"key": "service.name", "value": {"stringValue": span.service}}
        return {"resource": {"attributes": [service]}, "scopeSpans": [{"spans": [record]}]}

    return json.dumps({"resourceSpans": [batch(span) for span in spans]})


def otlp_lines(spans):
    return "".join(otlp([span], lambda raw: raw.hex().upper(), int) + "\n" for span in spans)


def otlp_base64(spans):
    return otlp(spans, lambda raw: base64.b64encode(raw).decode())


def console(spans):
    def time(microseconds):
        moment = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=START + microseconds)
        return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")

    records = (
        {
            "name": span.name,
            "context": {"trace_id": f"0x{span.trace:032x}", "span_id": f"0x{span.id:016x}"},
            "parent_id": span.parent and f"0x{span.parent:016x}",
            "start_time": time(span.start),
            "end_time": time(span.end),
            "status": {"status_code": "ERROR" if span.failed else "UNSET"},
            "attributes": {"size": 2**60 + span.id},
            "resource": {"attributes": {"service.name": span.service}},
        }
        for span in spans
    )
    return "".join(json.dumps(record, indent=4) + "\n" for record in records)


def jaeger(spans, wrap=lambda trace: {"data": [trace]}):
    records = [
        {
            "traceID": f"{span.trace:032x}",
            "spanID": f"{span.id:016x}",
            "operationName": span.name,
            "references": [{"refType": "CHILD_OF", "spanID": f"{span.parent:x}"}]
            if span.parent
            else None,
            "startTime": START + span.start,
            "duration": span.end - span.start,
            "tags": [{"key": "size", "value": 2**60 + span.id}]
            + [{"key": "error", "value": True}] * span.failed,
            "processID": f"p-{span.service}",
        }
        for span in spans
    ]
    processes = {f"p-{span.service}": {"serviceName": span.service} for span in spans}
    return json.dumps(wrap({"spans": records, "processes": processes}))


def zipkin_span(span, **more):
    return {
        "traceId": f"{span.trace:032x}",
        "id": f"{span.id:016x}",
        "parentId": span.parent and f"{span.parent:016x}",
        "name": span.name,
        "timestamp": START + span.start,
        "duration": span.end - span.start,
        "localEndpoint": {"serviceName": span.service},
        "tags": {"error": ""} if span.failed else {},
        **more,
    }


def zipkin(spans):
    return json.dumps([zipkin_span(span) for span in spans])


def chrome(spans):
    records = [
        {"ph": "X", "name": s.name, "ts": s.start, "dur": s.end - s.start, "pid": 1, "tid": 1}
        for s in spans
    ]
    named = {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "s"}}
    return json.dumps({"displayTimeUnit": "ns", "traceEvents": [*records, named]})


SPAN_WRITERS = {
    "otlp": otlp,
    "otlp lines": otlp_lines,
    "otlp base64": otlp_base64,
    "console": console,
    "jaeger": jaeger,
    "jaeger object": lambda spans: jaeger(spans, lambda trace: {"data": trace}),
    "jaeger bare": lambda spans: jaeger(spans, lambda trace: trace),
    "zipkin": zipkin,
    "zipkin search": lambda spans: f"[{zipkin(spans)}]",
}

CHECKOUT = [
    Span(4, 3, "insert", 40, 50, "db", failed=True),
    Span(3, 1, "save", 30, 60),
    Span(2, 1, "verify", 10, 30),
    Span(1, None, "checkout", 0, 100),
]

# Each holds the traces `open read close` and `open close`.
SEQUENCES = {
    "text": "open read close\nopen\tclose\n",
    "events": "open\nread\nclose\n--\nopen\nclose\n",
    "abbadingo": "2 3\n1 3 open read close\n1 2 open close\n",
    "stamina": "+ open read close\n+ open close\n",
    "mint": "types\nopen\nread n:I\nclose\ntrace\nopen\nread 3\nclose\ntrace\nopen\nclose\n",
    "json arrays": '["open", "read", "close"]\n["open", "close"]\n',
    "json array of arrays": '[["open", "read", "close"], ["open", "close"]]',
    "json traces": '{"id": 1, "events": ["open", {"name": "read", "n": 3}, "close"]}\n'
    '{"id": 2, "events": ["open", "close"]}\n',
    "json events": "".join(
        json.dumps({"trace_id": trace, "event": event, "ts": time}) + "\n"
        for trace, event, time in [
            ("a", "open", 9),
            ("b", "open", 9),
            ("a", "close", 11),
            ("a", "read", 10),
            ("b", "close", 9),
        ]
    ),
    "table": "case,event,time,n\n1,open,2024-01-31 09:00,\n2,open,2024-02-01 09:00,\n"
    "1,close,2024-02-01 10:00,\n1,read,2024-01-31 13:00,3\n2,close,2024-02-13 09:00,\n",
    "xes": '<?xml version="1.0"?>\n<log xmlns="http://www.xes-standard.org/">\n'
    + "".join(
        "<trace>"
        + "".join(f'<event><string key="concept:name" value="{e}"/></event>\n' for e in trace)
        + "</trace>"
        for trace in (["open", "read", "close"], ["open", "close"])
    )
    + "</log>\n",
}
SESSIONS = [["open", "read", "close"], ["open", "close"]]
