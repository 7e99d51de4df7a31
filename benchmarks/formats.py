"""Traces, written in each format that the benchmarks read."""

import json
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

Trace = list[str]


def as_text(traces: Iterable[Trace]) -> Iterator[str]:
    return (" ".join(trace) + "\n" for trace in traces)


def as_log(traces: Iterable[Trace]) -> Iterator[str]:
    return (f"INFO user={n} did {event}\n" for n, trace in enumerate(traces) for event in trace)


def as_csv(traces: Iterable[Trace]) -> Iterator[str]:
    """No two rows have the same time."""
    yield "case,activity,timestamp\n"
    rows = ((n, event) for n, trace in enumerate(traces) for event in trace)
    for i, (n, event) in enumerate(rows):
        time = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(seconds=1.001 * i)
        yield f"{n},{event},{time.isoformat(timespec='milliseconds')}\n"


def as_json_lines(traces: Iterable[Trace]) -> Iterator[str]:
    return (json.dumps({"id": str(n), "events": trace}) + "\n" for n, trace in enumerate(traces))


def as_xes(traces: Iterable[Trace]) -> Iterator[str]:
    yield '<log xes.version="1.0">\n'
    for trace in traces:
        events = (f'<event><string key="concept:name" value="{e}"/></event>\n' for e in trace)
        yield f"<trace>\n{''.join(events)}</trace>\n"
    yield "</log>\n"


def as_mint(traces: Iterable[Trace]) -> Iterator[str]:
    """Each event has an amount, which is over 500 when the next event has a longer name."""
    rng = random.Random(0)
    yield "types\nbegin amount:N\nend amount:N\n" + "".join(f"e{n} amount:N\n" for n in range(25))
    for trace in traces:
        yield "trace\n"
        for event, following in zip(trace, [*trace[1:], ""], strict=True):
            yield f"{event} {rng.randint(1, 500) + 500 * (len(following) > 2)}\n"


def as_otlp(traces: Iterable[Trace]) -> Iterator[str]:
    service = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
    for n, trace in enumerate(traces, 1):
        spans = [
            {
                "traceId": f"{n:032x}",
                "spanId": f"{i + 1:016x}",
                "parentSpanId": f"{1:016x}" if i else "",
                "name": event,
                "startTimeUnixNano": str(10 * i + 1),
                "endTimeUnixNano": str(10 * (i or len(trace)) + 5),
            }
            for i, event in enumerate(trace)
        ]
        batch = {"resource": service, "scopeSpans": [{"spans": spans}]}
        yield json.dumps({"resourceSpans": [batch]}) + "\n"


def as_chrome(traces: Iterable[Trace]) -> Iterator[str]:
    yield '{"traceEvents": [{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "app"}}'
    for clock, event in enumerate(event for trace in traces for event in trace):
        row = {"ph": "X", "pid": 1, "tid": 1, "ts": 2 * clock, "dur": 1, "name": event}
        yield ",\n" + json.dumps(row)
    yield "]}\n"


def _spans(traces: Iterable[Trace]) -> Iterator[list[tuple[str, str, str | None, str, int, int]]]:
    """Trace id, id, parent, name, start and length. A trace's first span holds the rest."""
    rng, clock = random.Random(0), 1_700_000_000 * 10**6
    for trace in traces:
        key, ids = rng.randbytes(16).hex(), [rng.randbytes(8).hex() for _ in trace]
        yield [
            (key, ids[i], ids[0] if i else None, event, clock + 10 * i, 5 if i else 10 * len(trace))
            for i, event in enumerate(trace)
        ]
        clock += 10 * len(trace)


def as_jaeger(traces: Iterable[Trace]) -> Iterator[str]:
    for n, spans in enumerate(_spans(traces)):
        rows = [
            {"traceID": key, "spanID": own, "operationName": name, "processID": "p1"}
            | {"startTime": start, "duration": length}
            | {"references": [{"refType": "CHILD_OF", "traceID": key, "spanID": up}] if up else []}
            for key, own, up, name, start, length in spans
        ]
        trace = {"spans": rows, "processes": {"p1": {"serviceName": "shop"}}}
        yield (",\n" if n else '{"data": [') + json.dumps(trace)
    yield "]}\n"


def as_zipkin(traces: Iterable[Trace]) -> Iterator[str]:
    spans = (span for spans in _spans(traces) for span in spans)
    for n, (key, own, up, name, start, length) in enumerate(spans):
        row = {"traceId": key, "id": own, "parentId": up, "name": name, "timestamp": start}
        row |= {"duration": length, "localEndpoint": {"serviceName": "shop"}}
        yield (",\n" if n else "[") + json.dumps(row)
    yield "]\n"


def as_console(traces: Iterable[Trace]) -> Iterator[str]:
    def time(microseconds: int) -> str:
        return f"{datetime.fromtimestamp(microseconds / 1e6, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"

    for key, own, up, name, start, length in (span for spans in _spans(traces) for span in spans):
        row = {"name": name, "context": {"trace_id": f"0x{key}", "span_id": f"0x{own}"}}
        row |= {"parent_id": up and f"0x{up}", "status": {"status_code": "UNSET"}}
        row |= {"start_time": time(start), "end_time": time(start + length)}
        yield (
            json.dumps(row | {"resource": {"attributes": {"service.name": "shop"}}}, indent=4)
            + "\n"
        )


FORMATS = {
    "txt": as_text,
    "log": as_log,
    "csv": as_csv,
    "jsonl": as_json_lines,
    "xes": as_xes,
    "mint": as_mint,
    "otlp.jsonl": as_otlp,
    "chrome.json": as_chrome,
    "jaeger.json": as_jaeger,
    "zipkin.json": as_zipkin,
    "console.json": as_console,
}
