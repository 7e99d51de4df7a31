"""JSON of any kind: the first record tells whether it holds spans, and whose, or sequences."""

from collections.abc import Iterable, Iterator
from itertools import chain

from callshape.analyzer.core.calls import Run
from callshape.analyzer.core.traces import Trace
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.json_stream import Record, records
from callshape.analyzer.readers.sequences import json_lines
from callshape.analyzer.readers.spans import chrome, console, jaeger, otlp, zipkin
from callshape.analyzer.readers.spans.forest import Forest


def read(*sources: Input) -> Iterator[Trace | Run]:
    """The spans of one trace id make one run, even if several of the files hold some."""
    forest = Forest()
    for source in sources:
        first, rest = _peek(source)
        if isinstance(first, list):  # Zipkin's search gives an array of traces
            first = first[0]
        if source.options.event_column or not isinstance(first, dict):
            yield from json_lines.read(source, rest)
        elif chrome.recognises(first):
            yield from chrome.read(source, rest)
        elif reader := next(
            (r for r in (otlp, console, jaeger, zipkin) if r.recognises(first)), None
        ):
            forest.add(source, reader.read(source, rest))
        else:
            yield from json_lines.read(source, rest)
    yield from forest.runs()


def _peek(source: Input) -> tuple[object, Iterable[Record]]:
    """The first record that is not empty, and all records."""
    stream, seen = records(source), []
    for record in stream:
        seen.append(record)
        if record[1]:
            return record[1], chain(seen, stream)
    raise source.error("there are no traces in this JSON")
