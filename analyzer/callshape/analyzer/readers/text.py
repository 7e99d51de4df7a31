"""Text with one trace a line, and white space between its events."""

from collections.abc import Iterator

from callshape.analyzer.core.traces import Trace
from callshape.analyzer.readers.streams import Input

_SUSPICIOUS_LINES = 10


def read(source: Input) -> Iterator[Trace]:
    _question_single_words(source)
    names, file = source.names, source.name
    name = names.__getitem__
    for number, line in source.lines():
        events = tuple(map(name, line.split()))
        if not all(events):  # a word of nothing but invisible characters
            events = tuple(filter(None, events))
        if events:
            yield Trace(f"{file}:{number}", events)


def _question_single_words(source: Input) -> None:
    lines = source.first_lines
    if source.options.input_format or len(lines) < _SUSPICIOUS_LINES:
        return
    if all(len(line.split()) == 1 for line in lines):
        source.notice(
            "each line is read as a trace of one event; settle it with --input-format "
            "text, events (the file is one trace) or table"
        )
