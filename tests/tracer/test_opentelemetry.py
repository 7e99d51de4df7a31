import random
import time
from contextlib import suppress

import pytest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode

from callshape.analyzer.core.errors import CallshapeError
from callshape.analyzer.readers.recording import read
from callshape.analyzer.reports.spans import export_spans
from callshape.tracer.otel import RecordingSpanProcessor

SHOP = """
    import time
    def fail(): raise KeyError
    def wait(): time.sleep(0.01)
    def main():
        wait()
        try: fail()
        except KeyError: pass
"""


def test_the_spans_of_an_application_become_one_run_for_each_trace(plain, analyze):
    provider = TracerProvider(resource=Resource({"service.name": "till"}))
    provider.add_span_processor(RecordingSpanProcessor())
    span = provider.get_tracer("app").start_as_current_span
    with span("before"):
        pass
    with plain.recording([]):
        with span("sell", attributes={"card": "4111-secret"}), span("charge"):
            pass
        with suppress(KeyError), span("refund"):
            raise KeyError
    trees = [plain.show(calls) for calls in plain.runs.values()]
    assert trees == [["till: sell(till: charge)"], ["till: refund=raised"]]
    assert not any(b"4111-secret" in file.read_bytes() for file in plain.folder.iterdir())


def test_calls_are_exported_with_their_parents_and_times(project):
    before, exporter, state = time.time_ns(), InMemorySpanExporter(), random.getstate()
    project.record(SHOP, times=True)
    assert export_spans(read(project.folder), exporter, "till") == 5
    sleep, wait, fail, main, run = exporter.get_finished_spans()
    assert [span.name for span in (sleep, wait, main)] == ["time.sleep", "shop:wait", "shop:main"]
    parents = [span.parent for span in (sleep, wait, fail, main, run)]
    assert parents == [wait.context, main.context, main.context, run.context, None]
    assert before < run.start_time <= main.start_time <= wait.start_time <= sleep.start_time
    assert sleep.start_time + 10**7 <= wait.end_time <= fail.start_time <= fail.end_time
    assert fail.end_time <= main.end_time == run.end_time < time.time_ns()
    assert (fail.status.status_code, main.status.status_code) == (
        StatusCode.ERROR,
        StatusCode.UNSET,
    )
    assert main.resource.attributes["service.name"] == "till"
    assert random.getstate() == state


def test_calls_without_times_are_not_given_made_up_ones(plain):
    plain.record(SHOP)
    with pytest.raises(CallshapeError, match="--times"):
        export_spans(read(plain.folder), InMemorySpanExporter())
