"""The OpenTelemetry spans that a recording holds beside its calls."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from callshape.analyzer.core.calls import Outcome, Run
from callshape.analyzer.readers.files.streams import Input
from callshape.analyzer.readers.options import ReadOptions
from callshape.analyzer.readers.recording.index import SpanRecord
from callshape.analyzer.readers.spans import Span, function_of
from callshape.analyzer.readers.spans.forest import Forest


def span_runs(path: Path, records: Iterable[SpanRecord]) -> Iterator[Run]:
    forest = Forest()
    forest.add(Input(path, ReadOptions()), map(_span, records))
    return forest.runs()


def _span(record: SpanRecord) -> Span:
    function = function_of(record.service, record.name)
    outcome: Outcome = "raised" if record.failed else "returned"
    return Span(
        function, record.start, record.end, outcome, None, record.trace, record.id, record.parent
    )
